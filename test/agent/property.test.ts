import fc from "fast-check";
import { createSession, MinoError, readSession } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { forever, simpleTool } from "../support/session.js";

const CALLS = {
  read: { tool: "read", input: {} },
  act: { tool: "act", input: {} },
  denied: { tool: "denied", input: {} },
  abort: { tool: "abort", input: {} },
  steer: { tool: "steer", input: {} },
  unknown: { tool: "nothing", input: {} },
  invalid: { tool: "read", input: { extra: 1 } },
  batch: { tool: "spawn_agent", input: { tasks: ["answer", "fail"] } },
  background: { tool: "spawn_agent", input: { tasks: ["answer", "hang"], background: true } },
  wait: { tool: "wait_agents", input: { timeout_seconds: 0 } },
};

const step = fc.oneof(
  { weight: 5, arbitrary: fc.array(fc.constantFrom(...Object.keys(CALLS)), { minLength: 1, maxLength: 4 }) },
  { weight: 2, arbitrary: fc.constantFrom("error", "overflow", "abort", "steer") },
);
const action = fc.oneof(
  { weight: 3, arbitrary: fc.array(step, { maxLength: 5 }) },
  { weight: 1, arbitrary: fc.constantFrom("reopen", "compact") },
);

/** As a strict service checks it. */
function expectPaired(messages) {
  const expected = messages.flatMap((message) => {
    if (message.role === "tool") return [];
    return [message.role, ...(message.calls ?? []).map(({ id }) => id)];
  });
  expect(messages.map((message) => message.callId ?? message.role)).toEqual(expected);
}

async function play(cwd, actions, limits) {
  let steps = [];
  let controller = new AbortController();
  const steered = [];
  const steer = () => {
    const text = `Steered ${steered.length}.`;
    if (session.steer(text)) steered.push(text);
    return "Done.";
  };
  const abort = () => {
    controller.abort();
    return forever();
  };
  const abortInTool = () => {
    controller.abort();
    throw new Error("Stopped.");
  };
  const subagents = { answer: () => "Answer.", fail: () => new Error("Down."), hang: forever };
  const responses = {
    error: subagents.fail,
    overflow: () => new MinoError("context_overflow", "Too long."),
    abort,
    steer,
  };
  const model = scriptedModel(
    ({ subagent, tools }) => {
      if (subagent) return subagents[subagent.task]();
      const next = tools.length > 0 ? steps.shift() : undefined;
      return Array.isArray(next)
        ? { calls: next.map((name) => CALLS[name]) }
        : (responses[next]?.() ?? "Done.");
    },
    { contextWindow: 6000 },
  );
  const tools = [
    simpleTool("read", () => "r".repeat(4000), true),
    ...Object.entries({ act: () => "Acted.", denied: () => "Never.", abort: abortInTool, steer }).map(
      ([name, run]) => simpleTool(name, run),
    ),
  ];
  const approve = ({ tool }) => tool !== "denied";
  const options = {
    cwd,
    model,
    tools,
    approve,
    background: true,
    limits: { ...limits, concurrentSubagents: 100 },
  };
  let session = await createSession(options);
  const expected = (error) =>
    expect(["cancelled", "limit_reached", "model_error", "context_overflow"]).toContain(error.code);

  for (const action of [...actions, "reopen", [], "reopen"]) {
    if (action === "reopen") {
      await session.close();
      const live = session;
      session = await createSession({ ...options, resume: live.id });
      expect([session.messages, session.usage, session.unknownCalls]).toEqual([
        live.messages,
        live.usage,
        [],
      ]);
    } else if (action === "compact") await session.compact();
    else {
      steps = [...action];
      controller = new AbortController();
      await session.run("Go.", { signal: controller.signal }).catch(expected);
    }
  }
  await session.close();
  return { steered, requests: model.requests, history: (await readSession(session.id)).messages };
}

test("whatever happens, every call has one result, every message arrives once, and resumed equals live", async () => {
  const cwd = project();
  const limits = fc.record({
    requests: fc.integer({ min: 1, max: 6 }),
    toolCalls: fc.integer({ min: 0, max: 10 }),
  });
  const property = fc.asyncProperty(fc.array(action, { maxLength: 8 }), limits, async (actions, limits) => {
    const { steered, requests, history } = await play(cwd, actions, limits);

    for (const messages of [history, ...requests.map(({ messages }) => messages)]) expectPaired(messages);
    const arrived = history.filter(({ role }) => role === "user").map(({ text }) => text);
    expect(arrived.filter((text) => text.startsWith("Steered"))).toEqual(steered);
    const started = history
      .filter(({ text }) => text.startsWith("Started"))
      .flatMap(({ text }) => text.match(/[0-9a-f]{32}/g));
    const reported = arrived.flatMap((text) => /background subagent (\w+)/.exec(text)?.[1] ?? []);
    expect(reported.sort()).toEqual(started.sort());
  });

  await fc.assert(property, { seed: 20_261_225, numRuns: 150 });
});
