// This is the format of a case that gives an agent a prompt and grades its turn.
import { statSync } from "node:fs";
import * as z from "zod";
import { knownKeys } from "../../util/known-keys.js";
import { MODES } from "../flags.js";
import { grader } from "./graders.js";
import { commaList, commonKeys, oneOrMore, pathFrom, realTool, text, tree, word } from "./values.js";

const call = knownKeys({ tool: text, arguments: z.record(z.string(), z.unknown()).optional() });

const step = knownKeys({
  text: z.string().optional(),
  call: oneOrMore(call).optional(),
  expect_input_contains: oneOrMore(text).default([]),
  expect_input_not_contains: oneOrMore(text).default([]),
}).refine((given) => given.text ?? given.call, 'A step needs "text" or "call"');

const approve = commaList(realTool("all", "none")).refine(
  (names) => names.length === 1 || !(names.includes("all") || names.includes("none")),
  "Give all, none, or tool names, but not a mixture",
);

const memory = knownKeys({
  name: word.regex(/^[a-z0-9][\w-]*$/, "Use letters, digits and hyphens"),
  type: word.pipe(z.enum(["user", "feedback", "project", "reference"])),
  summary: text,
  details: text.default(""),
});

const memories = z
  .array(memory)
  .refine(
    (given) => new Set(given.map(({ name }) => name)).size === given.length,
    "Two memories have one name. Rename one",
  );

/** `file` is where the case is saved. */
export function agentCase(file: string) {
  const roleFolder = pathFrom(file).refine(
    (path) => statSync(path, { throwIfNoEntry: false })?.isDirectory(),
    {
      error: ({ input }) => `${input} is not a folder. Give a path from the case's own folder`,
    },
  );
  return knownKeys({
    ...commonKeys(file),
    prompt: text,
    instructions: text.optional(),
    approve: approve.default(["all"]),
    mode: word.pipe(z.enum(MODES)).optional(),
    live: z.stringbool("Expected true or false").default(true),
    memory: memories.default([]),
    workspace: knownKeys({ files: tree(z.string()).optional(), agents: roleFolder.optional() }).optional(),
    model: z.array(step).optional(),
    graders: z.array(grader).min(1, "Empty. Add a grader"),
  }).refine(({ live, model }) => live || model, {
    path: ["live"],
    error: 'With no "model" script either, this case would never run. Add one',
  });
}

export type AgentCase = z.output<ReturnType<typeof agentCase>>;
export type ScriptStep = z.output<typeof step>;
