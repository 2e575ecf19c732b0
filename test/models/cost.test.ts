import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { openaiModel } from "mino-sdk";
import { aiSdkModel } from "mino-sdk/ai-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { call, deferred } from "../support/session.js";
import { APIS, connect, open, respond } from "./support.js";

afterEach(() => vi.useRealTimers());

const price = { input: 2, output: 10, cachedInput: 0.5, cacheWrite: 4 };
const usage = {
  inputTokens: 1_000_000,
  cachedTokens: 500_000,
  cacheWriteTokens: 250_000,
  outputTokens: 25_000,
};
const priced = (step) => ({ ...scriptedModel(() => ({ usage, ...step })), contextWindow: 1e8, price });

test.each(APIS)("on %s, reads and writes of the cache have their own prices", async (api) => {
  const { ask } = await connect([{ text: "Hi.", usage }], { api, price });
  expect((await ask()).usage).toEqual({ ...usage, cost: 2 });
});

describe.each(APIS)("a gateway's own figure on %s", (api) => {
  const upstream = { cost_details: { upstream_inference_cost: 5 } };
  test.each([
    ["is the cost", { cost: 5, is_byok: false, ...upstream }, {}, 5],
    ["is only a fee with your own key", { cost: 0.25, is_byok: true, ...upstream }, {}, 5.25],
    ["is only a fee if the vendor's is higher", { cost: 0.25, ...upstream }, {}, 5.25],
    ["is not believed if it is a fee alone", { cost: 0.01, is_byok: true }, { model: "gpt-5" }, 1.25],
    ["is not believed if it is 0", { cost: 0 }, { model: "gpt-5" }, 1.25],
    ["is ignored if it is no number", { cost: { total: 1 } }, {}, undefined],
    ["yields to your own price", { cost: 5 }, { price }, 2],
  ])("%s", async (_, extra, options, cost) => {
    const step = { text: "Hi.", usage: { inputTokens: 1e6, outputTokens: 0, extra } };
    const { ask } = await connect([step], { api, ...options });
    expect((await ask()).usage.cost).toBe(cost);
  });

  test("counts for a response that fails too", async () => {
    const { model } = await connect(
      [{ usage: { extra: { cost: 1 } } }, { text: "Hi.", usage: { extra: { cost: 2 } } }],
      { api },
    );
    expect((await (await open(model)).session.run("Go.")).usage.cost).toBe(3);
  });
});

test.each([
  [{ usage: { raw: { cost: 0.5 } } }],
  [{ usage: {}, providerMetadata: { gateway: { cost: "0.5" } } }],
])("through the AI SDK, a gateway's figure in %j is the cost", async (fields) => {
  const parts = [{ type: "finish", finishReason: { unified: "length" }, ...fields }];
  const doStream = async () => ({ stream: ReadableStream.from(parts) });
  const model = aiSdkModel({ specificationVersion: "v3", provider: "gateway", modelId: "m", doStream });
  expect((await respond(model)).usage.cost).toBe(0.5);
});

test("cost adds up over turns and subagents, survives a resume, and is unknown after an unpriced request", async () => {
  const { session } = await open(priced({ text: "Hi." }));
  expect((await session.run("One.")).usage).toEqual({ ...usage, cost: 2 });
  expect((await session.spawn(["Two.", "Three."])).usage.cost).toBe(4);
  await session.close();

  const resumed = (await open(scriptedModel(["Hi."]), { resume: session.id })).session;
  expect(resumed.usage).toMatchObject({ cost: 6, cacheWriteTokens: 750_000 });
  expect((await resumed.run("Four.")).usage).not.toHaveProperty("cost");
  await resumed.close();

  const again = (await open(priced({ text: "Hi." }), { resume: session.id })).session;
  await again.run("Five.");
  expect(again.usage).not.toHaveProperty("cost");
});

test("limits.cost stops the work", async () => {
  const { session } = await open(priced(call("list_files")), { limits: { cost: 4.5 } });
  await expect(session.run("Go.")).rejects.toMatchObject({
    code: "budget_spent",
    message: expect.stringContaining("$4.5"),
    partial: { requests: 3, usage: { cost: 6 } },
  });
});

test.each([
  [scriptedModel([]), 1, "none is known for scripted"],
  [priced({}), Number.NaN, "limits.cost"],
  [{ ...priced({}), price: { input: "2", output: 1 } }, 1, "price.input"],
])("a budget that could never run out is refused at once (%#)", async (model, cost, words) => {
  await expect(open(model, { limits: { cost } })).rejects.toMatchObject({
    code: "invalid_options",
    message: expect.stringContaining(words),
  });
});

describe("known models", () => {
  const LOCAL = "http://127.0.0.1:9/v1";
  test.each([
    ["claude-sonnet-4-5", "https://api.anthropic.com", "anthropic", "anthropic"],
    ["gpt-4o", "https://example.openai.azure.com/openai/v1", "azure", "azure.ai.openai"],
    ["deepseek-v4-pro", "https://api.deepseek.com", "deepseek", "deepseek"],
    ["gpt-5", LOCAL, "openai", "openai"],
  ])("%s at %s has the window and the price of %s", (model, baseURL, providerId, provider) => {
    const known = calcPrice({ output_tokens: 1e6 }, model, { providerId });
    expect(openaiModel({ model, baseURL })).toMatchObject({
      provider,
      contextWindow: known.model.context_window,
      price: { output: expect.closeTo(known.total_price) },
    });
  });

  test.each(["deepseek-v4-pro", "gpt-oss-120b", "local"])("%s on your own server has neither", (name) => {
    const model = openaiModel({ model: name, baseURL: LOCAL });
    expect([model.contextWindow, "price" in model]).toEqual([128_000, false]);
  });

  test("the options win", () => {
    expect(openaiModel({ model: "gpt-5", contextWindow: 9000, price })).toMatchObject({
      contextWindow: 9000,
      price,
    });
  });

  test.each([
    ["2026-08-01T02:00:00Z", 50_000],
    ["2026-12-01T02:00:00Z", 400_000],
    ["2026-12-01T12:00:00Z", 400_000],
  ])("on %s, %i tokens cost what the price package says", async (now, total) => {
    vi.useFakeTimers({ now: new Date(now), toFake: ["Date"] });
    const usage = {
      inputTokens: { total, cacheRead: 20_000, cacheWrite: 10_000 },
      outputTokens: { total: 700 },
    };
    const parts = [{ type: "finish", finishReason: { unified: "length" }, usage }];
    const doStream = async () => ({ stream: ReadableStream.from(parts) });
    const counts = {
      input_tokens: total,
      cache_read_tokens: 20_000,
      cache_write_tokens: 10_000,
      output_tokens: 700,
    };
    const vendors = (await waitForUpdate()).filter(({ id }) => /^(anthropic|openai|deepseek)$/.test(id));
    let compared = 0;
    for (const { id: provider, models } of vendors) {
      for (const { id: modelId } of models) {
        const model = aiSdkModel({ specificationVersion: "v3", provider, modelId, doStream });
        if (!model.price) continue;
        const expected = calcPrice(counts, modelId, { providerId: provider }).total_price;
        expect((await respond(model)).usage.cost, modelId).toBeCloseTo(expected, 9);
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(100);
  });
});

describe.each([
  ["anthropic", "claude-sonnet-5-5"],
  ["responses", "gpt-5.6-sol"],
  ["responses", "gpt-5"],
  ["chat", "anthropic/claude-sonnet-5.5"],
  ["responses", "anthropic/claude-sonnet-5.5"],
  ["chat", "openai/gpt-5.6-sol"],
])("the cache on %s with %s", (api, model) => {
  const shared = { role: "user", text: "diff ".repeat(8000) };
  const task = (text) => ({
    sessionId: text,
    cacheKey: "review",
    messages: [shared, { role: "user", text }],
  });

  test("serves a sibling that starts after the first response has", async () => {
    const { ask } = await connect(() => "Hi.", { api, model }, { cache: true });
    const started = deferred();
    const [first, second] = await Promise.all([
      ask({ ...task("One."), onStart: started.resolve }),
      started.promise.then(() => ask(task("Two."))),
    ]);
    expect(second.usage.cachedTokens).toBeGreaterThan(9800);
    expect(second.usage.cost).toBeLessThan(first.usage.cost / 5);
  });

  test("does not serve one that starts before", async () => {
    const both = deferred();
    const script = () => (requests.length === 2 && both.resolve()) || both.promise.then(() => "Hi.");
    const { ask, requests } = await connect(script, { api, model }, { cache: true });
    const responses = await Promise.all([ask(task("One.")), ask(task("Two."))]);
    expect(responses.map(({ usage }) => usage.cachedTokens)).toEqual([0, 0]);
  });

  test("serves each step of a conversation from the one before", async () => {
    // Responses has no place for a mark on a result, so it relies on a run of calls counting as one block.
    const cache = api === "responses" || "blocks";
    const step = { reasoning: "Hm.", calls: Array(25).fill({ tool: "list_files" }) };
    const service = await connect([step, step, "Done."], { api, model }, { cache });
    await (await open(service.model)).session.run(shared.text);
    const [, second, third] = service.requests.map(({ usage }) => usage);
    expect(third.cachedTokens).toBeGreaterThan(second.inputTokens - 130);
  });
});

test.each([
  ["https://api.openai.com/v1", "review"],
  ["http://127.0.0.1:9/v1", undefined],
])("on Chat Completions at %s, the cache key is %s", async (baseURL, key) => {
  // This `fetch` sends nothing.
  const fetch = vi.fn(async () => new Response("", { status: 400 }));
  await respond(openaiModel({ model: "m", api: "chat", baseURL, fetch }), { cacheKey: "review" }).catch(
    () => {},
  );
  expect(JSON.parse(fetch.mock.calls[0][1].body).prompt_cache_key).toBe(key);
});
