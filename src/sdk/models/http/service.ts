import type { z } from "zod";
import { abortable } from "../../../util/abort.js";
import { isLoopback } from "../../../util/url.js";
import { checkOptions } from "../../check.js";
import { MinoError } from "../../core/errors.js";
import { providerAt } from "../known-models.js";
import { api, baseURL, headerValue, type modelOptions } from "./options.js";

type Options = z.output<typeof modelOptions>;

/** Holds a model's checked options, with the service, the API and the key chosen. */
export interface Service extends Options {
  baseURL: URL;
  api: NonNullable<Options["api"]>;
  /** Names the host as the table of known models does. */
  providerId?: string;
  /** The service has refused `prompt_cache_breakpoint`. */
  refusesBreakpoints?: boolean;
}

const OPENAI = { origin: "https://api.openai.com", url: "OPENAI_BASE_URL", key: "OPENAI_API_KEY" };
const ANTHROPIC = {
  origin: "https://api.anthropic.com",
  url: "ANTHROPIC_BASE_URL",
  key: "ANTHROPIC_API_KEY",
};
const PATHS = { responses: "/responses", chat: "/chat/completions", anthropic: "/v1/messages" };

/** Chooses the service, the API and the key from the options and the environment. `owner` is named in errors. */
export function resolveService(options: Options, owner: string): Service {
  const variable = <T>(name: string, schema: z.ZodType<T>) =>
    checkOptions(schema.optional(), environmentVariable(name), `${owner} in ${name}`);
  const namedApi = options.api ?? variable("MINO_API", api);
  const namedUrl = options.baseURL ?? variable("MINO_BASE_URL", baseURL);
  const isAnthropic = namedApi ? namedApi === "anthropic" : !namedUrl && impliesAnthropic(options);
  const vendor = isAnthropic ? ANTHROPIC : OPENAI;
  const base = namedUrl ?? variable(vendor.url, baseURL) ?? new URL("/v1", vendor.origin);
  const openaiApi = base.origin === OPENAI.origin ? "responses" : "chat";
  return {
    ...options,
    baseURL: base,
    api: namedApi ?? (isAnthropic || base.origin === ANTHROPIC.origin ? "anthropic" : openaiApi),
    apiKey: options.apiKey ?? environmentVariable("MINO_API_KEY") ?? vendorKey(base, vendor),
    providerId: providerAt(base),
  };
}

/** Any other key or URL was meant for another service, which may offer Claude too. */
function impliesAnthropic({ model, apiKey }: Options): boolean {
  const other = apiKey ?? environmentVariable("MINO_API_KEY") ?? environmentVariable(OPENAI.url);
  return /^claude-/i.test(model) && other === undefined && environmentVariable(ANTHROPIC.key) !== undefined;
}

/** A vendor's key goes only to that vendor, or to the URL in that vendor's own variable. */
function vendorKey(base: URL, preferred: typeof OPENAI): string | undefined {
  const isAt = ({ origin, url }: typeof OPENAI) => {
    const named = URL.parse(environmentVariable(url) ?? "");
    return base.origin === origin || withoutVersion(base.href) === withoutVersion(named?.href ?? "");
  };
  const vendor = [preferred, OPENAI, ANTHROPIC].find(isAt);
  return vendor && environmentVariable(vendor.key);
}

function environmentVariable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function withoutVersion(text: string): string {
  return text.replace(/(\/v1)?\/?$/, "");
}

export function endpointOf({ baseURL, api }: Service): URL {
  const url = new URL(baseURL);
  const base = api === "anthropic" ? withoutVersion(url.pathname) : url.pathname.replace(/\/$/, "");
  url.pathname = base + PATHS[api];
  return url;
}

/** Returns the endpoint for use in errors, without its query, which may hold a key. */
export function addressOf(service: Service): string {
  const { origin, pathname } = endpointOf(service);
  return origin + pathname;
}

/** Returns the key's header and the user's headers. A key function is asked anew for each request. */
export async function credentials(service: Service, signal: AbortSignal): Promise<Record<string, string>> {
  const { apiKey = "", headers, api } = service;
  const key = headerValue.safeParse(
    typeof apiKey === "function" ? await abortable(apiKey(), signal) : apiKey,
  ).data;
  if (key === undefined) {
    throw new MinoError("model_auth", "The API key is not one line of ASCII. Copy it again.");
  }
  if ("authorization" in headers) return headers;
  if (key)
    return {
      ...(api === "anthropic" ? { "x-api-key": key } : { authorization: `Bearer ${key}` }),
      ...headers,
    };
  if (isLoopback(service.baseURL) || service.fetch || Object.keys(headers).length > 0) return headers;
  const advice =
    service.baseURL.origin === ANTHROPIC.origin
      ? "Set ANTHROPIC_API_KEY or MINO_API_KEY, or pass apiKey."
      : "Set MINO_API_KEY or pass apiKey. If the service needs no key, any value will do.";
  throw new MinoError("model_auth", `No API key for ${addressOf(service)}. ${advice}`);
}
