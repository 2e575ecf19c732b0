import { getEventListeners, once } from "node:events";
import { describe, expect, test } from "vitest";
import { APIS, chunk, connect, deltas, refusal, wire } from "./support.js";

const half = chunk({ content: "Half" });

describe("errors", () => {
  test.each([
    [refusal(401, { message: "Bad key" }), "model_auth", /HTTP 401: Bad key\. Check the API key/],
    [refusal(403, "Not yours"), "model_auth", /HTTP 403: Not yours/],
    [
      { status: 400, body: [{ error: { code: 400, message: "API key not valid." } }] },
      "model_auth",
      /400: API key not valid\. Check/,
    ],
    [
      refusal(429, { code: "insufficient_quota", message: "Spent" }),
      "model_error",
      /Spent\. Check the account's quota/,
    ],
    [refusal(402, { message: "No credit" }), "model_error", /quota and billing/],
    [refusal(404, { message: "No such model" }), "model_error", /No such model\. Check the base URL/],
    [
      refusal(400, { message: "Provider failed", metadata: { raw: "Bad schema" } }),
      "model_error",
      /Provider failed Bad schema/,
    ],
    [{ status: 422, body: { detail: "Field missing" } }, "model_error", /HTTP 422: Field missing/],
    [{ status: 400, body: { message: "Flat" } }, "model_error", /HTTP 400: Flat/],
    [{ status: 400 }, "model_error", /HTTP 400: no body/],
    [
      { status: 200, body: { error: "Unexpected endpoint" } },
      "model_error",
      /Unexpected endpoint.*end in \/v1/,
    ],
    [
      { status: 200, headers: { "content-type": "text/html" }, body: "<h1>Log in</h1>" },
      "model_error",
      /Log in.*base URL/,
    ],
    [{ events: [half, { error: { code: 400, message: "Midway" } }] }, "model_error", /then an error: Midway/],
    [{ events: [[{ error: { code: 400, message: "In an array" } }]] }, "model_error", /error: In an array/],
    [
      wire('error: {"code":400,"message":"Own field"}\n\ndata: [DONE]\n\n'),
      "model_error",
      /error: Own field/,
    ],
    [deltas([{ content: "Half" }], "content_filter"), "model_error", /content filter/],
    [refusal(429, "Slow down", { "retry-after": "86400" }), "model_error", /wait of 86400 s/],
  ])("%j is final, and names the URL, the cause and the next step", async (reply, code, words) => {
    const { failure, requests, url } = await connect(() => reply);
    const error = await failure();
    expect(error).toMatchObject({ name: "MinoError", code, message: expect.stringMatching(words) });
    expect(error.message).toContain(`${url}/chat/completions`);
    expect(requests).toHaveLength(1);
  });

  test.each([
    [400, { code: "context_length_exceeded", message: "No." }],
    [400, "Your input exceeds the context window of this model."],
    [400, "This endpoint's maximum context length is 8192 tokens."],
    [413, "Prompt is too long: 9000 tokens"],
    [400, "The input token count (9000) is over the maximum."],
    [400, "Please reduce the length of the messages."],
    [500, "The request exceeds the available context size."],
    [200, "The number of tokens to keep is greater than the context length."],
    [400, "The model is loaded with context length of only 4096 tokens."],
  ])("%i %j is an overflow", async (status, error) => {
    const { failure, requests } = await connect(() => refusal(status, error));
    expect(await failure()).toMatchObject({ code: "context_overflow" });
    expect(requests).toHaveLength(1);
  });

  test.each(APIS)("an empty response on %s is asked for once more, and then fails", async (api) => {
    const { failure, requests } = await connect(() => " \n", { api });
    expect((await failure()).message).toMatch(/was empty.*contextWindow/);
    expect(requests).toHaveLength(2);
  });

  test("a service's words become one short line with no control characters", async () => {
    const { failure } = await connect([refusal(400, `\x1b[2Jone\n::error::two\u202e${"x".repeat(9000)}`)]);
    expect((await failure()).message).toMatch(/^[ -~…]{1,700}$/);
  });

  test("a service that is down is named", async () => {
    const { failure, server } = await connect([], { maxRetries: 0 });
    await once(server.close(), "close");
    expect((await failure()).message).toMatch(/ECONNREFUSED.*service is up/);
  });
});

describe("retries", () => {
  test.each([408, 409, 429, 500, 502, 503, 529])("%i is retried up to the limit", async (status) => {
    const { failure, retries } = await connect(() => refusal(status, "Busy"));
    expect((await failure()).message).toContain(`after 5 attempts: HTTP ${status}: Busy`);
    expect(retries().map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4]);
  });

  test.each([
    ["an early end", { events: [half] }, "ended early"],
    ["a reset", { events: [half], after: "reset" }, "connection failed"],
    ["a reset before any reply", { raw: (response) => response.destroy() }, "connection failed"],
    ["a torn event", wire('data: {"choices":[{"del'), "not JSON"],
    ["an error in the stream", { events: [half, { error: { code: 502, message: "Gone" } }] }, "Gone"],
    ["the finish reason error", deltas([{ content: "Half" }], "error"), "ended early"],
  ])("after %s, only the new response counts", async (_, broken, words) => {
    const { ask, events } = await connect([broken, "Whole."]);
    expect((await ask()).text).toBe("Whole.");
    expect(events.slice(-2)).toMatchObject([
      { type: "retry", reason: expect.stringContaining(words) },
      { text: "Whole." },
    ]);
  });

  /** Gives up as soon as a wait of more than no time begins, so that none is sat out. */
  async function firstWait(script) {
    const stop = new AbortController();
    const { failure } = await connect(script, { maxRetries: 20 });
    const error = await failure({
      signal: stop.signal,
      emit: ({ delayMs }) => delayMs && stop.abort(delayMs),
    });
    expect(error.code).toBe("cancelled");
    return stop.signal.reason;
  }

  test.each([
    [{ "retry-after": "90" }, {}, 90_000],
    [{ "retry-after": "2", "retry-after-ms": "1500" }, {}, 1500],
    [{}, { details: [{ retryDelay: "33.5s" }] }, 33_500],
  ])("the wait follows %j %j, and an abort ends it", async (headers, error, delayMs) => {
    expect(await firstWait([refusal(429, error, headers)])).toBe(delayMs);
  });

  test("the wait follows a date", async () => {
    const date = new Date(Date.now() + 100_000).toUTCString();
    const delayMs = await firstWait([refusal(503, "Busy", { "retry-after": date })]);
    expect(delayMs).toBeGreaterThan(60_000);
    expect(delayMs).toBeLessThanOrEqual(100_000);
  });

  test.each([
    [0, 500],
    [3, 4000],
    [12, 30_000],
  ])("with no usable hint, the wait after %i retries is up to %i ms", async (count, most) => {
    const earlier = Array(count).fill(refusal(500, "Busy"));
    const delayMs = await firstWait([...earlier, refusal(500, "Busy", { "retry-after": "soon" })]);
    expect(delayMs).toBeGreaterThanOrEqual(most / 2);
    expect(delayMs).toBeLessThanOrEqual(most);
  });
});

describe.each([
  ["node:http", {}],
  ["fetch", { fetch }],
])("over %s", (_, transport) => {
  const STALLS = [
    ["before the headers", { raw() {} }],
    ["in the body", { events: [half], after: "hang" }],
  ];

  test.each(STALLS)("silence %s is a failure that is retried", async (_, stall) => {
    const { failure, retries } = await connect(() => stall, {
      ...transport,
      idleTimeoutMs: 50,
      maxRetries: 1,
    });
    expect((await failure()).message).toMatch(/nothing came for 0.05 s.*idleTimeoutMs/);
    expect(retries()).toHaveLength(1);
  });

  test.each([false, true])(
    "an abort cancels the request and closes its connection (streaming: %s)",
    async (streaming) => {
      const stop = new AbortController();
      let closed: Promise<unknown> | undefined;
      const raw = (response) => {
        closed = once(response, "close");
        if (!streaming) return stop.abort();
        response.writeHead(200, wire("").headers).write(`data: ${JSON.stringify(half)}\n\n`);
      };
      const { failure, requests } = await connect([{ raw }], transport);
      expect(await failure({ signal: stop.signal, emit: () => stop.abort() })).toMatchObject({
        code: "cancelled",
      });
      await closed;
      expect(requests).toHaveLength(1);
    },
  );

  test("a body that stays open after its last event is not waited for", async () => {
    const { ask } = await connect([{ ...deltas([{ content: "Hi." }]), after: "hang" }], transport);
    expect((await ask()).text).toBe("Hi.");
  });

  test("a request leaves no listener on its signal", async () => {
    const { signal } = new AbortController();
    const { ask } = await connect([refusal(500, "Busy"), "Hi."], transport);
    await ask({ signal });
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

test.each(["fetch", "apiKey"])(
  "an abort does not wait for a %s function that never answers",
  async (option) => {
    const stop = new AbortController();
    const { failure } = await connect([], { [option]: () => new Promise(() => stop.abort()) });
    expect(await failure({ signal: stop.signal })).toMatchObject({ code: "cancelled" });
  },
);

test("a reply that never ends is given up", async () => {
  const comment = Buffer.from(`:${" ".repeat(2 ** 20)}\n`);
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(comment) });
  const { failure } = await connect([], { fetch: async () => new Response(endless, wire("")) });
  expect((await failure()).message).toContain("over 256 MiB");
});

test("nothing is sent when the signal has already aborted", async () => {
  const { failure, requests } = await connect(["Hi."]);
  expect(await failure({ signal: AbortSignal.abort() })).toMatchObject({ code: "cancelled" });
  expect(requests).toEqual([]);
});
