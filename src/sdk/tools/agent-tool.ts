import type { Fields } from "../core/calls.js";
import { ToolFailure } from "../core/errors.js";
import type { SubagentRef } from "../core/results.js";
import type { Effect } from "../permissions/decide.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Workspace } from "../workspace/workspace.js";
import type { ImageResult } from "./images.js";
import { type AnySchema, jsonSchemaOf } from "./schema.js";

/** The loop sees every tool in this form, whether built in, custom or from an MCP server. */
export interface AgentTool<Input = unknown> {
  name: string;
  description: string;
  /** The JSON Schema that the model sees. */
  parameters: Record<string, unknown>;
  /** Parses the arguments, after `parseArguments` has tidied them. */
  input: AnySchema<Input>;
  /** Read-only calls that follow one another in a reply run at the same time. */
  readOnly?: boolean;
  /** The tool that takes this one's place on a bench, where less is possible. */
  onBench?(): AgentTool<Input>;
  /** Works out what the call would do, and changes nothing. Throws a `ToolFailure` to refuse it. */
  inspect(input: Input, context: CallContext): Action | Promise<Action>;
}

export interface CallContext {
  workspace: Workspace;
  sandbox: Sandbox;
  sessionId: string;
  callId: string;
  /** The loop awaits `run`, so it must end promptly once this aborts. */
  signal: AbortSignal;
  subagent?: SubagentRef;
  /** The version of each file that this agent last read or wrote, by its path in the project. */
  knownFiles?: ReadonlyMap<string, string>;
  /** Records which version of a file the model has seen. It is logged with the result, and joins `knownFiles`. */
  noteFile?(file: { path: string; version: string }): void;
  /**
   * Throws a `denied` failure if the guard would refuse this call on that one file. Where the call shows the
   * file's text, the guard must also allow a `read_file` of it.
   */
  guardFile?(path: string, shown: "name" | "text"): Promise<void>;
}

export type ToolOutput = string | ImageResult;

/** An action is one call that has been inspected, and now needs a decision. */
export interface Action {
  effect: Effect;
  /** By default there is one field for each argument. */
  fields?: Fields;
  warning?: string;
  path?: string;
  sandboxed?: boolean;
  writesGit?: boolean;
  /** Changes whenever the file at `path` does. */
  fileVersion?: string;
  /** The ids of the subagents that `run` waits for. Such a call can go on from their logs. */
  subagents?: string[];
  /** Resolves to a `completed` result. A `ToolFailure` gives its own status, any other throw `failed`. */
  run(onOutput?: (text: string) => void): ToolOutput | Promise<ToolOutput>;
}

/** Derives `parameters` from `input`. */
export function defineTool<Input>(definition: Omit<AgentTool<Input>, "parameters">): AgentTool<Input> {
  return { ...definition, parameters: jsonSchemaOf(definition.input) };
}

/** Refuses a call that the model can correct and send again. */
export const invalidArguments = (message: string) => new ToolFailure("invalid_arguments", message);
