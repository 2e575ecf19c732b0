// The AI SDK's own client, which `useChat` wraps, reads each stream here as it would over HTTP.
import {
  AbstractChat,
  createUIMessageStreamResponse,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  validateUIMessages,
} from "ai";
import { allowTools, MinoError, tool } from "mino-sdk";
import { toUIMessageStream } from "mino-sdk/ai-sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { call, deferred, forever, simpleTool, start } from "../support/session.js";

const defer = () => ({ defer: true });
const refundCall = (cents) => ({ tool: "refund", input: { cents } });
const input = z.object({ cents: z.number() });
const tools = [
  tool({ name: "refund", description: "Refunds.", input, execute: ({ cents }) => `Paid ${cents}.` }),
  simpleTool("look", () => "Seen.", true),
];
const modelOf = (respond) => ({ name: "streaming", contextWindow: 100_000, respond });

async function openPage(script, options = {}) {
  const { session } = await start(script, { tools, project: false, ...options });
  async function fetch(_url, { body }) {
    const { role, parts } = (await validateUIMessages(JSON.parse(body))).at(-1);
    const answered = parts.filter(({ state }) => state === "approval-responded");
    const answers = Object.fromEntries(answered.map(({ approval }) => [approval.id, approval]));
    const events = role === "user" ? session.stream(parts[0].text) : session.continueStream({ answers });
    return createUIMessageStreamResponse({ stream: toUIMessageStream(events) });
  }
  /** Every state of the last message's parts. */
  const frames = [];
  const state = {
    status: "ready",
    messages: [],
    snapshot: (value) => structuredClone(value),
    pushMessage: (message) => state.replaceMessage(state.messages.length, message),
    replaceMessage(index, message) {
      state.messages[index] = structuredClone(message);
      frames.push(structuredClone(message.parts));
    },
  };
  const chat = new (class extends AbstractChat {})({
    state,
    transport: new DefaultChatTransport({ fetch }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    onToolCall: () => expect.unreachable("The page must not run the server's tools."),
  });
  const parts = () => chat.lastMessage.parts.filter(({ type }) => type !== "step-start");
  async function answer(...approvals) {
    const asked = parts().filter(({ state }) => state === "approval-requested");
    for (const [index, { approval }] of asked.entries())
      await chat.addToolApprovalResponse({ id: approval.id, ...approvals[index] });
    await expect
      .poll(() => [chat.error, chat.status, parts().at(-1).type])
      .toEqual([undefined, "ready", "text"]);
    await validateUIMessages({ messages: chat.messages });
  }
  return { session, chat, frames, parts, answer };
}

test("every call is shown with its outcome, also one that never starts", async () => {
  const calls = [{ tool: "look" }, refundCall("many"), { tool: "invented" }, refundCall(5)];
  const { chat, parts } = await openPage([{ text: "Trying.", calls }, "Done."]);

  await chat.sendMessage({ text: "Go." });

  expect(chat.error).toBeUndefined();
  expect(parts()).toMatchObject([
    { type: "text", text: "Trying.", state: "done" },
    { type: "tool-look", state: "output-available", output: "Seen." },
    { type: "tool-refund", state: "output-error", input: { cents: "many" } },
    { type: "tool-invented", state: "output-error" },
    { type: "tool-refund", state: "output-error", errorText: expect.stringContaining("did not approve") },
    { type: "text", text: "Done.", state: "done" },
  ]);
  expect(chat.lastMessage.parts.filter(({ type }) => type === "step-start")).toHaveLength(2);
  await validateUIMessages({ messages: chat.messages });
});

test("answers are sent by themselves, even with a call behind them, and the same message goes on", async () => {
  const calls = [refundCall(1), refundCall(2), { tool: "look" }];
  const { session, chat, parts, answer } = await openPage([{ calls }, "Done."], { approve: defer });
  await chat.sendMessage({ text: "Go." });
  expect(parts().slice(0, 2)).toMatchObject(session.pending.map(({ id }) => ({ approval: { id } })));

  await answer({ approved: true }, { approved: false, reason: "Too late." });

  expect(chat.messages).toHaveLength(2);
  expect(parts()).toMatchObject([
    { state: "output-available", output: "Paid 1." },
    { state: "output-denied" },
    { state: "output-available", output: "Seen." },
    { text: "Done." },
  ]);
  expect(session.messages[3].text).toContain("Too late.");
});

test("a subagent's call is approved on the page, although its id is that of its parent's call", async () => {
  const model = modelOf(async ({ subagent, messages, emit }) => {
    const [name, input] = subagent ? ["refund", { cents: 3 }] : ["spawn_agent", { tasks: ["Refund."] }];
    if (messages.length === 1)
      return { text: "", calls: [{ id: "a", name, arguments: JSON.stringify(input) }] };
    emit({ type: "text", text: "Done." });
    return { text: "Done.", calls: [] };
  });
  const { chat, parts, answer } = await openPage([], { model, approve: [allowTools("spawn_agent"), defer] });
  await chat.sendMessage({ text: "Go." });

  await answer({ approved: true });

  expect(parts()).toMatchObject([
    { type: "tool-spawn_agent", state: "output-available" },
    { type: "tool-refund", output: "Paid 3." },
    { text: "Done." },
  ]);
});

test("the error of a subagent reaches its parent, and not the page", async () => {
  const model = modelOf(async ({ subagent, messages }) => {
    if (messages[0].text.includes("Break.") && subagent) throw new Error("No route to inner.host");
    const spawn = { id: "a", name: "spawn_agent", arguments: '{"tasks":["Break.","Work."]}' };
    return { text: "Fine.", calls: subagent || messages.length > 1 ? [] : [spawn] };
  });
  const { chat, frames, session } = await openPage([], { model, approve: allowTools("spawn_agent") });

  await chat.sendMessage({ text: "Go." });

  expect(session.messages[2].text).toContain("inner.host");
  expect(frames.at(-1)).toContainEqual(expect.objectContaining({ errorText: "Failed." }));
  expect(JSON.stringify(frames)).not.toContain("inner.host");
});

test("arguments arrive as they are written, and what a retry voids is marked", async () => {
  const model = modelOf(async ({ emit, onArguments }) => {
    const call = { id: "a", name: "refund", arguments: '{"cents":123}' };
    emit({ type: "text", text: "Lost" });
    onArguments("{", { ...call, id: "lost" });
    emit({ type: "retry", attempt: 1, delayMs: 0, reason: "The connection broke." });
    emit({ type: "reasoning", text: "Hm." });
    emit({ type: "text", text: "Kept." });
    for (const piece of ['{"cents":1', "23}"]) onArguments(piece, call);
    return { text: "Kept.", calls: [call] };
  });
  const { chat, frames, parts } = await openPage([], { model, approve: defer });

  await chat.sendMessage({ text: "Go." });

  expect(frames.flat()).toContainEqual(
    expect.objectContaining({ state: "input-streaming", input: { cents: 1 } }),
  );
  expect(parts()).toMatchObject([
    { text: "Lost", providerMetadata: { mino: { void: true } } },
    { toolCallId: "lost", state: "output-error" },
    { type: "reasoning", text: "Hm.", state: "done" },
    { text: "Kept.", providerMetadata: undefined },
    { toolCallId: "a", state: "approval-requested", input: { cents: 123 } },
  ]);
});

test("a failure reaches the page as its code alone, and the turn can go on", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { chat, parts } = await openPage([
    call("look"),
    new MinoError("model_error", "inner.host is down"),
    "Done.",
  ]);

  await chat.sendMessage({ text: "Go." });
  expect(chat.error.message).toBe("model_error");
  expect(warn).toHaveBeenCalledWith(expect.stringContaining("inner.host"), "MinoWarning");

  await chat.sendMessage();
  expect([chat.error, parts()]).toMatchObject([undefined, [{ output: "Seen." }, { text: "Done." }]]);
});

test("cancelling the stream ends the turn of a silent model", async () => {
  const asked = deferred();
  const { session } = await start(({ signal }) => asked.resolve(signal) ?? forever());
  const reader = toUIMessageStream(session.stream("Go.")).getReader();
  await reader.read();
  const signal = await asked.promise;

  await reader.cancel();

  expect(signal.aborted).toBe(true);
  await session.rewind();
});

test("what a tool throws reaches the model, and not the page", async () => {
  const tools = [simpleTool("look", () => Promise.reject(new Error("inner.host is down")), true)];
  const { session, chat, parts } = await openPage([call("look"), "Sorry."], { tools });

  await chat.sendMessage({ text: "Go." });

  expect(parts()[0]).toMatchObject({ state: "output-error", errorText: "Failed." });
  expect(session.messages[2].text).toContain("inner.host");
});

test("the answer of a model that streams nothing is shown", async () => {
  const { chat, parts } = await openPage([], { model: modelOf(async () => ({ text: "Hi.", calls: [] })) });

  await chat.sendMessage({ text: "Go." });

  expect(parts()).toMatchObject([{ text: "Hi.", state: "done" }]);
});

test("a page that is cut off while an approved call runs has messages that it can send again", async () => {
  const [running, paid] = [deferred(), deferred()];
  const tools = [simpleTool("pay", () => running.resolve() ?? paid.promise)];
  const { chat, parts, answer } = await openPage([call("pay"), "Done."], { tools, approve: defer });
  await chat.sendMessage({ text: "Go." });

  const answered = answer({ approved: true });
  await running.promise;
  await new Promise(setImmediate);

  await validateUIMessages({ messages: chat.messages });
  expect(parts()).toMatchObject([{ state: "approval-responded" }]);
  paid.resolve("Paid.");
  await answered;
});
