import { z } from "zod";
import { SEVERITIES } from "../types.js";

const claim = z.object({
  path: z.string().describe("The file, relative to the project."),
  line: z.number().int().describe("The line's number in the new version; for a range, its last line."),
  start_line: z.number().int().nullish().describe("The first line of a range, or null for one line."),
  quote: z
    .string()
    .describe(
      "The exact text of that one line, without its number or sign. For removed code, use the nearest line that remains.",
    ),
  severity: z.enum(SEVERITIES),
  title: z.string().describe("What goes wrong, in one short sentence."),
  body: z.string().describe("The input or state that triggers it, the consequence, and the fix."),
  suggestion: z
    .string()
    .nullish()
    .describe("Code that replaces exactly those lines, indented as in the file and with no fence; or null."),
});

/** A finding as a reviewer words it, before it is placed. */
export type Claim = z.infer<typeof claim>;

export const reviewerAnswer = z.object({ findings: z.array(claim).describe("Empty if there is no defect.") });

export const verifierAnswer = z.object({
  verdict: z.enum(["confirmed", "refuted"]),
  evidence: z.string().describe("What you ran or read that decides it."),
});
