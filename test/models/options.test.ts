import { inspect } from "node:util";
import { openaiModel } from "mino-sdk";
import { afterEach, expect, test, vi } from "vitest";
import { modelServer } from "../support/model-server.js";
import { connect, refusal, respond } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

function setEnvironment(variables) {
  for (const [name, value] of Object.entries({ MINO_BASE_URL: "", ...variables })) vi.stubEnv(name, value);
}

/** What a model would send, caught by a `fetch` that sends nothing. */
async function outgoing(options) {
  const fetch = vi.fn(async () => new Response("", { status: 400 }));
  await respond(openaiModel({ model: "m", fetch, ...options })).catch(() => {});
  const [url, { headers }] = fetch.mock.calls[0];
  return [url, headers.authorization];
}

const OPENAI = "https://api.openai.com/v1";
const [ONE, TWO] = ["http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"];
const CHAT = "/chat/completions";

test.each([
  [{}, {}, `${OPENAI}/responses`, "openai"],
  [{ MINO_API_KEY: "mino\r\n", MINO_API: "Chat" }, {}, OPENAI + CHAT, "mino"],
  [{ MINO_API_KEY: "", MINO_API: "chat" }, { api: "responses" }, `${OPENAI}/responses`, "openai"],
  [{ OPENAI_BASE_URL: ONE }, {}, ONE + CHAT, "openai"],
  [{ OPENAI_BASE_URL: ONE }, { baseURL: `${ONE}/` }, ONE + CHAT, "openai"],
  [{ OPENAI_BASE_URL: ONE, MINO_BASE_URL: TWO }, {}, TWO + CHAT, undefined],
  [{ MINO_BASE_URL: TWO, MINO_API_KEY: "mino" }, { baseURL: ONE, apiKey: "own" }, ONE + CHAT, "own"],
  [{ MINO_API_KEY: "mino" }, { baseURL: ONE, apiKey: "" }, ONE + CHAT, undefined],
  [
    {},
    { baseURL: "https://api.openai.com.invalid/v1" },
    `https://api.openai.com.invalid/v1${CHAT}`,
    undefined,
  ],
  [{}, { baseURL: "http://api.openai.com/v1" }, `http://api.openai.com/v1${CHAT}`, undefined],
  [{}, { baseURL: `${ONE}?api-version=1` }, `${ONE}${CHAT}?api-version=1`, undefined],
])("the variables %j and the options %j lead to %s with the key %s", async (variables, options, url, key) => {
  setEnvironment({ OPENAI_API_KEY: "openai", ...variables });
  expect(await outgoing(options)).toEqual([url, key && `Bearer ${key}`]);
});

test("OpenAI's other variables reach no service, and the user's headers win in any letter case", async () => {
  setEnvironment({
    OPENAI_ORG_ID: "private",
    OPENAI_PROJECT_ID: "private",
    OPENAI_CUSTOM_HEADERS: "x-a: private",
  });
  const { ask, requests } = await connect(["Hi."], {
    apiKey: "key",
    headers: { Authorization: "Token own" },
  });
  await ask();
  expect(requests[0].headers.authorization).toBe("Token own");
  expect(JSON.stringify(requests[0].headers)).not.toContain("private");
});

test("a key function is asked for each attempt", async () => {
  let count = 0;
  const { ask, requests } = await connect([refusal(500, "Busy"), "Hi."], {
    apiKey: async () => `key-${++count}`,
  });
  await ask();
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer key-1", "Bearer key-2"]);
});

test("a URL that is not a usual loopback one needs a key before anything is sent", async () => {
  const { url, requests } = await modelServer(["Hi."]);
  const model = openaiModel({ model: "m", baseURL: url.replace("127.0.0.1", "[::ffff:127.0.0.1]") });
  await expect(respond(model)).rejects.toMatchObject({
    code: "model_auth",
    message: expect.stringContaining("Set MINO_API_KEY"),
  });
  expect(requests).toEqual([]);
});

test.each([
  ["apiKey", () => ({ apiKey: "sk-secret-1" })],
  ["a key function", () => ({ apiKey: async () => "sk-secret-1" })],
  ["a key of two lines", () => ({ apiKey: "sk-secret-1\nmore", fetch })],
  ["a header", () => ({ headers: { "api-key": "sk-secret-1" } })],
  ["the query", (url) => ({ baseURL: `${url}?key=sk-secret-1` })],
])("a secret in %s is in no error or event, even if the service echoes it", async (_, options) => {
  const { url } = await modelServer(() => refusal(500, `${"x".repeat(478)} sk-secret-1`));
  const model = openaiModel({ model: "m", baseURL: url, ...options(url) });
  const events = [];
  const error = await respond(model, {}, events).catch((error) => error);
  expect(error.name).toBe("MinoError");
  expect(inspect([model, error, events], { depth: null })).not.toContain("sk-sec");
});

test.each([undefined, fetch])("a redirect is reported and not followed (fetch: %s)", async (fetch) => {
  const other = await modelServer(["Hi."]);
  const location = `${other.url}/chat/completions`;
  const { failure } = await connect([{ status: 307, headers: { location } }], {
    apiKey: "made-up-key",
    fetch,
  });
  expect((await failure()).message).toContain(`HTTP 307: redirected to ${location}`);
  expect(other.requests).toEqual([]);
});

test.each([
  [{ model: " " }, {}, "model"],
  [{ baseUrl: ONE }, {}, "baseUrl"],
  [{ baseURL: "localhost:8080" }, {}, "baseURL: Expected a URL such as"],
  [{ baseURL: "http://user:secret@127.0.0.1/v1" }, {}, "baseURL: Give credentials"],
  [{ api: "completions" }, {}, "api"],
  [{ apiKey: 7 }, {}, "apiKey"],
  [{ contextWindow: 0 }, {}, "contextWindow"],
  [{ maxRetries: -1 }, {}, "maxRetries"],
  [{ idleTimeoutMs: 2 ** 31 }, {}, "idleTimeoutMs"],
  [{ headers: { "x-a": "secret\r\nx-b: 1" } }, {}, "x-a"],
  [{ body: { tools: [] } }, {}, "body.tools"],
  [{}, { MINO_BASE_URL: "127.0.0.1:8080" }, "MINO_BASE_URL"],
  [{}, { MINO_API: "legacy" }, "MINO_API"],
])("the options %j with the variables %j are refused, naming %s", (options, variables, name) => {
  setEnvironment(variables);
  const make = () => openaiModel({ model: "m", ...options });
  expect(make).toThrow(
    expect.objectContaining({ code: "invalid_options", message: expect.stringContaining(name) }),
  );
  expect(make).not.toThrow("secret");
});
