/** Returns a message for any thrown value, and never throws itself. */
export function messageOf(error: unknown): string {
  try {
    const { message } = Object(error);
    if (message && typeof message === "string") return message;
    return error instanceof Error || typeof error !== "object" ? String(error) : JSON.stringify(error);
  } catch {
    return "An error without a message";
  }
}

/** Tells whether a system error, or one of Mino's, has one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** Tells whether this process, or the whole system, has no file descriptor left. */
export const isOutOfDescriptors = (error: unknown): boolean => hasCode(error, "EMFILE", "ENFILE");

export const TOOL_LIMIT = "Tool limit reached.";

/** Whether a turn used up its requests or calls. Other limits have the same code, and other remedies. */
export function isToolLimit(error: unknown): boolean {
  const { code, message } = Object(error);
  return code === "limit_reached" && String(message).startsWith(TOOL_LIMIT);
}
