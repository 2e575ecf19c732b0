// Chooses the model, its URL and its key. Flags override the environment, which overrides config.json.

import { type Model, openaiModel } from "mino-sdk";
import { isServiceUrl } from "../util/url.js";
import type { Config } from "./config.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";

export const OPENAI_URL = "https://api.openai.com/v1";

const env = (name: string) => process.env[name]?.trim() || undefined;

export function sameUrl(a: string, b: string | undefined): boolean {
  const normal = (url: string) => (URL.canParse(url) ? new URL(url).href : url).replace(/\/$/, "");
  return b !== undefined && normal(a) === normal(b);
}

interface ServiceChoice {
  model?: string;
  /** Is absent when nothing names a URL, which means OpenAI's. */
  url?: string;
  key?: string;
}

export function chooseService(flags: Flags, config: Config): ServiceChoice {
  const named = flags.baseUrl || (env("MINO_BASE_URL") ?? env("OPENAI_BASE_URL") ?? config.base_url);
  const isAnthropic = env("MINO_API")?.toLowerCase() === "anthropic";
  const url = named ?? (isAnthropic ? (env("ANTHROPIC_BASE_URL") ?? "https://api.anthropic.com") : undefined);
  const isAt = (other: string | undefined) => sameUrl(url ?? OPENAI_URL, other);
  // A key goes only to the service that it was given for.
  const openaiKey = isAt(OPENAI_URL) || isAt(env("OPENAI_BASE_URL")) ? env("OPENAI_API_KEY") : undefined;
  const savedKey = isAt(config.base_url ?? OPENAI_URL) ? config.api_key : undefined;
  return {
    model: flags.model || (env("MINO_MODEL") ?? config.model),
    url,
    key: env("MINO_API_KEY") ?? openaiKey ?? savedKey,
  };
}

export function connect(flags: Flags, config: Config): Model {
  const { model, url, key } = chooseService(flags, config);
  if (!model)
    throw usageError("No model is set. Run mino to set one up, or pass --model, or set MINO_MODEL.");
  if (url && !isServiceUrl(url)) {
    const source = flags.baseUrl
      ? "--base-url"
      : (["MINO_BASE_URL", "OPENAI_BASE_URL"].find(env) ?? "base_url");
    throw usageError(`${source} needs a whole URL with no password in it, such as http://localhost:11434/v1`);
  }
  return openaiModel({
    model,
    baseURL: url,
    apiKey: key,
    // The library reads MINO_API itself.
    api: env("MINO_API") ? undefined : config.api,
    contextWindow: config.context_window || undefined,
  });
}
