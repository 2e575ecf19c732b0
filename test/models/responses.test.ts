import { expect, test } from "vitest";
import { after, connect, refusal } from "./support.js";

const api = "responses";
const reasoning = (id, encrypted_content) => ({ type: "reasoning", id, summary: [], encrypted_content });
const message = (text, phase) => ({
  type: "message",
  id: `msg_${phase}`,
  role: "assistant",
  phase,
  content: [{ type: "output_text", text }],
});
const call = (id, call_id) => ({ type: "function_call", id, call_id, name: "read", arguments: "{}" });
const completed = (output) => ({ type: "response.completed", response: { output } });

test("a request stores nothing, names a stable cache key and turns strict off", async () => {
  const { ask, requests } = await connect(() => "Hi.", { api });
  const id = "ann@shop.example/".repeat(5);
  for (const sessionId of [`${id}1`, `${id}1`, `${id}2`]) await ask({ sessionId });
  const keys = requests.map(({ body }) => body.prompt_cache_key);
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
  expect(requests[0].body).toMatchObject({
    store: false,
    include: ["reasoning.encrypted_content"],
    prompt_cache_key: expect.stringMatching(/^[0-9a-f]{64}$/),
    tools: [{ type: "function", name: "read", strict: false }],
  });
});

test("output goes back in order, with its phases, less the reasoning that the service would refuse", async () => {
  const [first, second] = [message("Looking.", "commentary"), message("Found.", "final_answer")];
  const output = [
    reasoning("rs_1", "sealed"),
    first,
    call("fc_1", "x"),
    reasoning("rs_2", null),
    call("fc_2", "x"),
    second,
    reasoning("rs_3", "sealed"),
  ];
  const { ask, requests } = await connect([{ events: [completed(output)] }, "Done."], { api });

  const response = await ask();
  await ask(after(response));

  expect(response.text).toBe("Looking.\n\nFound.");
  expect(requests[1].body.input.slice(1, -2)).toEqual([
    output[0],
    first,
    call("fc_1", "own_0"),
    call("fc_2", "own_1"),
    second,
  ]);
});

test("streamed items count when the last event does not repeat them", async () => {
  const say = (delta) => [
    { type: "response.output_item.added", item: { type: "message" } },
    { type: "response.output_text.delta", delta },
  ];
  const item = { ...call("fc_1", "x"), arguments: { path: "a" } };
  const events = [...say("One."), ...say("Two."), { type: "response.output_item.done", item }, completed([])];
  const { ask } = await connect([{ events }], { api });
  expect(await ask()).toMatchObject({
    text: "One.\n\nTwo.",
    calls: [{ id: "x", arguments: '{"path":"a"}' }],
  });
});

const stale = refusal(400, { code: "invalid_encrypted_content", message: "It could not be verified." });

test("reasoning that the service can no longer read is dropped, for later requests too", async () => {
  const { ask, requests } = await connect([{ reasoning: "Hm.", text: "Hi." }, stale, "One.", "Two."], {
    api,
  });
  const next = after(await ask());
  await ask(next);
  await ask(next);
  expect(requests.slice(1).map(({ body }) => JSON.stringify(body.input).includes("sealed"))).toEqual([
    true,
    false,
    false,
  ]);
});

test("that repair is tried only once", async () => {
  const { failure, requests } = await connect(() => stale, { api });
  expect(await failure()).toMatchObject({ code: "model_error" });
  expect(requests).toHaveLength(2);
});

const failed = (code, text) => ({ type: "response.failed", response: { error: { code, message: text } } });

test.each([
  [failed("server_error", "It broke"), "model_error", "It broke"],
  [failed("context_length_exceeded", "Too long"), "context_overflow", "Too long"],
  [{ type: "response.failed", response: {} }, "model_error", "the response failed"],
  [{ type: "error", code: "server_error", message: "Flat error" }, "model_error", "Flat error"],
  [
    { type: "response.incomplete", response: { incomplete_details: { reason: "content_filter" } } },
    "model_error",
    "content filter",
  ],
  [{ type: "response.in_progress" }, "model_error", "ended early"],
  ["[DONE]", "model_error", "ended early"],
])("a stream that ends with %j fails, and yields no call", async (last, code, words) => {
  const events = [{ type: "response.output_item.done", item: call("fc_1", "x") }, last];
  const { failure } = await connect([{ events }], { api, maxRetries: 0 });
  expect(await failure()).toMatchObject({ code, message: expect.stringContaining(words) });
});

test("a response that used all of max_output_tokens is truncated, though it is called completed", async () => {
  const { ask } = await connect([{ text: "One, two", usage: { outputTokens: 3 } }], {
    api,
    body: { max_output_tokens: 3 },
  });
  expect((await ask()).truncated).toBe(true);
});
