import * as z from "zod";
import { APIS, EFFORTS } from "../../../providers/settings.js";
import { callable } from "../../check.js";
import type { Price } from "../../core/usage.js";

export interface OpenAIModelOptions {
  model: string;
  /** Default: `MINO_BASE_URL`, then `OPENAI_BASE_URL` or `ANTHROPIC_BASE_URL`, then the vendor's own. */
  baseURL?: string | undefined;
  /** Default: `MINO_API_KEY`, then `OPENAI_API_KEY` or `ANTHROPIC_API_KEY` if the URL is that vendor's. */
  apiKey?: string | (() => Promise<string>) | undefined;
  /** Default: `MINO_API`, then "responses" for OpenAI's URL, "anthropic" for Anthropic's, and else "chat". */
  api?: "responses" | "chat" | "anthropic" | undefined;
  /** Default: that of a known model, and else 128,000. */
  contextWindow?: number | undefined;
  /** Default: that of a known model. */
  price?: Price | undefined;
  /** How much the model reasons. Default: the service decides. */
  effort?: "none" | "low" | "medium" | "high" | "xhigh" | "max" | undefined;
  /** The most tokens in one response, reasoning included. */
  maxOutputTokens?: number | undefined;
  headers?: Record<string, string> | undefined;
  /** Merged into every request, such as `{ temperature: 0.2 }`. */
  body?: Record<string, unknown> | undefined;
  /** Default 4, and for a rate limit as many as fit in five minutes. */
  maxRetries?: number | undefined;
  /** Silence after which a request counts as failed. Keep-alives alone may last three times as long. Default 300,000. */
  idleTimeoutMs?: number | undefined;
  fetch?: typeof fetch | undefined;
}

export type AnthropicModelOptions = Omit<OpenAIModelOptions, "api">;

export const LONGEST_TIMER_MS = 2 ** 31 - 1;
const IDLE_TIMEOUT_MS = 300_000;

export const baseURL = z
  .url({ protocol: /^https?$/, abort: true, error: "Expected a URL such as http://127.0.0.1:8080/v1" })
  .transform((text) => new URL(text))
  .refine((url) => !url.username && !url.password, "Give credentials as apiKey or headers, not in the URL");
export const api = z.string().toLowerCase().pipe(z.enum(APIS));
const headerName = z
  .string()
  .regex(/^[\w-]+$/)
  .toLowerCase();
export const headerValue = z
  .string()
  .trim()
  .regex(/^[ -~]*$/, "Expected one line of ASCII");
const reserved = z.never("Mino fills in this field").optional();
const body = z
  .looseObject({ messages: reserved, input: reserved, tools: reserved })
  // A field that is `undefined` is removed from the request, which these must never be.
  .transform(({ messages, input, tools, ...fields }): Record<string, unknown> => fields);

const rate = z.number("Expected US dollars per million tokens").nonnegative();
export const priceOption = z.strictObject({
  input: rate,
  output: rate,
  cachedInput: rate.optional(),
  cacheWrite: rate.optional(),
});

export const modelOptions = z.strictObject({
  model: z.string().trim().min(1),
  baseURL: baseURL.optional(),
  apiKey: z
    .union([z.string(), callable<() => Promise<string>>()], "Expected a string or a function")
    .optional(),
  api: api.optional(),
  contextWindow: z.int().positive().optional(),
  price: priceOption.optional(),
  effort: z.string().toLowerCase().pipe(z.enum(EFFORTS)).optional(),
  maxOutputTokens: z.int().positive().optional(),
  headers: z.record(headerName, headerValue).default({}),
  body: body.default({}),
  maxRetries: z.int().nonnegative().optional(),
  idleTimeoutMs: z.number().positive().max(LONGEST_TIMER_MS).default(IDLE_TIMEOUT_MS),
  fetch: callable<typeof fetch>().optional(),
});
