import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { ellipsize } from "../util/text.js";
import { MinoError } from "./core/errors.js";

/** Describes each problem in a clause that names its place, such as `limits.requests: Too small…`. */
export function describeIssues({ issues }: { issues: readonly z.core.$ZodIssue[] }): string {
  const clauses = issues.slice(0, 10).map((issue) => {
    return issue.path.length > 0 ? `${toDotPath(issue.path)}: ${problem(issue)}` : problem(issue);
  });
  return clauses.join("; ");
}

/** For a union, zod says only "Invalid input", so this says why each of its forms does not fit. */
function problem(issue: z.core.$ZodIssue): string {
  if (issue.code !== "invalid_union" || issue.message !== "Invalid input" || issue.errors.length === 0)
    return issue.message;
  const forms = issue.errors.slice(0, 10).map((issues) => `(${ellipsize(describeIssues({ issues }), 300)})`);
  return `No form fits: ${forms.join(" or ")}`;
}

function check<T>(schema: z.ZodType<T>, value: unknown, code: MinoError["code"], what: string): T {
  // Options are parsed only a few times, so compiling a parser for them would cost more than it saves.
  const result = schema.safeParse(value, { jitless: true });
  if (result.success) return result.data;
  throw new MinoError(code, `Invalid ${what}. ${describeIssues(result.error)}`);
}

/** `owner` is the function that the options were passed to. */
export function checkOptions<T>(schema: z.ZodType<T>, options: unknown, owner: string): T {
  return check(schema, options, "invalid_options", `options for ${owner}`);
}

export function checkInput<T>(schema: z.ZodType<T>, input: unknown, what: string): T {
  return check(schema, input, "invalid_input", what);
}

export function callable<T>(): z.ZodType<T> {
  return z.custom<T>((value) => typeof value === "function", "Expected a function");
}
