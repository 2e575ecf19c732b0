// Finds the models that an editor offers in its menu.
import * as z from "zod";
import { whyWrongKey, withoutVersion } from "../../providers/choose-service.js";
import { boundedFetch } from "../../util/http.js";
import type { Flags } from "../flags.js";
import { type Config, readConfig } from "../settings/config.js";
import { MIB } from "../settings/files.js";
import { optionsFor, serviceOf } from "../settings/service.js";

/** A session opens only once the list has come, or this time has passed. */
const PATIENCE_MS = 3000;

/** Services list these along with the models that can chat, and do not say which is which. */
const CANNOT_CHAT = /embed|rerank|moderation|whisper|tts|transcribe|audio|realtime|dall-e|image|sora/i;

const modelList = z.object({ data: z.array(z.object({ id: z.string().min(1) })) });

/** Returns the models of the settings, and then those of the service. Some services have no list. */
export async function modelNames(flags: Flags): Promise<string[]> {
  const config = await readConfig();
  const { model } = serviceOf(flags, config);
  const listed = model ? await listedModels(model, flags, config).catch(() => []) : [];
  const ofRoles = Object.values({ ...config.agent_models, ...flags.agentModel });
  return [...new Set([model, config.model, ...ofRoles, ...listed].flatMap((name) => name || []))];
}

async function listedModels(model: string, flags: Flags, config: Config): Promise<string[]> {
  const { baseURL, api, apiKey = "", headers } = optionsFor(model, flags, config);
  if (whyWrongKey(apiKey, baseURL)) return [];
  const url = new URL(baseURL);
  const isAnthropic = api === "anthropic";
  url.pathname = `${isAnthropic ? `${withoutVersion(url.pathname)}/v1` : url.pathname.replace(/\/$/, "")}/models`;
  const access: Record<string, string> = isAnthropic
    ? { "x-api-key": apiKey, "anthropic-version": "2023-06-01" }
    : { authorization: `Bearer ${apiKey}` };
  const response = await boundedFetch(
    url,
    { headers: { ...(apiKey && access), ...headers }, signal: AbortSignal.timeout(PATIENCE_MS) },
    { maxBytes: 8 * MIB, tooLarge: () => new Error("The list of models is too long.") },
  );
  const names = modelList.parse(await response.json()).data.map(({ id }) => id);
  return names.filter((name) => !CANNOT_CHAT.test(name)).sort();
}
