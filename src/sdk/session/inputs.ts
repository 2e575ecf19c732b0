// These schemas check the arguments of a session's methods.
import * as z from "zod";
import { paragraphs } from "../../util/text.js";
import type { Question } from "../agent/loop.js";
import { callable, checkInput } from "../check.js";
import type { TaskResult } from "../core/results.js";
import type { Answer } from "../permissions/request.js";
import { describableSchema } from "../tools/custom.js";
import { image } from "../tools/images.js";
import { folder } from "./options.js";

export const runOptions = z.strictObject({
  signal: z.instanceof(AbortSignal).optional(),
  output: describableSchema.optional(),
});

export const continueOptions = runOptions.extend({
  answers: z.record(z.string(), z.custom<Answer>()).optional(),
});

const signalOption = runOptions.pick({ signal: true });

export const compactOptions = signalOption.extend({ focus: z.string().optional() });

export const execOptions = signalOption.extend({
  timeoutSeconds: z.number().positive().max(2_000_000).optional(),
  onOutput: callable<(text: string) => void>().optional(),
});

export const spawnOptions = runOptions.extend({
  onResult: callable<(result: TaskResult<unknown>, index: number) => void>().optional(),
});

const prompt = z
  .strictObject(
    { text: z.string(), images: z.array(image).optional(), attachment: z.string().optional() },
    "Expected a string, or { text, images }",
  )
  .refine(({ text, images }) => text.trim() || images?.length, "It is empty")
  .transform(({ attachment, ...typed }) =>
    attachment
      ? { ...typed, text: paragraphs(typed.text, attachment), typedLength: typed.text.length }
      : typed,
  );

export function checkPrompt(given: unknown): Question {
  return checkInput(prompt, typeof given === "string" ? { text: given } : given, "prompt");
}

const tasks = z.array(
  z.preprocess(
    (task) => (typeof task === "string" ? { task } : task),
    z.strictObject({
      task: z.string().refine((text) => text.trim(), "It is empty"),
      agent: z.string().min(1).nullish(),
      cwd: folder.optional(),
      isolated: z.boolean().optional(),
      resume: z.string().optional(),
    }),
  ),
);

export const checkTasks = (given: unknown) => checkInput(tasks, given, "tasks");
