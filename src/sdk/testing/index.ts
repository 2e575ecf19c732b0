import * as z from "zod";
import { plural } from "../../util/text.js";
import { callable, checkOptions } from "../check.js";
import { MinoError } from "../core/errors.js";
import type { Model, ModelRequest } from "../core/model.js";
import type { Usage } from "../core/usage.js";

export { checkStore } from "./check-store.js";

/** A step is one response: its text, its text and calls, or an error to throw. */
export type Step =
  | string
  | { text?: string; calls?: readonly { tool: string; input: unknown }[]; usage?: Partial<Usage> }
  | Error;

const reply = z.strictObject({
  text: z.string().default(""),
  calls: z.array(z.strictObject({ tool: z.string(), input: z.unknown().optional() })).default([]),
  usage: z.custom<Partial<Usage>>().optional(),
});

const listOrFunction = z.union([z.array(z.unknown()), callable()], "Pass a list of steps, or a function");

/** Answers from a list in order, or from a function. Fails when the list runs out. `requests` are snapshots. */
export function scriptedModel(
  script: readonly Step[] | ((request: ModelRequest) => Step | Promise<Step>),
  options: { contextWindow?: number | undefined } = {},
): Model & { readonly requests: readonly ModelRequest[] } {
  checkOptions(listOrFunction, script, "scriptedModel");
  const requests: ModelRequest[] = [];
  let callCount = 0;
  return {
    name: "scripted",
    contextWindow: options.contextWindow ?? 128_000,
    requests,
    async respond(request) {
      const number = requests.push({ ...request, messages: [...request.messages] });
      request.onStart?.();
      const step = typeof script === "function" ? await script(request) : script[number - 1];
      if (step === undefined) {
        const steps = plural(number - 1, "request");
        throw new MinoError("model_error", `The script ran out after ${steps}. Add a step to it.`);
      }
      if (step instanceof Error) throw step;
      const given = typeof step === "string" ? { text: step } : step;
      const { text, calls, usage } = checkOptions(reply, given, `step ${number} of scriptedModel`);
      if (text) request.emit({ type: "text", text });
      return {
        text,
        calls: calls.map(({ tool, input }) => ({
          id: `call_${++callCount}`,
          name: tool,
          arguments: JSON.stringify(input ?? {}),
        })),
        usage,
      };
    },
  };
}
