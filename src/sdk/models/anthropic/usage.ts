import { isObject } from "../../../util/json.js";
import { oneWord } from "../http/stop-reasons.js";

/** Anthropic's count of input leaves out what its cache read and wrote. */
export function usageOf(tokens: Partial<Record<string, number>>) {
  const { input_tokens, output_tokens: outputTokens } = tokens;
  const cachedTokens = tokens.cache_read_input_tokens ?? 0;
  const written = tokens.cache_creation_input_tokens ?? 0;
  const inputTokens = input_tokens === undefined ? undefined : input_tokens + cachedTokens + written;
  return { inputTokens, cachedTokens, ...(written > 0 && { cacheWriteTokens: written }), outputTokens };
}

/** After a fallback, the service lists what each model used, and its own counts cover only the last. */
export function fallbackAttempts({ iterations }: { iterations?: unknown }) {
  const all = Array.isArray(iterations) ? iterations.filter(isObject) : [];
  if (!all.some(({ type }) => type === "fallback_message")) return [];
  return all.map((each) => ({
    model: modelName(each.model),
    usage: usageOf(each as Record<string, number>),
  }));
}

/** The name is shown to the user. */
export const modelName = (name: unknown) => (typeof name === "string" ? oneWord(name) : undefined);
