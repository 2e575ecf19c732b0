import { z } from "zod";
import { MinoError } from "../core/errors.js";
import type { ToolCall } from "../core/messages.js";
import { type AgentTool, defineTool, jsonSchemaOf } from "../tools/agent-tool.js";
import type { Outcome } from "./call.js";
import { SUBMIT_DESCRIPTION, SUBMIT_REMINDER } from "./prompts.js";

export const SUBMIT_RESULT = "submit_result";
const MAX_REJECTIONS = 2;

/** The turn's output; or no output yet, and perhaps something to tell the model. */
export type Verdict<T> = { output: T } | { note?: string };

/** How a turn knows that it has its answer. */
export interface Answer<T> {
  /** Offered beside the agent's tools, and never held to its limits. */
  tool?: AgentTool;
  judge(step: readonly (Outcome & { call: ToolCall })[], last: boolean): Verdict<T>;
}

/** A returned string goes to the model as the call's result, and it may answer again. */
export type AnswerCheck<T> = (output: T, signal: AbortSignal) => Promise<string | undefined>;

/** Without a schema, `T` is `undefined`. */
export function answerFor<T>(schema: z.ZodType<T> | undefined, check?: AnswerCheck<T>): Answer<T> {
  if (schema) return typedAnswer(schema, check);
  return { judge: (step): Verdict<T> => (step.length > 0 ? {} : { output: undefined as T }) };
}

function typedAnswer<T>(schema: z.ZodType<T>, check?: AnswerCheck<T>): Answer<T> {
  let submitted: { output: T } | undefined;
  /** The last answer that `check` objected to. It stands if the model gives no other. */
  let disputed: { output: T } | undefined;
  let rejections = 0;
  const isObject = jsonSchemaOf(schema).type === "object";
  const tool = defineTool<T>({
    name: SUBMIT_RESULT,
    description: SUBMIT_DESCRIPTION,
    input: isObject ? schema : z.object({ result: schema }).transform(({ result }) => result),
    inspect: (output, { signal }) => ({
      effect: "read",
      async run() {
        const objection = submitted ? undefined : await check?.(output, signal);
        if (objection) {
          disputed = { output };
          return objection;
        }
        submitted ??= { output };
        return "Received.";
      },
    }),
  });
  return {
    tool,
    judge(step, last) {
      const verdict = submitted;
      submitted = undefined;
      if (verdict) return verdict;
      const attempt = step.findLast(({ call }) => call.name === SUBMIT_RESULT);
      if (disputed && (last || step.length === 0)) return disputed;
      if (step.length > 0 && (!attempt || attempt.status === "completed")) return {};
      if (++rejections <= MAX_REJECTIONS && !last) return attempt ? {} : { note: SUBMIT_REMINDER };
      const reason = attempt?.text ?? `It did not call ${SUBMIT_RESULT}`;
      throw new MinoError(
        "invalid_output",
        `The model gave no answer that fits the schema. ${reason}. Simplify the schema, or use a stronger model.`,
      );
    },
  };
}
