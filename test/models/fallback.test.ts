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
