import * as z from "zod";
import { SEVERITIES } from "../types.js";

const claim = z.object({
  path: z.string(),
  line: z.number().int().describe("In the new version; for a range, its last line."),
  start_line: z.number().int().nullish().describe("The first line of a range."),
  quote: z
    .string()
    .describe(
      "The exact text of that one line, without its number or sign. For a removed line, give the number of the line after it.",
    ),
  also_at: z.array(z.object({ path: z.string(), line: z.number().int(), quote: z.string() })).nullish(),
  severity: z.enum(SEVERITIES),
  preexisting: z
    .boolean()
    .nullish()
    .describe("It was as bad before this change, which does not set out to mend it."),
  title: z.string().describe("What goes wrong, in one short sentence."),
  body: z.string().describe("The input or state that triggers it, the consequence, and the fix."),
  suggestion: z
    .string()
    .nullish()
    .describe(
      "Code that replaces exactly those lines, indented, with no fence. An empty string deletes them.",
    ),
  checked: z
    .string()
    .nullish()
    .describe(
      "What spares the verifier a search: the path:line of each step, how to call the code, and any command that worked here, whole, with its output.",
    ),
});

/** A finding as a reviewer words it, before it is placed. */
export type Claim = z.infer<typeof claim>;

// The files come first, so that a model goes through them before it lists its findings.
export const reviewerAnswer = z.object({
  files: z
    .array(z.object({ path: z.string(), risk: z.string() }))
    .nullish()
    .describe("Only if the task asks for it."),
  summary: z.string().nullish().describe("What the diff does, in one to three plain sentences. No verdict."),
  findings: z.array(claim).describe("Empty if there is no defect."),
  trivia: z
    .array(z.object({ path: z.string(), line: z.number().int(), text: z.string() }))
    .nullish()
    .describe("Harmless mistakes, a short sentence each."),
});

export type ReviewerAnswer = z.infer<typeof reviewerAnswer>;

const edit = z.object({
  path: z.string(),
  old_string: z.string().min(1).describe("Text that occurs exactly once in the file."),
  new_string: z.string(),
});

export type Edit = z.infer<typeof edit>;

/** A script is stored whole in a pull request's comment, and passed to bash as one argument. */
export const MAX_SCRIPT_LENGTH = 30_000;

const MAX_TEST_LENGTH = 10_000;

/** Such a path needs no quoting in bash or in a patch, and leads into no hidden folder, such as `.github`. */
const PLAIN_PATH = /^\w[\w.+-]*(\/\w[\w.+-]*)*$/;

// The evidence comes first, so that a model reasons before it decides.
export const verifierAnswer = z.object({
  evidence: z.string().describe("What you ran or read that decides it."),
  verdict: z.enum(["confirmed", "refuted", "question", "preexisting"]),
  script: z
    .string()
    .max(MAX_SCRIPT_LENGTH)
    .refine((text) => !text.includes("\0"), "A script cannot hold a NUL character")
    .nullish()
    .describe(
      "Self-contained bash that calls the project's real code with the trigger, and exits with 0 only when the code behaves.",
    ),
  fix: z
    .array(edit)
    .max(50)
    .nullish()
    .describe("Edits that mend the defect. Default: the claim's suggestion."),
  test: z
    .object({
      path: z
        .string()
        .max(200)
        .regex(PLAIN_PATH, "Expected a path from the top, in letters, digits and ._+-"),
      content: z
        .string()
        .min(1)
        .max(MAX_TEST_LENGTH)
        .regex(/^[^\0]*$/, "A test cannot hold a NUL character"),
    })
    .nullish()
    .describe(
      "A regression test in the project's own style, as a new file named after the defect. It is written before the script starts, so have the script only run it. It is committed with the fix.",
    ),
  standIns: z
    .array(z.string().trim().min(1).max(200))
    .max(20)
    .nullish()
    .describe("Each thing that the script replaces with a mock, a stub or a fake, in a few words."),
});

export type VerifierAnswer = z.infer<typeof verifierAnswer>;

/** The answer to a task of `count` claims. A verdict must name its claim, or it could be taken for another's. */
export const sharedAnswer = (count: number) =>
  z.object({
    verdicts: z
      .array(z.object({ claim: z.number().int().min(1).max(count), ...verifierAnswer.shape }))
      .refine(
        (all) => new Set(all.map(({ claim }) => claim)).size === all.length,
        "Two verdicts have one claim's number",
      )
      .describe("One for each claim, by its number."),
  });

export type SharedAnswer = z.infer<ReturnType<typeof sharedAnswer>>;
