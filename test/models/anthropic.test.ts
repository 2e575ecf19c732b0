import Anthropic from "@anthropic-ai/sdk";
import { anthropicModel, openaiModel } from "mino-sdk";
import { afterEach, describe, expect, test, vi } from "vitest";
import { modelServer } from "../support/model-server.js";
import { after, connect, open, QUESTION, refusal, respond, WITH_TOOL_IMAGE } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

const claude = (script, options = {}) =>
  connect(script, { api: "anthropic", model: "claude-sonnet-5-5", ...options });
const READ = { tool: "read_file", input: { path: "a.txt" } };
const start = (index, content_block) => ({ type: "content_block_start", index, content_block });
const delta = (index, delta) => ({ type: "content_block_delta", index, delta });
const stop = (stop_reason) => [{ type: "message_delta", delta: { stop_reason } }, { type: "message_stop" }];
const thinkingIn = ({ body }) =>
  body.messages.flatMap(({ content }) => content.flatMap((block) => block.thinking ?? []));

test("the official client gets through the fake, which refuses it an edited history", async () => {
  const { url } = await modelServer([{ reasoning: "Hm.", text: "Reading.", calls: [READ] }, "Green."], {
    key: "made-up",
  });
  const client = new Anthropic({ baseURL: url.replace("/v1", ""), apiKey: "made-up", maxRetries: 0 });
  const tools = [{ name: "read_file", input_schema: { type: "object" } }];
  const request = {
    model: "claude-sonnet-5-5",
    max_tokens: 1024,
    tools,
    messages: [{ role: "user", content: "Colour?" }],
  };
  const { content, stop_reason } = await client.messages.stream(request).finalMessage();
  expect([stop_reason, content]).toMatchObject([
    "tool_use",
    [{ thinking: "Hm." }, { text: "Reading." }, { input: READ.input }],
  ]);

  const result = { type: "tool_result", tool_use_id: content[2].id, content: "green" };
  request.messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  expect((await client.messages.create(request)).content).toEqual([{ type: "text", text: "Green." }]);
  await expect(client.messages.create({ ...request, system: "New." })).rejects.toThrow(
    "different conversation",
  );
});

describe("the choice of service", () => {
  const ANTHROPIC = "https://api.anthropic.com/v1/messages";
  const OPENAI = "https://api.openai.com/v1/responses";
  const LOCAL = "http://127.0.0.1:1";
  test.each([
    [openaiModel, {}, {}, ANTHROPIC, "anthropic"],
    [openaiModel, {}, { model: "gpt-5" }, OPENAI, "Bearer openai"],
    [openaiModel, { ANTHROPIC_API_KEY: "" }, {}, ANTHROPIC, undefined],
    [openaiModel, { MINO_API_KEY: "mino" }, {}, ANTHROPIC, "mino"],
    [openaiModel, { MINO_API_KEY: "sk-proj-made-up" }, {}, ANTHROPIC, "anthropic"],
    [
      openaiModel,
      {},
      { apiKey: "sk-ant-made-up", baseURL: LOCAL },
      `${LOCAL}/chat/completions`,
      "Bearer sk-ant-made-up",
    ],
    [openaiModel, {}, { apiKey: "own" }, ANTHROPIC, "own"],
    [openaiModel, { OPENAI_BASE_URL: LOCAL }, {}, `${LOCAL}/chat/completions`, "Bearer openai"],
    [openaiModel, { MINO_BASE_URL: LOCAL }, {}, `${LOCAL}/chat/completions`, undefined],
    [openaiModel, { ANTHROPIC_BASE_URL: LOCAL }, {}, `${LOCAL}/v1/messages`, "anthropic"],
    [openaiModel, { MINO_API: "Anthropic", OPENAI_BASE_URL: LOCAL }, { model: "m" }, ANTHROPIC, "anthropic"],
    [openaiModel, { MINO_API_KEY: "mino" }, { baseURL: "https://api.anthropic.com/v1/" }, ANTHROPIC, "mino"],
    [anthropicModel, { MINO_API: "chat", ANTHROPIC_API_KEY: "" }, {}, ANTHROPIC, undefined],
    [anthropicModel, {}, { baseURL: `${LOCAL}/proxy` }, `${LOCAL}/proxy/v1/messages`, undefined],
    [
      anthropicModel,
      {},
      { baseURL: "https://api.anthropic.com.invalid" },
      "https://api.anthropic.com.invalid/v1/messages",
      undefined,
    ],
  ])("%o with %j and %j leads to %s with the key %s", async (make, variables, options, url, key) => {
    const all = { MINO_BASE_URL: "", OPENAI_API_KEY: "openai", ANTHROPIC_API_KEY: "anthropic", ...variables };
    for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
    // This `fetch` sends nothing.
    const fetch = vi.fn(async () => new Response("", { status: 400 }));
    await respond(make({ model: "claude-sonnet-5-5", fetch, ...options })).catch(() => {});
    const [sentTo, { headers }] = fetch.mock.lastCall;
    expect([sentTo, headers["x-api-key"] ?? headers.authorization]).toEqual([url, key]);
  });

  test.each([
    [{ model: "gpt-5", apiKey: "sk-ant-made-up" }, "is Anthropic's, so it was not sent to OpenAI"],
    [{ api: "chat", apiKey: async () => "sk-ant-made-up" }, "is Anthropic's, so it was not sent to OpenAI"],
    [{ apiKey: "sk-or-made-up" }, "is OpenRouter's, so it was not sent to Anthropic"],
    [{ apiKey: "sk-madeup" }, "is not Anthropic's"],
    [{ model: "gpt-5", headers: { Authorization: "Bearer ghp_made-up" } }, "is GitHub's"],
  ])("with %j, the key is refused before any request", async (options, reason) => {
    vi.stubEnv("MINO_BASE_URL", "");
    const fetch = vi.fn();
    const refusal = respond(openaiModel({ model: "claude-sonnet-5-5", fetch, ...options }));
    await expect(refusal).rejects.toMatchObject({
      code: "model_auth",
      message: expect.stringContaining(reason),
    });
    expect(fetch).not.toHaveBeenCalled();
  });

  test("a session's model name is chosen in the same way", async () => {
    const { url, requests } = await modelServer(["Hi."], { key: "made-up" });
    vi.stubEnv("MINO_BASE_URL", "");
    vi.stubEnv("OPENAI_API_KEY", "");
    vi.stubEnv("ANTHROPIC_BASE_URL", url);
    vi.stubEnv("ANTHROPIC_API_KEY", "made-up");
    await (await open("claude-sonnet-5-5")).session.run("Hello.");
    expect(requests[0].api).toBe("anthropic");
  });
});

test("user messages in a row become one, marked after the shared one, as are the system prompt and the last two ends", async () => {
  const { ask, requests } = await claude(["Hi."]);
  await ask({ messages: [{ role: "user", text: "Shared." }, ...WITH_TOOL_IMAGE] });
  const { system, messages } = requests[0].body;
  const marks = [system, ...messages.map(({ content }) => content)].map((blocks) =>
    blocks.map((block) => "cache_control" in block),
  );
  expect(marks).toEqual([[true], [true, true], [false, false], [false, true]]);
  expect(messages[2].content.map(({ is_error }) => is_error)).toEqual([undefined, true]);
});

test("a history from another service, with odd ids and blank texts, is accepted", async () => {
  const { ask } = await claude(["Hi."]);
  const calls = ["functions.read:0", "functions:read.0"].map((id) => ({ id, name: "read", arguments: "{}" }));
  const results = calls.map(({ id }) => ({ role: "tool", callId: id, status: "completed", text: "" }));
  const messages = [{ role: "user", text: " " }, { role: "assistant", text: "\n", calls }, ...results];
  expect((await ask({ messages, instructions: "" })).text).toBe("Hi.");
});

describe("thinking", () => {
  test("goes back unchanged and in order, from blocks that stay open as llama.cpp's do", async () => {
    const hidden = { type: "redacted_thinking", data: "sealed" };
    const events = [
      start(0, hidden),
      start(1, { type: "text", text: "" }),
      start(2, { type: "tool_use", id: "a", name: "read" }),
      delta(1, { type: "text_delta", text: "Reading." }),
      { type: "future_event" },
      ...stop("tool_use"),
    ];
    const { ask, requests } = await claude([{ events }, "Done."]);
    await ask(after(await ask()));
    expect(requests[1].body.messages[1].content).toEqual([
      hidden,
      { type: "text", text: "Reading." },
      { type: "tool_use", id: "own_0", name: "read", input: {} },
    ]);
  });

  test("that is bound to another prefix is dropped once, and a resumed session agrees", async () => {
    const script = [
      { reasoning: "One.", calls: [READ] },
      "Green.",
      { reasoning: "Two.", text: "Yes." },
      "Bye.",
    ];
    const { url, requests, refusals } = await modelServer(script);
    const model = () => anthropicModel({ model: "claude-opus-5-5", baseURL: url });
    const { session } = await open(model());
    await session.run("Colour?");
    await session.close();
    for (const question of ["Sure?", "Bye."]) {
      const resumed = await open(model(), { resume: session.id, instructions: "Changed." });
      await resumed.session.run(question);
      await resumed.session.close();
    }
    expect(requests.map(thinkingIn)).toEqual([[], ["One."], [], ["Two."]]);
    expect(refusals).toEqual([expect.stringContaining("different conversation")]);
  });

  const adaptive = { type: "adaptive", display: "summarized" };
  test.each([
    ["claude-opus-5-5", undefined, adaptive, undefined],
    ["claude-opus-5-5", "xhigh", adaptive, "xhigh"],
    ["claude-opus-5-5", "none", adaptive, "low"],
    ["claude-sonnet-4-6", "none", { type: "disabled" }, undefined],
    ["claude-haiku-4-5-20251001", undefined, undefined, undefined],
    ["claude-haiku-4-5-20251001", "medium", { type: "enabled", budget_tokens: 8192 }, undefined],
    ["local", undefined, undefined, undefined],
  ])("%s at effort %s is asked for %j", async (model, effort, thinking, sent) => {
    const { ask, requests } = await claude(["Hi."], { model, effort });
    await ask();
    expect([requests[0].body.thinking, requests[0].body.output_config?.effort]).toEqual([thinking, sent]);
  });
});

test("a model's ceiling on output is learnt from its refusal", async () => {
  const { ask, requests, refusals } = await claude(() => "Hi.", { model: "claude-opus-4-1" });
  await Promise.all([ask(), ask()]);
  await ask();
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 32_000, 32_000]);
  expect(refusals.length).toBeLessThanOrEqual(2);
});

test.each([
  ["stop_sequence", { truncated: false }],
  ["max_tokens", { truncated: true }],
  ["model_context_window_exceeded", { truncated: true }],
  ["pause_turn", { truncated: true }],
  ["novel", { truncated: false, warning: expect.stringContaining('"novel"') }],
  ["refusal", { code: "model_error", message: expect.stringContaining("refused to answer") }],
  ["schema_enforcement_failed", { code: "model_error", message: expect.stringContaining("schema") }],
])("the stop reason %s gives %j", async (stop, outcome) => {
  const { failure, requests } = await claude([{ text: "Half", calls: [READ], stop }]);
  expect(await failure()).toMatchObject(outcome);
  expect(requests).toHaveLength(1);
});

const overloaded = { type: "overloaded_error", message: "Overloaded" };
const half = start(0, { type: "text", text: "Half" });

test.each([
  ["status 529", refusal(529, overloaded)],
  ["an error event", { events: [half, { type: "error", error: overloaded }] }],
  ["a stream with no stop reason", { events: [half] }],
  [
    "a rate limit",
    refusal(429, { type: "rate_limit_error", message: "The prompt is too long for your rate limit." }),
  ],
])("after %s, the request is made again", async (_, broken) => {
  const { ask } = await claude([broken, "Whole."]);
  expect((await ask({ messages: [QUESTION] })).text).toBe("Whole.");
});

test.each([
  [
    429,
    { type: "rate_limit_error", message: "No.", details: { error_code: "enforced_spend_limit_reached" } },
  ],
  [400, { type: "invalid_request_error", message: "You have reached your specified API usage limits." }],
  [402, { type: "billing_error", message: "No." }],
])("a spend cap at %i is not retried", async (status, error) => {
  const { failure, requests } = await claude(() => refusal(status, error));
  expect((await failure()).message).toContain("quota and billing");
  expect(requests).toHaveLength(1);
});
