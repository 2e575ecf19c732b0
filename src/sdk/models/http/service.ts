import { z } from "zod";
import { callable, checkOptions } from "../../check.js";
import { MinoError } from "../../core/errors.js";

export interface OpenAIModelOptions {
  model: string;
  /** Default: `MINO_BASE_URL`, `OPENAI_BASE_URL`, then OpenAI's. */
  baseURL?: string;
  /** Default: `MINO_API_KEY`, then `OPENAI_API_KEY` if the URL is OpenAI's or `OPENAI_BASE_URL`. */
  apiKey?: string | (() => Promise<string>);
  /** Default: `MINO_API`, then "responses" for OpenAI's URL and "chat" for any other. */
  api?: "responses" | "chat";
  /** Default 128,000. */
  contextWindow?: number;
  headers?: Record<string, string>;
  /** Merged into every request, such as `{ reasoning: { effort: "high" } }`. */
  body?: Record<string, unknown>;
  /** Default 4. */
  maxRetries?: number;
  /** Silence after which a request counts as failed. Default 300,000. */
  idleTimeoutMs?: number;
  fetch?: typeof fetch;
}

const OPENAI = "https://api.openai.com";
const PATHS = { responses: "/responses", chat: "/chat/completions" };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const baseURL = z
  .url({ protocol: /^https?$/, abort: true, error: "Expected a URL such as http://127.0.0.1:8080/v1" })
  .transform((text) => new URL(text))
  .refine((url) => !url.username && !url.password, "Give credentials as apiKey or headers, not in the URL");
const api = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["responses", "chat"]));
const headerName = z
  .string()
  .regex(/^[\w-]+$/)
  .toLowerCase();
const headerValue = z
  .string()
  .trim()
  .regex(/^[ -~]*$/, "Expected one line of ASCII");
const reserved = z.never("Mino fills in this field").optional();

const optionsSchema = z.strictObject({
  model: z.string().trim().min(1),
  baseURL: baseURL.optional(),
  apiKey: z
    .union([z.string(), callable<() => Promise<string>>()], "Expected a string or a function")
    .optional(),
  api: api.optional(),
  contextWindow: z.int().positive().default(128_000),
  headers: z.record(headerName, headerValue).default({}),
  body: z.looseObject({ messages: reserved, input: reserved, tools: reserved }).default({}),
  maxRetries: z.int().nonnegative().default(4),
  idleTimeoutMs: z.number().positive().max(LONGEST_TIMER_MS).default(300_000),
  fetch: callable<typeof fetch>().optional(),
});

/** Holds the checked options, with their defaults filled in. `url` is the endpoint itself. */
export type Service = ReturnType<typeof resolveService>;

export function resolveService(options: OpenAIModelOptions) {
  const { baseURL: given, ...checked } = checkOptions(optionsSchema, options, "openaiModel");
  const base =
    given ??
    checkedVariable("MINO_BASE_URL", baseURL) ??
    checkedVariable("OPENAI_BASE_URL", baseURL) ??
    new URL("/v1", OPENAI);
  const chosen =
    checked.api ?? checkedVariable("MINO_API", api) ?? (base.origin === OPENAI ? "responses" : "chat");
  const url = new URL(base);
  url.pathname = withoutSlash(base.pathname) + PATHS[chosen];
  return { ...checked, url, api: chosen, apiKey: checked.apiKey ?? keyFromEnvironment(base) };
}

function environmentVariable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function checkedVariable<T>(name: string, schema: z.ZodType<T>): T | undefined {
  return checkOptions(schema.optional(), environmentVariable(name), `openaiModel in ${name}`);
}

function withoutSlash(text: string): string {
  return text.replace(/\/$/, "");
}

function keyFromEnvironment(base: URL): string | undefined {
  const home = URL.parse(environmentVariable("OPENAI_BASE_URL") ?? "");
  const isOpenAI = base.origin === OPENAI || withoutSlash(base.href) === withoutSlash(home?.href ?? "");
  return (
    environmentVariable("MINO_API_KEY") ?? (isOpenAI ? environmentVariable("OPENAI_API_KEY") : undefined)
  );
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Returns the endpoint for use in errors, without its query, which may hold a key. */
export function addressOf({ url }: Service): string {
  return url.origin + url.pathname;
}

/** Returns the key's header and the user's headers. A key function is asked anew for each request. */
export async function credentials(service: Service): Promise<Record<string, string>> {
  const { apiKey = "", headers } = service;
  const key = headerValue.safeParse(typeof apiKey === "function" ? await apiKey() : apiKey).data;
  if (key === undefined) {
    throw new MinoError("model_auth", "The API key is not one line of ASCII. Copy it again.");
  }
  if (key) return { authorization: `Bearer ${key}`, ...headers };
  if (isLoopback(service.url) || service.fetch || Object.keys(headers).length > 0) return headers;
  const advice = "Set MINO_API_KEY or pass apiKey. If the service needs no key, any value will do.";
  throw new MinoError("model_auth", `No API key for ${addressOf(service)}. ${advice}`);
}
