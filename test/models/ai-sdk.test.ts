import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { aiSdkModel } from "mino-sdk/ai-sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { after, open, PNG, refusal, respond, WITH_TOOL_IMAGE } from "./support.js";

const READ = { tool: "read_file", input: { path: "a.txt" } };

/** Answers each request with the next of these bodies, and keeps the requests' own. */
async function replay(replies) {
  const bodies = [];
  const server = createServer(async (request, response) =>
    response.end(replies[bodies.push(await json(request)) - 1]),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { bodies, settings: { baseURL: `http://127.0.0.1:${server.address().port}`, apiKey: "made-up" } };
}

describe("Anthropic's provider", () => {
  async function connect(script, { key = "made-up", options = {} } = {}) {
    const service = await modelServer(script, { key, cache: true });
    const provider = createAnthropic({ baseURL: service.url, apiKey: "made-up" });
    return { ...service, model: aiSdkModel(provider("claude-sonnet-4-6"), options) };
  }

  test("runs a turn with signed thinking, a cache and a price", async () => {
    const options = {
      providerOptions: { anthropic: { thinking: { type: "adaptive" } } },
      maxOutputTokens: 900,
    };
    const { model, requests, refusals } = await connect([{ reasoning: "Hm.", calls: [READ] }, "Green."], {
      options,
    });
    const { text, usage } = await (await open(model)).session.run("Colour? ".repeat(600));
    expect([text, refusals, model.provider, model.contextWindow]).toEqual([
      "Green.",
      [],
      "anthropic",
      1_000_000,
    ]);
    expect(requests[1].body).toMatchObject({ max_tokens: 900, thinking: { type: "adaptive" } });
    expect(requests[1].body.messages[1].content[0].thinking).toBe("Hm.");
    expect(usage.cachedTokens).toBe(requests[0].usage.inputTokens);
    expect(usage.cost).toBeGreaterThan(0);
  });

  test("marks one of many results, and the end of the request before", async () => {
    const { model, requests } = await connect([{ calls: Array(12).fill(READ) }, "Done."]);
    await respond(model, after(await respond(model)));
    const marked = requests[1].body.messages.map(({ content }) =>
      content.flatMap((block, at) => (block.cache_control ? at : [])),
    );
    expect(marked).toEqual([[0], [], [11]]);
  });

  test("streams a call's arguments", async () => {
    const { model } = await connect([{ calls: [READ] }]);
    const pieces = [];
    const { calls } = await respond(model, { onArguments: (text, call) => pieces.push({ text, ...call }) });

    expect(pieces.at(-1)).toMatchObject({ id: calls[0].id, name: READ.tool });
    expect(JSON.parse(pieces.map(({ text }) => text).join(""))).toEqual(READ.input);
  });

  test("carries images, and drops thinking that is bound to another prefix", async () => {
    const { model, requests, refusals } = await connect([
      { reasoning: "Hm.", text: "Hi." },
      "Again.",
      "Seen.",
    ]);
    expect((await respond(model, { ...after(await respond(model)), instructions: "New." })).text).toBe(
      "Again.",
    );
    expect(refusals).toHaveLength(1);
    await respond(model, {
      messages: WITH_TOOL_IMAGE.with(0, { role: "user", text: "See.", images: [PNG] }),
    });
    expect(requests[2].messages.map(({ images }) => images)).toEqual([[PNG], undefined, [PNG], undefined]);
  });

  const overloaded = { type: "overloaded_error", message: "Overloaded" };
  test.each([
    ["an overload", [refusal(529, overloaded), "Hi."], { text: "Hi." }],
    ["an error event", [{ events: [{ type: "error", error: overloaded }] }, "Hi."], { text: "Hi." }],
    ["an early end", [{ events: [{ type: "ping" }] }, "Hi."], { text: "Hi." }],
    ["a reset", [{ events: [{ type: "ping" }], after: "reset" }, "Hi."], { text: "Hi." }],
    ["a cut-off", [{ text: "Half", truncated: true }], { truncated: true }],
    ["an overflow", [new Error("prompt is too long")], { code: "context_overflow" }],
    ["a refusal", [{ text: "Half", stop: "refusal" }], { code: "model_error" }],
    ["an empty answer", ["", ""], { message: expect.stringContaining("was empty") }],
    ["a wrong key", [refusal(401, { type: "authentication_error", message: "No." })], { code: "model_auth" }],
  ])("handles %s", async (_, script, outcome) => {
    const { model, requests } = await connect(script);
    expect(await respond(model).catch((error) => error)).toMatchObject(outcome);
    expect(requests).toHaveLength(script.length);
  });

  test("stops at an abort", async () => {
    const stop = new AbortController();
    const { model } = await connect([{ raw: () => stop.abort() }]);
    await expect(respond(model, { signal: stop.signal })).rejects.toMatchObject({ code: "cancelled" });
  });
});

test("Google's provider gets its thought signature back, and both results in one message", async () => {
  const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 5, thoughtsTokenCount: 20 };
  const reply = (parts) =>
    `data: ${JSON.stringify({ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata })}\n\n`;
  const functionCall = { name: READ.tool, args: READ.input };
  const { bodies, settings } = await replay([
    reply([{ functionCall, thoughtSignature: "signed" }, { functionCall }]),
    reply([{ text: "Green." }]),
  ]);
  const model = aiSdkModel(createGoogleGenerativeAI(settings)("gemini-2.5-pro"));
  const { text, usage } = await (await open(model)).session.run("Colour?");

  expect([text, usage.outputTokens, model.provider]).toEqual(["Green.", 50, "gcp.gen_ai"]);
  expect(usage.cost).toBeGreaterThan(0);
  const result = {
    functionResponse: { name: READ.tool, response: { content: expect.stringContaining("green") } },
  };
  expect(bodies[1].contents.slice(1)).toMatchObject([
    { parts: [{ functionCall, thoughtSignature: "signed" }, { functionCall }] },
    { parts: [result, result] },
  ]);
});

/** Writes one event in the binary framing of AWS event streams. */
function frame([type, payload]) {
  const int = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const header = (name, value) => [
    name.length,
    ...Buffer.from(name),
    7,
    0,
    value.length,
    ...Buffer.from(value),
  ];
  const headers = Buffer.from([...header(":message-type", "event"), ...header(":event-type", type)]);
  const body = Buffer.from(JSON.stringify(payload));
  const withSum = (...parts) => Buffer.concat([...parts, int(crc32(Buffer.concat(parts)))]);
  return withSum(withSum(int(16 + headers.length + body.length), int(headers.length)), headers, body);
}

test("Bedrock's provider gets its signed reasoning back, with cache points", async () => {
  const usage = { inputTokens: 10, cacheReadInputTokens: 90, outputTokens: 5, totalTokens: 105 };
  const reply = (stopReason, ...events) =>
    Buffer.concat([...events, ["messageStop", { stopReason }], ["metadata", { usage }]].map(frame));
  const delta = (contentBlockIndex, delta) => ["contentBlockDelta", { contentBlockIndex, delta }];
  const stop = (contentBlockIndex) => ["contentBlockStop", { contentBlockIndex }];
  const { bodies, settings } = await replay([
    reply(
      "tool_use",
      delta(0, { reasoningContent: { text: "Hm." } }),
      delta(0, { reasoningContent: { signature: "signed" } }),
      stop(0),
      [
        "contentBlockStart",
        { contentBlockIndex: 1, start: { toolUse: { toolUseId: "a", name: READ.tool } } },
      ],
      delta(1, { toolUse: { input: JSON.stringify(READ.input) } }),
      stop(1),
    ),
    reply("end_turn", delta(0, { text: "Green." }), stop(0)),
  ]);
  const bedrock = createAmazonBedrock({ ...settings, region: "us-east-1" });
  const model = aiSdkModel(bedrock("global.anthropic.claude-sonnet-4-5-20250929-v1:0"));
  const result = await (await open(model)).session.run("Colour?");

  expect(result).toMatchObject({ text: "Green.", usage: { inputTokens: 200, cachedTokens: 180 } });
  expect([model.provider, model.contextWindow]).toEqual(["aws.bedrock", 200_000]);
  expect(bodies[1].messages.slice(1).map(({ content }) => content)).toMatchObject([
    [
      { reasoningContent: { reasoningText: { text: "Hm.", signature: "signed" } } },
      { toolUse: { input: READ.input } },
    ],
    [{ toolResult: { toolUseId: "a" } }, { cachePoint: { type: "default" } }],
  ]);
});

test("a call that the provider ran itself is not run again", async () => {
  const parts = [
    { type: "tool-call", toolCallId: "a", toolName: "bash", input: "{}", providerExecuted: true },
    { type: "text-delta", id: "0", delta: "Hi." },
    { type: "finish", finishReason: { unified: "stop" } },
  ];
  const doStream = async () => ({ stream: ReadableStream.from(parts) });
  const model = aiSdkModel({ specificationVersion: "v4", provider: "own", modelId: "m", doStream });
  expect(await respond(model)).toMatchObject({ text: "Hi.", calls: [] });
});

test.each([
  ["google/gemini", "Pass a provider's model"],
  [{ specificationVersion: "v2", provider: "p", modelId: "m", doStream() {} }, "AI SDK 6 or 7"],
])("%j is refused", (model, words) => {
  expect(() => aiSdkModel(model)).toThrow(words);
});
