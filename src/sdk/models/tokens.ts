import type { Image, Message } from "../core/messages.js";

export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;
const TOKENS_PER_IMAGE = 1000;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function imageTokens({ images = [] }: { images?: readonly Image[] }): number {
  return TOKENS_PER_IMAGE * images.length;
}

export function messageTokens(messages: readonly Message[]): number {
  let tokens = 0;
  for (const message of messages) {
    tokens += TOKENS_PER_MESSAGE + estimateTokens(message.text);
    if (message.role !== "assistant") tokens += imageTokens(message);
    else
      for (const call of message.calls) tokens += estimateTokens(call.name) + estimateTokens(call.arguments);
  }
  return tokens;
}

/** Returns how many tokens a request may hold, which leaves room for the response. */
export function inputBudget(contextWindow: number): number {
  return Math.floor(contextWindow - Math.min(8192, contextWindow / 8));
}
