// Tells whether two findings make one claim. A shared line is not enough, and in doubt they are two.

import * as z from "zod";
import { titleKey } from "../diff/place.js";
import { compareSeverity } from "../severity.js";
import type { Finding } from "../types.js";
import { verifierAnswer } from "./answers.js";
import type { StepContext } from "./context.js";

const NEARBY_LINES = 3;
const MAX_NEIGHBOURS = 10;

const repeatAnswer = z.object({
  evidence: z.string().describe("What the two have in common, or how they differ."),
  verdict: verifierAnswer.shape.verdict,
  repeats: z.number().int().nullish().describe('With "refuted", the number of the report that it repeats.'),
});

function isNear(a: Finding, b: Finding): boolean {
  return (
    a.path === b.path && (a.line === null || b.line === null || Math.abs(a.line - b.line) <= NEARBY_LINES)
  );
}

/** One role that gives two lines the same title has found two defects. Two roles may have found one. */
export function hasSameText(a: Finding, b: Finding): boolean {
  if (!isNear(a, b) || titleKey(a.title) !== titleKey(b.title)) return false;
  if (a.line === null || b.line === null) return a.quote === b.quote;
  return a.line === b.line || a.agent !== b.agent;
}

/** A repeat that is more severe than a known finding is news, since a gate may depend on it. */
export const isNoWorse = (finding: Finding, known: Finding) =>
  compareSeverity(finding.severity, known.severity) >= 0;

export const isRepeatOf = (finding: Finding, known: Finding) =>
  hasSameText(finding, known) && isNoWorse(finding, known);

export function hasSameScript(a: Finding, b: Finding): boolean {
  return a.proof !== undefined && a.proof.script.trim() === b.proof?.script.trim();
}

/** Returns the one of `others` that the finding repeats, in the verifier's judgement. Only those close by can be. */
export async function askWhichItRepeats(
  { tasks, prompts, settings }: StepContext,
  finding: Finding,
  others: readonly Finding[],
): Promise<Finding | undefined> {
  const neighbours = others.filter((other) => isNear(finding, other)).slice(0, MAX_NEIGHBOURS);
  if (neighbours.length === 0 || !settings.verify) return undefined;
  const result = await tasks.run({
    agent: "verifier",
    prompt: await prompts.compare(finding, neighbours),
    subject: `whether a finding in ${JSON.stringify(finding.path)} repeats another`,
    optional: true,
    output: repeatAnswer,
  });
  const { verdict, repeats } = result?.output ?? {};
  return verdict === "refuted" && repeats ? neighbours[repeats - 1] : undefined;
}
