import { openaiModel } from "mino-sdk";
import { aiSdkModel } from "mino-sdk/ai-sdk";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { modelServer } from "../support/model-server.js";
import { connect, open, respond } from "./support.js";

const factsOf = ({ contextWindow, price }) => ({ contextWindow, price });
const at = (model, baseURL = "http://127.0.0.1:9/v1") => openaiModel({ model, baseURL });

describe("a model that is newer than the table", () => {
  test.each([
    ["claude-opus-5-6", "claude-opus-5-5"],
    ["claude-sonnet-6", "claude-sonnet-5-5"],
    ["claude-fable-5-2-20270101", "claude-fable-5-1"],
    ["claude-mythos-5", "claude-fable-5"],
    ["anthropic/claude-opus-5.6", "claude-opus-5-5"],
    ["gpt-6.2-luna", "gpt-6-luna"],
  ])("such as %s takes after %s", (name, relative) => {
    expect(factsOf(at(name))).toEqual({
      ...factsOf(at(relative)),
      price: expect.objectContaining(at(relative).price),
    });
  });

  test("does so through the AI SDK too", () => {
    const bedrock = (modelId) =>
      aiSdkModel({ specificationVersion: "v3", provider: "amazon-bedrock", modelId, doStream() {} });
    expect(factsOf(bedrock("global.anthropic.claude-opus-5-6"))).toMatchObject({
      contextWindow: 1e6,
      price: { output: 20 },
    });
  });

  test.each(["claude-novel-6", "gpt-6-novel", "someone/claude-opus-5-5"])(
    "%s has no family, and so no price",
    (name) => {
      expect(factsOf(at(name))).toEqual({ contextWindow: 128_000, price: undefined });
    },
  );

  test("runs under a budget with its full output, and says once whose price it has", async () => {
    const { model, requests } = await connect(() => "Hi.", { model: "claude-opus-5-6", api: "anthropic" });
    const { session, eventsOf } = await open(model, { limits: { cost: 5 } });
    await session.run("One.");
    expect((await session.run("Two.")).usage.cost).toBeGreaterThan(0);
    expect(requests[0].body.max_tokens).toBe(64_000);
    expect(eventsOf("notice")).toMatchObject([
      { message: expect.stringContaining("that of claude-opus-5-5") },
    ]);
  });
});

describe("the service's list of models", () => {
  const rates = { input_cache_read: "0.0000003" };
  test.each([
    { context_length: 50_000, pricing: { prompt: "0.000003", completion: "0.000015", ...rates } },
    { context_window: 50_000, pricing: { input: "0.000003", output: "0.000015", ...rates } },
  ])("gives a budget its price (%#)", async (entry) => {
    const models = ["other", { id: "test-model", ...entry }];
    const { model, listings } = await connect(["Hi."], { apiKey: "made-up" }, { models });
    const { session, eventsOf } = await open(model, { limits: { cost: 5 } });
    expect((await session.run("Go.")).usage.cost).toBeGreaterThan(0);
    expect(factsOf(model)).toEqual({
      contextWindow: 50_000,
      price: { input: 3, output: 15, cachedInput: 0.3 },
    });
    expect([listings, eventsOf("notice")]).toMatchObject([
      [{ headers: { authorization: "Bearer made-up" } }],
      [],
    ]);
  });

  test.each([
    { prompt: "-1", completion: "-1" },
    { input: 3, output: 15 },
    { prompt: "0.001" },
    { prompt: "0", completion: "0" },
    { prompt: "3.00", completion: "15.00" },
    null,
  ])("is not trusted with the price %j", async (pricing) => {
    const { model } = await connect([], {}, { models: [{ id: "test-model", pricing }] });
    await expect(open(model, { limits: { cost: 5 } })).rejects.toThrow("needs a price");
  });

  test.each([
    ["a page", () => new Response("<html>")],
    ["a redirect", () => new Response(null, { status: 307, headers: { location: "http://127.0.0.1:9/" } })],
    ["huge", () => new Response(" ".repeat(17 * 2 ** 20))],
    ["slow", () => new Response(new ReadableStream())],
  ])("is done without if it is %s", async (kind, list) => {
    const patience = new AbortController();
    const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(patience.signal);
    onTestFinished(() => timeout.mockRestore());
    const fetch = vi.fn(async () => list());
    const model = openaiModel({ model: "claude-opus-5-6", baseURL: "http://127.0.0.1:9/v1", fetch });
    if (kind === "slow") setTimeout(() => patience.abort(), 20);

    await open(model, { limits: { cost: 5 } });

    expect(model.price).toEqual(at("claude-opus-5-5").price);
    expect(fetch.mock.calls).toMatchObject([["http://127.0.0.1:9/v1/models", { redirect: "manual" }]]);
  });

  test("gives the real window after an overflow, and is not read before", async () => {
    const server = { contextWindow: 1000, models: [{ id: "test-model", max_model_len: 1000 }] };
    const { model, ask, failure, listings } = await connect(["Hi."], {}, server);
    await ask();
    expect(listings).toEqual([]);
    expect((await failure({ instructions: "word ".repeat(1000) })).code).toBe("context_overflow");
    expect(model.contextWindow).toBe(1000);
  });

  test.each([
    ["claude-novel-6", 1, 60_000],
    ["claude-haiku-4-5", 0, 40_000],
  ])("at Anthropic is read for %s %i times before the first request", async (name, times, limit) => {
    const models = [{ id: name, max_input_tokens: 300_000 }];
    const { url, requests, listings } = await modelServer(() => "Hi.", { models });
    // Every request goes to the loopback service.
    const toFake = (address, init) => fetch(new URL(new URL(address).pathname, url), init);
    const model = openaiModel({ model: name, baseURL: "https://api.anthropic.com", fetch: toFake });
    await Promise.all([respond(model), respond(model)]);
    expect([listings.length, requests[0].body.max_tokens]).toEqual([times, limit]);
  });
});
