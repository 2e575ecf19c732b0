import * as z from "zod";
import { SEVERITIES, type Severity } from "../types.js";

/** A defect that a scanner, another bot or a person alleges. */
export interface Claim {
  /** From the repository's top, or absolute. */
  path: string;
  line?: number | undefined;
  /** That line's text, by which it is found if the file has changed since. */
  quote?: string | undefined;
  title: string;
  body?: string | undefined;
  /** Default "major". */
  severity?: Severity | undefined;
}

/** Each claim is a task for a model. */
const MAX_CLAIMS = 500;

/** A program that writes JSON often puts null for what it does not know. */
const optional = <T>(schema: z.ZodType<T>) =>
  schema
    .nullish()
    .transform((value) => value ?? undefined)
    .optional();

/** It is strict, since a misspelt `line` or `severity` would be lost without a word. */
const claim = z.strictObject({
  path: z.string(),
  line: optional(z.int().positive()),
  quote: optional(z.string()),
  title: z.string().trim().min(1, "It is empty"),
  body: optional(z.string()),
  severity: optional(z.string().trim().toLowerCase().pipe(z.enum(SEVERITIES))),
});

export const claimList: z.ZodType<Claim[]> = z
  .array(z.unknown())
  .max(MAX_CLAIMS, `There are over ${MAX_CLAIMS} claims. Scan fewer files or rules, or split the list`)
  .pipe(z.array(claim));
