import type { Message } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";

export const CLAUDE_CACHE_MARK = { cache_control: { type: "ephemeral" } } as const;
export const OPENAI_CACHE_MARK = { prompt_cache_breakpoint: { mode: "explicit" } } as const;

/** Claude caches only what a request marks. From GPT-5.6 on, a prompt is cached at its end and at its marks. */
export function cacheStyleOf({ model, refusesCacheMarks }: { model: string; refusesCacheMarks?: boolean }) {
  if (refusesCacheMarks) return undefined;
  if (/claude/i.test(model)) return "claude";
  return /\bgpt-(5\.[6-9]|[6-9])/i.test(model) ? "openai" : undefined;
}

/**
 * Finds where to mark a request for the service's cache. `lastShared` is the index of the last message that other
 * conversations may share, or negative. A mark can only end a block, so a shared start becomes a message of its own.
 * `marked` adds the end of this request and that of the one before, since Claude looks only 20 blocks back from a mark.
 */
export function splitForCache({ messages: given, sharedPrefix }: ModelRequest) {
  const messages: Message[] = [...given];
  const [first] = messages;
  if (sharedPrefix && first?.role === "user" && first.text.startsWith(sharedPrefix)) {
    const own = { ...first, text: first.text.slice(sharedPrefix.length) };
    messages.splice(0, 1, { role: "user", text: sharedPrefix }, own);
  }
  // A conversation opens with user messages, of which only the last, its task, is its own.
  const firstResponse = messages.findIndex(({ role }) => role !== "user");
  const lastShared = (firstResponse < 0 ? messages.length : firstResponse) - 2;
  const previousEnd = messages.findLastIndex(({ role }) => role === "assistant") - 1;
  return { messages, lastShared, marked: [lastShared, previousEnd, messages.length - 1] };
}
