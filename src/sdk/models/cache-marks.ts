import type { Message } from "../core/messages.js";

/**
 * Returns the index of the last message that other conversations may share, or a negative number.
 * A conversation opens with user messages, of which only the last, its task, is its own.
 */
export function lastSharedIndex(messages: readonly Message[]): number {
  const firstResponse = messages.findIndex(({ role }) => role !== "user");
  return (firstResponse < 0 ? messages.length : firstResponse) - 2;
}
