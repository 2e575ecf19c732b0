import { isObject } from "../../../util/json.js";

/** Anthropic's count of input leaves out what its cache read and wrote. */
export function usageOf(tokens: Partial<Record<string, number>>) {
  const { input_tokens, output_tokens: outputTokens } = tokens;
  const [cachedTokens, written] = [
    tokens.cache_read_input_tokens ?? 0,
    tokens.cache_creation_input_tokens ?? 0,
  ];
  const inputTokens = input_tokens === undefined ? undefined : input_tokens + cachedTokens + written;
  return { inputTokens, cachedTokens, ...(written > 0 && { cacheWriteTokens: written }), outputTokens };
}

/** After a fallback, the service lists what each model used, and its own counts cover only the last. */
export function iterationsOf({ iterations }: { iterations?: unknown }) {
  return (Array.isArray(iterations) ? iterations.filter(isObject) : []).map((each) => ({
    isFallback: each.type === "fallback_message",
    model: typeof each.model === "string" ? each.model : undefined,
    usage: usageOf(each as Record<string, number>),
  }));
}

export const fallbackModelOf = (wireUsage: object) =>
  iterationsOf(wireUsage).findLast(({ isFallback }) => isFallback)?.model;
