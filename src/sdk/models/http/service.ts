import type * as z from "zod";
import {
  ANTHROPIC_URL,
  chooseService,
  URL_VARIABLES,
  variable,
  whyWrongKey,
  withoutVersion,
} from "../../../providers/choose-service.js";
import { abortable } from "../../../util/abort.js";
import { rememberSecrets, withoutScheme } from "../../../util/secrets.js";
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
  /** The service has refused a mark for its cache. */
  refusesCacheMarks?: boolean;
}

const WRONG_KEY_ADVICE = "Name the key's own service as the base URL, or give a key of this one.";
const PATHS = { responses: "/responses", chat: "/chat/completions", anthropic: "/messages" };

/** Chooses the service, the API and the key from the options and the environment. `owner` is named in errors. */
export function resolveService(options: Options, owner: string): Service {
  const { model, apiKey, headers } = options;
  const given = { model, api: options.api, url: options.baseURL?.href };
  const chosen = chooseService({ ...given, key: typeof apiKey === "string" ? apiKey : undefined });
  // The options are checked already, so a bad value is a variable's.
  const urlSource = URL_VARIABLES.find((name) => variable(name) === chosen.url);
  const checkedApi = checkOptions(api, chosen.api, `${owner} in MINO_API`);
  const base = checkOptions(baseURL, chosen.url, `${owner} in ${urlSource}`);
  rememberSecrets([["key", chosen.key], ...Object.entries(headers), ...base.searchParams]);
  return withAzureResponses({
    ...options,
    baseURL: base,
    api: checkedApi,
    apiKey: apiKey ?? chosen.key,
    providerId: providerAt(base),
  });
}

/** Azure has the Responses API only outside a deployment's URL, where it takes the deployment's name as the model. */
export function withAzureResponses(service: Service): Service {
  const [, root, deployment] = /^(.*\/openai)\/deployments\/([^/]+)\/?$/.exec(service.baseURL.pathname) ?? [];
  if (service.api !== "responses" || !deployment) return service;
  const baseURL = new URL(service.baseURL);
  baseURL.pathname = `${root}/v1`;
  baseURL.searchParams.delete("api-version");
  return { ...service, baseURL, body: { ...service.body, model: deployment } };
}

export function endpointOf({ baseURL, api }: Service, path = PATHS[api]): URL {
  const url = new URL(baseURL);
  const base = api === "anthropic" ? `${withoutVersion(url.pathname)}/v1` : url.pathname.replace(/\/$/, "");
  url.pathname = base + path;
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
  rememberSecrets([["key", key]]);
  for (const sent of [headers.authorization ?? key, headers["x-api-key"] ?? ""]) {
    const problem = whyWrongKey(withoutScheme(sent), service.baseURL.href);
    if (problem) throw new MinoError("model_auth", `${problem} ${WRONG_KEY_ADVICE}`);
  }
  if ("authorization" in headers) return headers;
  if (key)
    return {
      ...(api === "anthropic" ? { "x-api-key": key } : { authorization: `Bearer ${key}` }),
      ...headers,
    };
  if (isLoopback(service.baseURL) || service.fetch || Object.keys(headers).length > 0) return headers;
  const advice =
    service.baseURL.origin === ANTHROPIC_URL
      ? "Set ANTHROPIC_API_KEY or MINO_API_KEY, or pass apiKey."
      : "Set MINO_API_KEY or pass apiKey. If the service needs no key, any value will do.";
  throw new MinoError("model_auth", `No API key for ${addressOf(service)}. ${advice}`);
}

/** The most tokens that a request asks for, if it names a limit. */
export function outputLimit({ body, maxOutputTokens }: Service): number | undefined {
  const limit = Number(
    body.max_output_tokens ?? body.max_completion_tokens ?? body.max_tokens ?? maxOutputTokens,
  );
  return limit > 0 ? limit : undefined;
}
