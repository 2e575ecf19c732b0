import * as z from "zod";
import { abortable } from "../../util/abort.js";
import type { Callbacks } from "../../util/callbacks.js";
import { callable, checkOptions } from "../check.js";
import { ToolFailure } from "../core/errors.js";
import type { SubagentRef } from "../core/results.js";
import { type AgentTool, defineTool } from "./agent-tool.js";
import { ImageResult } from "./images.js";
import { resultText } from "./result-text.js";
import { type AnySchema, jsonSchemaOf, type OutputOf, whyUnusable } from "./schema.js";

export interface Tool<
  Input = unknown,
  InputSchema extends AnySchema = AnySchema<Input>,
  Name extends string = string,
> {
  readonly name: Name;
  readonly description: string;
  /** The model sees its input side, so defaults and transforms work. */
  readonly input: InputSchema;
  /** A read-only tool never asks. Default false. */
  readonly readOnly?: boolean | undefined;
  /** A string or `withImages(…)` goes to the model as it is, anything else as JSON; a throw is a `failed` result. */
  execute(input: Input, context: ToolContext): unknown;
}

export interface ToolContext {
  cwd: string;
  sessionId: string;
  callId: string;
  signal: AbortSignal;
  subagent?: SubagentRef;
}

/** A schema that can be shown to a model. */
export const describableSchema = z.custom<AnySchema>().check(({ value, issues }) => {
  const message = whyUnusable(value);
  if (message) issues.push({ code: "custom", input: value, message });
});

export const toolDefinition = z.object({
  name: z
    .string()
    .regex(/^[A-Za-z_][\w-]{0,63}$/, "Use up to 64 letters, digits, _ and -, and start with a letter"),
  description: z.string(),
  input: describableSchema.refine(
    (schema) => jsonSchemaOf(schema).type === "object",
    "Use z.object({ … }), or another schema of an object",
  ),
  readOnly: z.boolean().optional(),
  execute: callable(),
});

/** Checks a tool, and gives `execute` the type of its schema. The result's `input` keeps the type that it had. */
export function tool<InputSchema extends AnySchema, const Name extends string = string>(
  definition: Tool<OutputOf<InputSchema>, InputSchema, Name>,
): Tool<OutputOf<InputSchema>, InputSchema, Name> {
  checkOptions(toolDefinition, definition, "tool");
  return definition;
}

/** After an abort, a tool with effects has this long to say whether it took effect. */
const ABORT_GRACE_MS = 1000;
const STILL_RUNNING =
  "The turn was cancelled, but this call did not stop. It may take effect: check before you repeat it.";

const toOutput = (value: unknown) => (value instanceof ImageResult ? value : resultText(value));

export function customTool(custom: Tool, callbacks: Callbacks): AgentTool {
  const { name, description, input, readOnly } = custom;
  return defineTool({
    name,
    description,
    input,
    readOnly,
    inspect: (args, { workspace, sessionId, callId, signal, subagent }) => ({
      effect: readOnly ? "read" : "open",
      async run() {
        const context = { cwd: workspace.root, sessionId, callId, signal, ...(subagent && { subagent }) };
        const graceMs = readOnly ? 0 : ABORT_GRACE_MS;
        let ended = false;
        const execute = async () => {
          try {
            return await custom.execute(args, context);
          } finally {
            ended = true;
          }
        };
        // A subagent holds a place in the pool, so its tool could deadlock by starting more work in the session.
        const running = subagent
          ? callbacks.run(execute, signal, graceMs)
          : abortable(execute(), signal, graceMs);
        return running.then(toOutput, (error: unknown) => {
          throw ended || readOnly ? error : new ToolFailure("unknown", STILL_RUNNING);
        });
      },
    }),
  });
}
