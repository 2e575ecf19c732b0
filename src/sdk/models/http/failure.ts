import type { IncomingHttpHeaders } from "node:http";
import { isObject, parseJson } from "../../../util/json.js";
import type { ErrorCode } from "../../core/codes.js";

interface Handling {
  /** The error's code is `model_error` unless this gives another. */
  code?: ErrorCode;
  /** Without this, the failure is final. "always" still ends at `maxRetries`. */
  retry?: "once" | "always";
  advice: string;
}

const HANDLING = {
  connection: { retry: "always", advice: "Check that the service is up and that the base URL is right." },
  silence: { retry: "always", advice: "If the model is just slow, raise idleTimeoutMs." },
  stall: { retry: "once", advice: "If the model is just slow, raise idleTimeoutMs." },
  busy: { retry: "always", advice: "Try again later." },
  rateLimit: { retry: "always", advice: "Try again later, or run fewer subagents at once." },
  badCall: { retry: "always", advice: "Use a model that is better at calling tools." },
  joinedCalls: { retry: "once", advice: "Turn streaming off with body: { stream: false }." },
  staleReasoning: { retry: "once", advice: "Start a new session." },
  empty: { retry: "once", advice: "The prompt may not fit: check that contextWindow matches the server's." },
  overflow: {
    code: "context_overflow",
    advice: "Send less, or set contextWindow to the model's real window.",
  },
  tooLarge: { code: "context_overflow", advice: "Send less." },
  auth: { code: "model_auth", advice: "Check the API key (MINO_API_KEY or apiKey) and what it may use." },
  providerAuth: { code: "model_auth", advice: "Check the credentials that the AI SDK's provider was given." },
  quota: { advice: "Check the account's quota and billing." },
  address: { advice: "Check the base URL (most end in /v1), the model's name and the choice of API." },
  tls: { advice: "Check the URL's scheme. For a private certificate authority, set NODE_EXTRA_CA_CERTS." },
  proxy: { advice: "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or list the host in NO_PROXY." },
  refused: { advice: "Check that the model supports tools and all else that the request holds." },
  endless: { advice: "Set maxOutputTokens, and check the base URL." },
  declined: { retry: "once", advice: "Reword the request, or use another model." },
  filtered: { advice: "Reword the request, or use another model." },
} satisfies Record<string, Handling>;

export type FailureKind = keyof typeof HANDLING;

/** Says why one attempt failed. The message may quote the service, so it is redacted before anyone sees it. */
export class AttemptError extends Error {
  readonly handling: Handling;

  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The service asked for a wait of this length. */
    readonly waitMs?: number,
  ) {
    super(message);
    this.handling = HANDLING[kind];
  }
}

const OVERFLOW_MARKERS = [
  "context_length_exceeded", // OpenAI
  "exceeds the context window", // OpenAI
  "maximum context length", // OpenRouter, vLLM, DeepSeek
  "prompt is too long", // Anthropic
  "input token count", // Gemini
  "reduce the length", // Groq
  "available context size", // llama.cpp
  "greater than the context length", // LM Studio
  "context length of only", // LM Studio
  "prompt too long", // Ollama, z.ai
  "prompt exceeds max length", // z.ai
  "input is too long", // Bedrock
  "maximum prompt length", // xAI
  "maximum allowed input length", // OpenRouter
  "longer than the model's context length", // Together
  "prompt token count of", // Copilot
  "context window exceeds limit", // MiniMax
  "exceeded model token limit", // Kimi
  "configured context size", // DS4
  "range of input length", // Qwen
  "context window exceeded", // LiteLLM
  "exceed context limit", // Anthropic
];

/** These are tried before the status, since services disagree on which status goes with which error. */
const MARKERS: [FailureKind, RegExp][] = [
  ["badCall", /tool_use_failed|Failed to parse input/],
  ["staleReasoning", /invalid_encrypted_content|Items are not persisted|provided without its required/],
  ["staleReasoning", /bound to a different conversation|Invalid `\w+` in `(redacted_)?thinking` block/],
  ["staleReasoning", /blocks in the latest assistant message cannot be modified/],
  ["quota", /insufficient_quota|billing_error|spend_limit_|API usage limits|credit balance is too low/],
  // A rate limit on tokens is often worded like an overflow, so it is looked for first.
  ["rateLimit", /\brate[ _]limit|too many requests|throttling/i],
  ["overflow", new RegExp(OVERFLOW_MARKERS.join("|"), "i")],
  ["auth", /invalid_api_key|valid API key|API key not valid|authentication_error/],
];

function kindOfStatus(status: number): FailureKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "quota";
  if (status === 407) return "proxy";
  if (status === 413) return "tooLarge";
  if (status === 429) return "rateLimit";
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return "busy";
  return status < 400 || status === 404 || status === 405 || status === 501 ? "address" : "refused";
}

/** Finds the error in any of the wrappings that services put around it. */
function readError(text: string): { words: string; labels: string; status?: number } {
  const [body] = [parseJson(text)].flat();
  if (!isObject(body)) return { words: text, labels: "" };
  const error = isObject(body.error) ? body.error : body;
  const message = [error.message, error.error, error.detail].find((value) => typeof value === "string");
  // OpenRouter's own message says only that its provider failed.
  const upstream = isObject(error.metadata) ? error.metadata.raw : undefined;
  const status = Number(error.code);
  return {
    words: [message ?? text, upstream].filter((part) => typeof part === "string").join(" "),
    labels: `${error.code} ${error.type} ${isObject(error.details) && error.details.error_code}`,
    status: status >= 400 && status < 600 ? status : undefined,
  };
}

function kindOf(message: string, status: number): FailureKind {
  const kind = MARKERS.find(([, marker]) => marker.test(message))?.[0];
  return !kind || (kind === "overflow" && status === 429) ? kindOfStatus(status) : kind;
}

const UNIT_MS: Record<string, number> = {
  ms: 1,
  mil: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
};

/** Reads a wait such as "try again in 7m12s" or "retry after 20 seconds". Returns NaN if there is none. */
function waitInWords(text: string): number {
  const [, duration] = /(?:try again in|retry (?:in|after)) (\d.{0,30})/i.exec(text) ?? [];
  const parts = [...(duration ?? "").matchAll(/([\d.]+) ?(ms|mil|min|sec|[hms])/gy)];
  const waits = parts.map(([, amount, unit = ""]) => Number(amount) * Number(UNIT_MS[unit]));
  return waits.length > 0 ? Math.round(waits.reduce((sum, wait) => sum + wait)) : Number.NaN;
}

function requestedWaitMs(text: string, headers: IncomingHttpHeaders = {}): number | undefined {
  const after = String(headers["retry-after"]);
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Math.max(0, Date.parse(after) - Date.now()),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(text)?.[1]) * 1000,
    waitInWords(text),
  ];
  return waits.find((wait) => wait >= 0);
}

/** Classifies an HTTP response that holds no answer of a model, whatever its status. */
export function replyFailure(status: number, headers: IncomingHttpHeaders, text: string): AttemptError {
  const { words, labels, status: inner = status } = readError(text);
  const kind = kindOf(`${labels} ${words}`, status === 200 ? inner : status);
  const said = headers.location ? `redirected to ${headers.location}` : words.trim() || "no body";
  return new AttemptError(kind, `HTTP ${status}: ${said}`, requestedWaitMs(text, headers));
}

/** Classifies an error that arrives as an event, after the status 200. */
export function streamFailure(text: string): AttemptError {
  const { words, labels, status = /invalid|policy/.test(labels) ? 400 : 500 } = readError(text);
  const kind = kindOf(`${labels} ${words}`, status);
  return new AttemptError(kind, `HTTP 200, then an error: ${words}`, requestedWaitMs(text));
}

export function networkFailure(thrown: unknown): AttemptError {
  // fetch keeps the reason in `cause`, and a failure on several addresses has only a code.
  const error = isObject(thrown) && isObject(thrown.cause) ? thrown.cause : thrown;
  const { code = "", message = "" } = isObject(error) ? error : { message: error };
  const kind = /CERT|SIGNATURE|EPROTO/.test(`${code}`) ? "tls" : "connection";
  return new AttemptError(kind, `the connection failed: ${message || code}`);
}
