// What the server's tools take. Each schema is strict, and none has a key that could widen the sandbox.
import { SEVERITIES } from "mino-sdk/review";
import * as z from "zod";

const change = {
  repo: z.string().describe("The absolute path of the git repository."),
  base: z
    .string()
    .optional()
    .describe(
      'The branch or commit to compare with. Default: the default branch. "HEAD" takes only what is not committed.',
    ),
  head: z.string().optional().describe("The change's last commit. Default: the working tree, as it is now."),
};

const claim = z.strictObject({
  path: z.string().describe("From the repository's top."),
  line: z.int().min(1).optional(),
  title: z.string().describe("What goes wrong, in one sentence."),
  body: z.string().optional(),
  severity: z.enum(SEVERITIES).optional(),
});

const n = z
  .number()
  .optional()
  .describe("Copy it if a reply gives one. It only tells one call from the next.");

export const startInput = z.strictObject({
  ...change,
  focus: z.string().max(10_000).optional().describe("What the user asks you to look for, if anything."),
  exclude: z.array(z.string()).optional().describe("Globs of files that the user wants left out."),
  claims: z
    .array(claim)
    .min(1, "To have the change reviewed, leave claims out")
    .optional()
    .describe("Only to test someone else's findings. These are then judged, and the change is not reviewed."),
});

export const nextInput = z.strictObject({
  review: z.string(),
  finish: z.boolean().optional().describe("True gives up every task that is left, for a partial report."),
  page: z.int().min(1).optional().describe("Of a report that says it has several."),
  n,
});

export const callInput = z.strictObject({
  task: z.string(),
  tool: z
    .string()
    .max(200)
    .describe('"read_task" first, which lists the others, such as "bash" and "submit_result".'),
  input: z
    .union([z.looseObject({}), z.string()])
    .optional()
    .describe("That tool's arguments, as an object or as JSON text."),
  n,
});

export const proveInput = z.strictObject({
  ...change,
  command: z
    .string()
    .describe("Bash that runs the change's tests, from the repository's top. It runs about 15 times."),
  resume: z.string().optional().describe("From a reply that said to wait."),
});
