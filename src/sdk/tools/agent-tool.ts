import { z } from "zod";
import { isObject } from "../../util/json.js";
import type { Fields } from "../core/events.js";
import type { SubagentRef } from "../core/results.js";
import type { Effect } from "../permissions/decide.js";
import type { Workspace } from "../workspace/workspace.js";
import type { ImageResult } from "./images.js";

/** The loop sees every tool in this form, whether built in, custom or from an MCP server. */
export interface AgentTool<Input = unknown> {
  name: string;
  description: string;
  /** The JSON Schema that the model sees. */
  parameters: Record<string, unknown>;
  /** Parses the arguments, once unknown keys are refused and optional nulls dropped by `parameters`. */
  input: z.ZodType<Input>;
  /** Its calls may run together with their read-only neighbours. */
  readOnly?: boolean;
  /** Works out what the call would do, and changes nothing. Throws a `ToolFailure` to refuse it. */
  inspect(input: Input, context: CallContext): Action | Promise<Action>;
}

export interface CallContext {
  workspace: Workspace;
  sessionId: string;
  callId: string;
  /** The loop awaits `run`, so it must end promptly once this aborts. */
  signal: AbortSignal;
  subagent?: SubagentRef;
  /** The version of each file that this agent last read or wrote, by its path in the project. */
  knownFiles?: ReadonlyMap<string, string>;
  /** Has a version logged with the call's result, from where it joins `knownFiles`. */
  noteFile?(file: { path: string; version: string }): void;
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
  /** Changes whenever the file at `path` does. */
  fileVersion?: string;
  /** The ids of the subagents that `run` waits for. Such a call can go on from their logs. */
  subagents?: string[];
  /** Resolves to a `completed` result. A `ToolFailure` gives its own status, any other throw `failed`. */
  run(onOutput?: (text: string) => void): ToolOutput | Promise<ToolOutput>;
}

/** Derives `parameters` from `input`, when the tool is first offered. */
export function defineTool<Input>(definition: Omit<AgentTool<Input>, "parameters">): AgentTool<Input> {
  return {
    ...definition,
    get parameters() {
      return jsonSchemaOf(definition.input);
    },
  };
}

const jsonSchemas = new WeakMap<z.ZodType, Record<string, unknown>>();

export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  let known = jsonSchemas.get(schema);
  if (!known) {
    const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input", override: dropImpliedBounds });
    known = withoutRootReference(rest);
    jsonSchemas.set(schema, known);
  }
  return known;
}

/** A schema with an `id` comes out as a `$ref`, and services want an object at the root. */
function withoutRootReference({ $ref, ...rest }: Record<string, unknown>): Record<string, unknown> {
  const target = typeof $ref === "string" && referent($ref, rest);
  return isObject(target) ? withoutRootReference({ ...target, ...rest }) : rest;
}

export function referent(pointer: string, root: object): unknown {
  const keys = pointer.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.slice(1).reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
}

/** zod gives every integer the bounds of a safe one. They cost tokens, and small models copy them. */
function dropImpliedBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}
