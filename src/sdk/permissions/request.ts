import type { Fields } from "../core/events.js";
import type { SubagentRef } from "../core/results.js";

export interface CallRequest {
  /** The session or subagent that makes the call. */
  sessionId: string;
  callId: string;
  tool: string;
  /** The input is validated and frozen, and is exactly what will run. */
  input: Readonly<Record<string, unknown>>;
  /** What to show a person, in order. */
  fields: Fields;
  /** One sentence on what a yes covers. */
  warning?: string;
  /** A file tool gives the normalised path, relative to the project. */
  path?: string;
  sandboxed: boolean;
  subagent?: SubagentRef;
  /** Aborts when the question no longer needs an answer. */
  signal: AbortSignal;
}

/** `undefined` passes the question to the next policy. `reason` reaches the model. */
export type Answer = boolean | { approved: boolean; reason?: string } | undefined;

export type Policy = (request: CallRequest) => Answer | Promise<Answer>;

// biome-ignore lint/suspicious/noConfusingVoidType: a guard that only watches returns nothing
export type Guard = (request: CallRequest) => string | void | Promise<string | void>;
