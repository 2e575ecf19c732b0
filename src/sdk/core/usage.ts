export interface Usage {
  inputTokens: number;
  /** The part of `inputTokens` that the service read from its cache. */
  cachedTokens: number;
  outputTokens: number;
}

export const NO_USAGE: Usage = Object.freeze({ inputTokens: 0, cachedTokens: 0, outputTokens: 0 });

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
}
