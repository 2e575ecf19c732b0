// How a tool call is shown to policies and to people.
import type { SubagentRef } from "./results.js";

/** A `setting` is the same for most commands, such as their folder. A `subagent` field says who is calling. */
export const FIELD_KINDS = ["command", "setting", "path", "diff", "subagent"] as const;

/** What to show a person about a call, in order. */
export type Fields = readonly {
  /** Is for people to read. Code goes by `kind`. */
  label: string;
  value: string;
  /** Is absent from plain text, such as the arguments of your own tools. */
  kind?: (typeof FIELD_KINDS)[number];
  /** A word that can stand for the value, for a person who has seen it before. */
  brief?: string;
}[];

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
  /** True for a command that would run in the sandbox. */
  sandboxed: boolean;
  /** True for a sandboxed command that may change the repository: its commits, branches, index and stash. */
  writesGit?: boolean;
  subagent?: SubagentRef;
  /** Aborts when the question no longer needs an answer. */
  signal: AbortSignal;
}

/** A deferred call, as plain JSON. Its `input` is what the model sent, before any default or transform. */
export interface PendingCall extends Omit<CallRequest, "signal"> {
  /** Unique in the session, subagents included. */
  id: string;
}
