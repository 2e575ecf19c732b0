// Chooses the model, its URL and its key. Flags override the environment, which overrides config.json.

import { type Model, openaiModel, type Price } from "mino-sdk";
import { APIS, modelsByRole, parseHeader } from "../util/model-settings.js";
import { isServiceUrl } from "../util/url.js";
import type { Config } from "./config.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";

export const OPENAI_URL = "https://api.openai.com/v1";
const ANTHROPIC_URL = "https://api.anthropic.com";

const env = (name: string) => process.env[name]?.trim() || undefined;

export function sameUrl(a: string, b: string | undefined): boolean {
  const normal = (url: string) => (URL.canParse(url) ? new URL(url).href : url).replace(/(\/v1)?\/?$/, "");
  return b !== undefined && normal(a) === normal(b);
}

interface ServiceChoice {
  model?: string;
  /** Is absent when nothing names a URL, which means OpenAI's. */
  url?: string;
  key?: string;
  /** Is absent when the URL or MINO_API decides. */
  api?: Config["api"];
  /** Whether the URL is the one for which config.json holds a key and headers. */
  isSaved: boolean;
}

export function chooseService(flags: Flags, config: Config): ServiceChoice {
  const model = flags.model || (env("MINO_MODEL") ?? config.model);
  const api = flags.api ?? (env("MINO_API") ? undefined : config.api);
  const given = flags.baseUrl || env("MINO_BASE_URL");
  const isFree = !(
    given ??
    env("OPENAI_BASE_URL") ??
    config.base_url ??
    env("MINO_API_KEY") ??
    config.api_key
  );
  const namedApi = api ?? env("MINO_API")?.toLowerCase();
  if (namedApi && !APIS.some((name) => name === namedApi))
    throw usageError(`MINO_API: Expected one of ${APIS.join(", ")}.`);
  const isAnthropic = namedApi
    ? namedApi === "anthropic"
    : isFree && /^claude-/i.test(model ?? "") && Boolean(env("ANTHROPIC_API_KEY"));
  const url =
    given ??
    (isAnthropic
      ? (env("ANTHROPIC_BASE_URL") ?? config.base_url ?? ANTHROPIC_URL)
      : (env("OPENAI_BASE_URL") ?? config.base_url));

  // A key goes only to the service that it was given for.
  const isAt = (other: string | undefined) => sameUrl(url ?? OPENAI_URL, other);
  const keyOf = (vendor: string, own: string) =>
    isAt(own) || isAt(env(`${vendor}_BASE_URL`)) ? env(`${vendor}_API_KEY`) : undefined;
  const isSaved = isAt(config.base_url ?? (config.api === "anthropic" ? ANTHROPIC_URL : OPENAI_URL));
  const vendorKeys = [keyOf("OPENAI", OPENAI_URL), keyOf("ANTHROPIC", ANTHROPIC_URL)];
  const vendorKey = (isAnthropic ? vendorKeys.reverse() : vendorKeys).find(Boolean);
  const key = env("MINO_API_KEY") ?? vendorKey ?? (isSaved ? config.api_key : undefined);
  return { model, url, key, api: isAnthropic ? "anthropic" : api, isSaved };
}

/** Returns the model, and those of the roles that have their own. */
export function connect(flags: Flags, config: Config) {
  const name = chooseService(flags, config).model;
  if (!name) throw usageError("No model is set. Run mino to set one up, or pass --model, or set MINO_MODEL.");
  // The saved window and price describe one model, and a price for another would be wrong in silence.
  const price = (config.model ?? name) === name ? config.price : undefined;
  const model = namedModel(name, flags, config, { contextWindow: config.context_window || undefined, price });
  // The flags come first, since the first glob that fits wins, and last, to replace a saved entry.
  const names = { ...flags.agentModel, ...config.agent_models, ...flags.agentModel };
  return { model, agentModels: modelsByRole(names, model, (other) => namedModel(other, flags, config)) };
}

function namedModel(
  model: string,
  flags: Flags,
  config: Config,
  facts: { contextWindow?: number; price?: Price } = {},
): Model {
  const { url, key, api, isSaved } = chooseService({ ...flags, model }, config);
  if (url && !isServiceUrl(url)) {
    const variables = ["MINO_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"];
    const source = flags.baseUrl ? "--base-url" : (variables.find((name) => env(name) === url) ?? "base_url");
    throw usageError(`${source} needs a whole URL with no password in it, such as http://localhost:11434/v1`);
  }
  const typedHeaders = (flags.header ?? []).map((text) => {
    const header = parseHeader(text);
    if (!header) throw usageError('--header takes "Name: value".');
    return header;
  });
  return openaiModel({
    ...facts,
    model,
    baseURL: url,
    apiKey: key,
    api,
    effort: flags.effort ?? config.effort,
    maxOutputTokens: (flags.maxOutputTokens ?? config.max_output_tokens) || undefined,
    headers: { ...(isSaved && config.headers), ...Object.fromEntries(typedHeaders) },
    body: { ...config.body, ...flags.body },
  });
}
