import type { Message } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";

/**
 * Returns the index of the last message that other conversations may share, or a negative number.
 * A conversation opens with user messages, of which only the last, its task, is its own.
 */
export function lastSharedIndex(messages: readonly Message[]): number {
  const firstResponse = messages.findIndex(({ role }) => role !== "user");
  return (firstResponse < 0 ? messages.length : firstResponse) - 2;
}

/** The messages, with the shared start of the first as a message of its own: a mark can only end a block. */
export function withPrefixApart({ messages, sharedPrefix }: ModelRequest): readonly Message[] {
  const [first, ...later] = messages;
  if (!sharedPrefix || first?.role !== "user" || !first.text.startsWith(sharedPrefix)) return messages;
  return [
    { role: "user", text: sharedPrefix },
    { ...first, text: first.text.slice(sharedPrefix.length) },
    ...later,
  ];
}
