import type { ErrorCode } from "./codes.js";
import type { ToolStatus } from "./messages.js";
import type { RunResult } from "./results.js";

export class MinoError extends Error {
  override readonly name: string = "MinoError";
  readonly code: ErrorCode;
  /** What an unfinished turn had done. */
  declare readonly partial?: Omit<RunResult, "output">;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** Ends one tool call with this status. The model reads the message, and the turn goes on. */
export class ToolFailure extends Error {
  constructor(
    readonly status: ToolStatus,
    message: string,
  ) {
    super(message);
  }
}

/** A refusal that no mode and no approval lifts. */
export function blocked(reason: string): ToolFailure {
  return new ToolFailure("denied", `Blocked by policy: ${reason}`);
}

/** Users' code can throw anything, and this must not throw in turn. */
export function messageOf(error: unknown): string {
  try {
    const { message } = Object(error);
    if (message && typeof message === "string") return message;
    return error instanceof Error || typeof error !== "object" ? String(error) : JSON.stringify(error);
  } catch {
    return "An error without a message";
  }
}

/** Whether a system error, or a `MinoError`, has one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
