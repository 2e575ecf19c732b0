// This file carries out `mino review --fix`.
import type { Finding } from "mino-sdk/review";
import type { BenchOptions } from "../../review/options.js";
import { applyFixes } from "../../review/proof/apply-fixes.js";
import { outputTail } from "../../review/report/proof-wording.js";
import { withStatus } from "../progress.js";
import { oneLine, paint } from "../terminal.js";
import { codeLines } from "./review-text.js";

type FixOutcome = Awaited<ReturnType<typeof applyFixes>>[number];

/** Applies the proved fixes, and shows each whole on `stream`. */
export async function fixFindings(
  findings: Finding[],
  options: BenchOptions & { base: string },
  stream: NodeJS.WriteStream,
) {
  const outcomes = await withStatus(
    () => "Applying the fixes",
    () => applyFixes(findings, options),
  );
  for (const outcome of outcomes) stream.write(`\n${describe(outcome, stream)}\n`);
  if (outcomes.length === 0) stream.write("No finding has a proved fix, so nothing was changed.\n");
  const fixed = outcomes.filter((outcome) => outcome.applied && outcome.run.passed);
  return { fixedIds: fixed.map(({ finding }) => finding.id), failures: outcomes.length - fixed.length };
}

function describe(outcome: FixOutcome, stream: NodeJS.WriteStream): string {
  const title = oneLine(outcome.finding.title);
  const patch = codeLines(outcome.patch, "  ");
  if (!outcome.applied) {
    return `${paint("red", "Not applied", stream)}  ${title}\n${oneLine(outcome.reason)}\n\n${patch}`;
  }
  if (outcome.run.passed)
    return `${paint("green", "Fixed", stream)}  ${title}\nIts script now passes.\n\n${patch}`;
  const output = codeLines(outputTail(outcome.run.output), "  ");
  return `${paint("red", "Applied", stream)}  ${title}\nIts script still fails:\n${output}\n\n${patch}`;
}
