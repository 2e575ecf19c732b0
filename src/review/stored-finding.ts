import * as z from "zod";
import { type Finding, type Proof, SEVERITIES } from "./types.js";

const line = z.number().int();
const run = z.object({ passed: z.boolean(), output: z.string() });
const proof = z.object({
  script: z.string(),
  head: run,
  base: run,
  fix: run.extend({ patch: z.string() }).optional(),
  passesReverted: z.boolean().optional(),
  suggestionFailed: z.boolean().optional(),
  standIns: z.array(z.string()).optional(),
  test: z.object({ path: z.string(), content: z.string() }).optional(),
  withEarlierTests: z.boolean().optional(),
} satisfies Record<keyof Proof, z.ZodType>);

// The compiler refuses a field of `Finding` that is missing here, which would be lost between two runs.
const fields = z.object({
  id: z.string().min(1),
  agent: z.string(),
  path: z.string(),
  line: line.nullable(),
  startLine: line.optional(),
  inDiff: z.boolean().default(false),
  quote: z.string(),
  alsoAt: z.array(z.object({ path: z.string(), line, quote: z.string() })).optional(),
  severity: z.enum(SEVERITIES),
  title: z.string(),
  body: z.string(),
  suggestion: z.string().optional(),
  verified: z.boolean(),
  evidence: z.string().optional(),
  proof: proof.optional(),
  whyUnproved: z.string().optional(),
  origin: z
    .object({
      commit: z
        .string()
        .regex(/^[\da-f]{40,64}$/)
        .nullable(),
      path: z.string(),
      line: line.nullable(),
      startLine: line.optional(),
    })
    .optional(),
  mendedBy: z.array(z.string()).optional(),
} satisfies Record<keyof Finding, z.ZodType>);

/** Reads a finding that was stored, in `previous` or in a comment. */
export const storedFinding: z.ZodType<Finding> = fields.transform(
  (finding): Finding =>
    finding.inDiff && finding.line !== null
      ? { ...finding, inDiff: true, line: finding.line }
      : { ...finding, inDiff: false },
);
