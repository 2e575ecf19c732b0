import { createAnthropic } from "@ai-sdk/anthropic";
import { aiSdkModel } from "mino-sdk/ai-sdk";
import { describe, expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { after, connect, open, respond } from "./support.js";

const NAME = "claude-fable-5";
const READ = { tool: "read_file", input: { path: "a.txt" } };
const usage = { inputTokens: 1000, outputTokens: 200 };
const claude = (script, options = {}) => connect(script, { api: "anthropic", model: NAME, ...options });

async function throughAiSdk(script) {
  const service = await modelServer(script);
  const provider = createAnthropic({ baseURL: service.url, apiKey: "made-up" });
  return { ...service, model: aiSdkModel(provider(NAME)) };
}

describe.each([
  ["the Messages API", claude],
  ["the AI SDK", throughAiSdk],
])("on %s, a request that a classifier declines", (_, start) => {
  test("goes to the service's fallback, as does the rest of its conversation, even after a resume", async () => {
    const declined = { reasoning: "No.", calls: ["list_files"], betweenCalls: true };
    const step = { declined, reasoning: "Hm.", calls: [READ] };
    const { model, requests, refusals } = await start([step, step, step, "Green.", "Yes.", "Hi."]);
    const { session, eventsOf } = await open(model);
    expect((await session.run("Colour?")).text).toBe("Green.");
    await session.close();
    await (await open(model, { resume: session.id })).session.run("Sure?");
    await (await open(model)).session.run("Hello.");

    expect(refusals).toEqual([]);
    expect(requests.map(({ body }) => body.fallbacks)).toEqual([
      undefined,
      ...Array(4).fill("default"),
      undefined,
    ]);
    expect(eventsOf("tool_call").map(({ tool }) => tool)).toEqual(["read_file", "read_file"]);
    expect(eventsOf("notice")).toMatchObject([
      { message: `${NAME} declined a request, so claude-opus-4-8 answered.` },
    ]);
  });

  test("costs each attempt at the price of its own model", async () => {
    const { model } = await start(() => ({ declined: {}, text: "Hi.", usage }));
    const [fable, opus] = [1000 * 10 + 100 * 50, 1000 * 5 + 200 * 25];
    const { session } = await open(model);
    expect((await session.run("Go.")).usage.cost).toBeCloseTo((2 * fable + opus) / 1e6, 9);
  });

  test("counts each attempt's tokens, against a budget and after a resume", async () => {
    const { model } = await start(() => ({ declined: {}, text: "Hi.", usage }));
    const { session, eventsOf } = await open(model, { limits: { tokens: 3000 } });
    await session.run("Go.");
    await expect(session.run("Again.")).rejects.toMatchObject({ code: "budget_spent" });
    await session.close();

    // The last is the size of the context, so the others must not be added to it.
    expect(eventsOf("usage").map((event) => event.usage.outputTokens)).toEqual([100, 100, 200]);
    const resumed = (await open(model, { resume: session.id })).session;
    expect(resumed.usage).toMatchObject({ inputTokens: 3000, outputTokens: 400 });
  });

  test("leaves a conversation that goes on once the service stops taking fallbacks", async () => {
    const step = { declined: {}, reasoning: "Hm.", text: "Hi." };
    const refused = new Error("fallbacks: Extra inputs are not permitted");
    const { model, requests, refusals } = await start([step, step, refused, "Two.", "Three."]);
    const { session } = await open(model);
    for (const prompt of ["1", "2", "3"]) await session.run(prompt);
    expect([requests.slice(2).map(({ body }) => body.fallbacks), refusals]).toEqual([
      ["default", undefined, undefined],
      [],
    ]);
  });

  test("is still reported as a refusal by a gateway that has no fallback", async () => {
    const { model } = await start([{ declined: {} }, new Error("fallbacks: Extra inputs are not permitted")]);
    await expect(respond(model)).rejects.toThrow("refused to answer");
  });
});

test("a refusal in the middle of a call is asked again unstreamed, and the boundary goes back in its place", async () => {
  const step = { declined: { calls: ["read"] }, reasoning: "Hm.", text: "Hi." };
  const { ask, requests } = await claude([step, step, "Bye."], { headers: { "anthropic-beta": "mine" } });
  await ask(after(await ask()));
  expect(requests.map(({ body }) => body.stream)).toEqual([true, false, true]);
  expect(requests[2].body.messages[1].content.map(({ type }) => type)).toEqual([
    "fallback",
    "thinking",
    "text",
  ]);
  expect(requests[2].headers["anthropic-beta"]).toMatch(/^mine,/);
});

test.each([
  ["the fallback declines too", { fallbacks: [{ model: "claude-opus-4-8" }] }],
  ["fallbacks are turned off", { fallbacks: null }],
])("a refusal is final if %s", async (_, body) => {
  const { failure, requests, refusals } = await claude(
    () => ({ declined: {}, text: "No.", stop: "refusal" }),
    { body },
  );
  expect((await failure()).message).toContain("refused to answer");
  expect([requests.length, refusals]).toEqual([1, []]);
});

const servedBy = (model, extra = {}) => {
  const counts = { input_tokens: 1e6, output_tokens: 0 };
  const iterations = [
    { type: "message", model: NAME, ...counts },
    { type: "fallback_message", model, ...counts },
  ];
  const content = [{ type: "text", text: "Hi." }];
  return {
    status: 200,
    body: { content, stop_reason: "end_turn", usage: { ...counts, iterations, ...extra } },
  };
};

test.each([
  ["claude-opus-4-9", 15, "claude-opus-4-8"],
  ["claude-novel-6", 20, NAME],
])("a fallback to %s, which has no price, says whose it got", async (name, cost, pricedAs) => {
  const { session, eventsOf } = await open((await claude([servedBy(name)])).model);
  expect((await session.run("Go.")).usage.cost).toBe(cost);
  expect(eventsOf("notice")[0].message).toContain(
    `for ${name}, so costs and budgets use that of ${pricedAs}.`,
  );
});

test("a gateway's figure covers the attempts that were declined", async () => {
  const { session } = await open((await claude([servedBy("claude-opus-4-8", { cost: 7 })])).model);
  expect((await session.run("Go.")).usage).toMatchObject({ inputTokens: 2e6, cost: 7 });
});

test("the unstreamed request may be silent for three times as long as a stream", async () => {
  const declined = Response.json({
    content: [],
    stop_reason: "refusal",
    stop_details: { category: "cyber" },
  });
  const fetch = async (_, { body }) => (JSON.parse(body).stream ? declined : new Promise(() => {}));
  const { failure } = await claude([], { fetch, idleTimeoutMs: 50, maxRetries: 1 });
  expect((await failure()).message).toContain("nothing came for 0.15 s");
});
