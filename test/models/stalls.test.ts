import { setTimeout as sleep } from "node:timers/promises";
import { aiSdkModel } from "mino-sdk/ai-sdk";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { chunk, connect, respond, wire } from "./support.js";

const MINUTE = 60_000;
const event = (value) => `data: ${JSON.stringify(value)}\n\n`;

// Each piece of a stream takes a minute by this clock, and no time by the timers.
beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

async function* minutes(count, piece, end = []) {
  for (let minute = 0; minute < count; minute++) {
    await sleep(1);
    vi.advanceTimersByTime(MINUTE);
    yield piece;
  }
  yield* end;
}

const reply = (headers, pieces) => ({
  async raw(response) {
    response.writeHead(200, headers);
    for await (const piece of pieces)
      if (!response.destroyed) response.write(piece);
      else break;
    response.end();
  },
});

test.each([
  ["chat", ": PROCESSING\n\n"],
  ["chat", event(chunk({ content: "" }))],
  ["chat", event(chunk({ content: " \u200b" }))],
  ["chat", event(chunk({ tool_calls: [{ index: 0, function: { arguments: "" } }] }))],
  ["chat", event(chunk({ reasoning_details: [{ type: "reasoning.text", text: "" }] }))],
  ["responses", event({ type: "keepalive" })],
  ["anthropic", event({ type: "ping" })],
  ["chat", " "],
])("on %s, a response of nothing but %j ends, and is tried once more", async (api, piece) => {
  const headers = piece === " " ? { "content-type": "application/json" } : wire("").headers;
  const { failure, requests } = await connect(() => reply(headers, minutes(500, piece)), { api });
  expect((await failure()).message).toMatch(/only keep-alives came for 900 s.*idleTimeoutMs/);
  expect(requests).toHaveLength(2);
});

test("through the AI SDK too", async () => {
  const doStream = async () => ({ stream: minutes(500, { type: "text-delta", id: "1", delta: "" }) });
  const model = aiSdkModel({ specificationVersion: "v3", provider: "p", modelId: "m", doStream });
  await expect(respond(model)).rejects.toThrow("only keep-alives came");
});

test("a response that keeps growing may take an hour", async () => {
  const pieces = minutes(60, event(chunk({ content: "a" })), ["data: [DONE]\n\n"]);
  const { ask } = await connect([reply(wire("").headers, pieces)]);
  expect((await ask()).text).toHaveLength(60);
});

test("a silent body ends the request even if your own fetch ignores the signal", async () => {
  const fetch = async () => new Response(new ReadableStream(), wire(""));
  const { failure } = await connect([], { fetch, idleTimeoutMs: 20, maxRetries: 0 });
  expect((await failure()).message).toContain("nothing came");
});
