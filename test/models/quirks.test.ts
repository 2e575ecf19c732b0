import { openaiModel } from "mino-sdk";
import { describe, expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { call, start } from "../support/session.js";
import {
  APIS,
  chunk,
  connect,
  deltas,
  open,
  PNG,
  refusal,
  respond,
  WITH_TOOL_IMAGE,
  wire,
} from "./support.js";

describe.each(APIS)("%s", (api) => {
  test("a result's image reaches the model", async () => {
    const { ask, requests } = await connect(["Seen."], { api });
    await ask({ messages: WITH_TOOL_IMAGE });
    const shown = requests[0].messages.filter(({ images }) => images);
    expect(shown).toMatchObject([{ role: api === "chat" ? "user" : "tool", images: [PNG] }]);
  });

  test("a union at a schema's root is flattened, and each array gets items", async () => {
    const { ask, requests } = await connect(["Hi."], { api });
    const byTag = { properties: { by: { const: "tag" }, tags: { type: "array" } }, required: ["by", "tags"] };
    const parameters = {
      oneOf: [{ properties: { by: { const: "id" } }, required: ["by"] }, { $ref: "#/$defs/byTag" }],
      allOf: [{ properties: { items: { type: "integer" } }, required: ["items"] }],
      $defs: { byTag },
    };
    await ask({ tools: [{ name: "find", description: "Finds.", parameters }] });
    expect(requests[0].definitions[0].parameters).toMatchObject({
      properties: {
        by: { anyOf: [{ const: "id" }, { const: "tag" }] },
        tags: { items: {} },
        items: { type: "integer" },
      },
      required: ["items", "by"],
    });
  });

  test("effort and maxOutputTokens go in this API's fields", async () => {
    const { ask, requests } = await connect(["Hi."], { api, effort: "High", maxOutputTokens: 900 });
    await ask();
    const fields = {
      chat: { reasoning_effort: "high", max_tokens: 900 },
      responses: { reasoning: { effort: "high" }, max_output_tokens: 900 },
      anthropic: { output_config: { effort: "high" }, max_tokens: 900 },
    };
    expect(requests[0].body).toMatchObject(fields[api]);
  });

  test("onStart is called once, at the first event, also across a retry", async () => {
    const script = [refusal(500, "Busy"), { events: [{ type: "ping" }] }, { calls: [{ tool: "read" }] }];
    const { ask, requests } = await connect(script, { api });
    const starts = [];
    await ask({ onStart: () => starts.push(requests.length) });
    expect(starts).toEqual([2]);
  });
});

test("a model that takes tools only on Responses is moved there for good, with its limit", async () => {
  const options = { model: "gpt-5.6-sol", maxRetries: 0, body: { max_completion_tokens: 900 } };
  const { ask, requests, refusals } = await connect(() => "Hi.", options);
  await ask();
  await ask();
  expect(requests).toMatchObject(Array(2).fill({ api: "responses", body: { max_output_tokens: 900 } }));
  expect(requests[0].body).not.toHaveProperty("max_completion_tokens");
  expect(refusals).toHaveLength(1);
});

test.each([
  [{ model: "gpt-4.1", api: "responses" }, "include"],
  [{ model: "gpt-5.6-sol", effort: "none", maxOutputTokens: 900 }, "max_tokens"],
])("with %j, the refused field %s is dropped for good", async (options, field) => {
  const { ask, requests, refusals } = await connect(() => "Hi.", options);
  await ask();
  await ask();
  expect(requests.map(({ body }) => field in body)).toEqual([false, false]);
  expect(refusals).toHaveLength(1);
});

test("a 404 that names Responses moves the model there", async () => {
  const { ask, requests } = await connect(["Hi."], { model: "gpt-5.1-codex" });
  expect([(await ask()).text, requests[0].api]).toEqual(["Hi.", "responses"]);
});

test.each([
  ["gpt-4o", undefined, "/openai/deployments/mine/chat/completions?api-version=2024-10-21"],
  ["gpt-5", "responses", "/openai/v1/responses"],
  ["gpt-5.6-sol", undefined, "/openai/v1/responses"],
  ["gpt-5.1-codex", undefined, "/openai/v1/responses"],
])("under a deployment's URL at Azure, %s with the API %s is asked at %s", async (model, api, path) => {
  const { url, requests } = await modelServer(["Hi."], { deployments: { mine: model } });
  const baseURL = url.replace("/v1", "/openai/deployments/mine?api-version=2024-10-21");
  await respond(openaiModel({ model, api, baseURL }));
  expect(requests[0].url).toBe(path);
});

test.each(APIS)("on %s, a gateway that refuses Claude's cache marks gets no more of them", async (api) => {
  const script = ({ body }) =>
    JSON.stringify(body).includes("cache_control") ? new Error("Unknown field cache_control.") : "Hi.";
  const { ask, requests } = await connect(script, { api, model: "claude-sonnet-5-5" });
  await ask();
  await ask();
  expect(requests).toHaveLength(3);
});

test("a refusal that adapting does not cure is final", async () => {
  const { failure, requests } = await connect(() => refusal(400, "Use /v1/responses."));
  expect((await failure()).message).toContain("Use /v1/responses");
  expect(requests.map(({ api }) => api)).toEqual(["chat", "responses"]);
});

describe("a rate limit", () => {
  /** Returns the wait that follows `count` rate limits with no wait, and then this one. */
  async function waitAfter(count, reply) {
    const stop = new AbortController();
    const { failure } = await connect([...Array(count).fill(refusal(429, "Slow down")), reply]);
    await failure({ signal: stop.signal, emit: ({ delayMs }) => delayMs && stop.abort(delayMs) });
    return stop.signal.reason;
  }

  test.each([
    ["Please try again in 80ms.", 80],
    ["Please try again in 1.5s. Visit", 1500],
    ["Please try again in 4m12s.", 252_000],
    ["Please retry after 20 seconds.", 20_000],
    ["Please try again in 7m12s.", undefined],
  ])("that says %j is waited out for %s ms", async (words, delayMs) => {
    expect(await waitAfter(0, refusal(429, words, {}))).toBe(delayMs);
  });

  test("that names no wait is retried for over a minute", async () => {
    const waits = await Promise.all(
      [0, 1, 2, 3].map((count) => waitAfter(count, refusal(429, "Slow down", {}))),
    );
    expect(waits.reduce((sum, wait) => sum + wait)).toBeGreaterThan(60_000);
  });

  test("that names a wait is retried beyond four times", async () => {
    expect(await waitAfter(4, refusal(429, "Slow down", { "retry-after": "30" }))).toBe(30_000);
  });

  test("holds back the model's other requests", async () => {
    const { failure, requests } = await connect([refusal(429, "Slow down", { "retry-after": "200" }), "Hi."]);
    for (const _ of ["the request that meets it", "another"]) {
      const stop = new AbortController();
      await failure({ signal: stop.signal, emit: ({ delayMs }) => stop.abort(delayMs) });
      expect(stop.signal.reason).toBeGreaterThan(100_000);
    }
    expect(requests).toHaveLength(1);
  });

  test("is never taken for an overflow", async () => {
    const { ask } = await connect([refusal(429, "Please reduce the length of the messages."), "Hi."]);
    expect((await ask()).text).toBe("Hi.");
  });
});

test.each([
  "prompt too long; exceeded max context length by 9 tokens",
  "Prompt exceeds max length",
  "Input is too long for requested model.",
  "This model's maximum prompt length is 8",
  "Input length 9 exceeds the maximum allowed input length of 8 tokens.",
  "The input (9 tokens) is longer than the model's context length (8 tokens).",
  "prompt token count of 9 exceeds the limit of 8",
  "invalid params, context window exceeds limit",
  "Your request exceeded model token limit: 8",
  "Prompt has 9 tokens, but the configured context size is 8 tokens",
  "Range of input length should be [1, 8]",
  "Context Window exceeded for given call.",
  "input length and `max_tokens` exceed context limit: 5 + 4 > 8",
  413,
])("%j is an overflow", async (sign) => {
  const { failure } = await connect([sign === 413 ? { status: 413 } : refusal(400, sign)]);
  expect(await failure()).toMatchObject({ code: "context_overflow" });
});

test("half an answer is asked for again after DeepSeek's shortage, and is cut off at Mistral's window", async () => {
  const half = (reason) => deltas([{ content: "Half" }], reason);
  const { ask } = await connect([half("insufficient_system_resource"), half("model_length")]);
  expect(await ask()).toMatchObject({ text: "Half", truncated: true });
});

test("an unknown finish reason gives a notice", async () => {
  const { model } = await connect([deltas([{ content: "Hi." }], "novel")]);
  const { session, eventsOf } = await open(model);
  await session.run("Hello.");
  expect(eventsOf("notice")).toMatchObject([{ message: expect.stringContaining('"novel"') }]);
});

test("a gateway may pass on the stop reason of the service behind it", async () => {
  const half = [{ content: "Half" }];
  const { ask, failure } = await connect([deltas(half, "pause_turn"), deltas(half, "refusal")]);
  expect(await ask()).toMatchObject({ text: "Half", truncated: true });
  expect(await failure()).toMatchObject({ code: "model_error", message: expect.stringContaining("filter") });
});

test("an undefined in body cannot remove the history or the tools", async () => {
  const { ask, requests } = await connect(["Hi."], { body: { messages: undefined, tools: undefined } });
  await ask();
  expect(requests[0].body).toMatchObject({ messages: [{}, { content: "Hello?" }], tools: [{}] });
});

test("content may be a list of text and thinking", async () => {
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "Hm." }] };
  const { ask, streamed } = await connect([
    deltas([{ content: [thinking, { type: "text", text: "Hi" }] }, { content: "." }]),
  ]);
  expect([(await ask()).text, streamed("reasoning")]).toEqual(["Hi.", "Hm."]);
});

test("reasoning that shows only in the total is output", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 512 };
  const { ask } = await connect([{ events: [{ ...chunk({ content: "Hi." }, "stop"), usage }] }]);
  expect((await ask()).usage.outputTokens).toBe(502);
});

test("the second response that reasoning uses up ends the turn, and blames the output limit", async () => {
  const { model, requests } = await connect(() => ({ reasoning: "Hm.", truncated: true }));
  const { session } = await open(model);
  await expect(session.run("Hello.")).rejects.toMatchObject({
    code: "model_error",
    message: expect.stringContaining("maxOutputTokens"),
  });
  expect(requests).toHaveLength(2);
});

test.each([[[" \n"]], [[{ ...call("list_files"), text: "Looking." }, ""]]])(
  "the empty answer of any model fails the turn: %j",
  async (script) => {
    const { session } = await start(script);
    await expect(session.run("Hello.")).rejects.toMatchObject({ code: "model_error" });
  },
);

const MIB = "x".repeat(2 ** 20);
const sse = (event) => `data: ${JSON.stringify(event)}\n\n`;
const toolUse = { type: "content_block_start", index: 0, content_block: { type: "tool_use" } };

test.each([
  ["text", "chat", 200, "", sse(chunk({ content: MIB }))],
  ["arguments", "chat", 200, "", sse(chunk({ tool_calls: [{ index: 0, function: { arguments: MIB } }] }))],
  ["item list", "responses", 200, "", sse({ type: "response.output_item.done", item: { arguments: MIB } })],
  [
    "input",
    "anthropic",
    200,
    sse(toolUse),
    sse({ type: "content_block_delta", index: 0, delta: { partial_json: MIB } }),
  ],
  ["event", "chat", 200, "data: ", MIB],
  ["error", "chat", 500, "", MIB],
])("an endless %s on %s is given up at 16 MiB", async (_, api, status, first, repeated) => {
  let pulls = 0;
  const body = new ReadableStream({
    pull: (stream) => stream.enqueue(Buffer.from(pulls++ ? repeated : `${first}${repeated}`)),
  });
  const { failure } = await connect([], {
    api,
    fetch: async () => new Response(body, { ...wire(""), status }),
  });
  expect(await failure({ emit() {} })).toMatchObject({
    code: "model_error",
    message: expect.stringContaining("over 16 MiB"),
  });
  expect(pulls).toBeLessThan(40);
});

test("a gateway that refuses cache marks without naming them is asked without, and a real mistake stays one", async () => {
  const strict = ({ body }) =>
    typeof body.messages[0].content === "string" ? "Hi." : new Error("content must be a string");
  expect((await (await connect(strict, { model: "claude-sonnet-5-5" })).ask()).text).toBe("Hi.");

  const mistake = new Error("Bad temperature.");
  const { ask, failure, requests } = await connect([mistake, mistake, "Hi."], { model: "claude-sonnet-5-5" });
  expect((await failure()).message).toContain("Bad temperature");
  await ask();
  expect(requests.map(({ body }) => JSON.stringify(body).includes("cache_control"))).toEqual([
    true,
    false,
    true,
  ]);
});
