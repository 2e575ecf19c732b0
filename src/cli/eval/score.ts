import type { SessionEvent } from "mino-sdk";
import type { Finding } from "mino-sdk/review";
import { type Attempt, type ReportedFinding, type Score, spent, sum, totalUsage } from "./results.js";
import type { Defect } from "./review-case.js";

/** Holds a review before it is compared with the known defects. */
export interface UnscoredReview {
  claims: readonly (ReportedFinding & Pick<Finding, "proof">)[];
  problems: string[];
  events: readonly SessionEvent[];
}

/** A defect is found once: a second finding on it is noise, and counts as false. */
export function judge({ claims, problems, events }: UnscoredReview, defects: readonly Defect[]): Attempt {
  const missed = [...defects];
  const findings = claims.map((claim) => {
    const index = missed.findIndex((defect) => isOn(claim, defect));
    if (index >= 0) missed.splice(index, 1);
    const { path, line, startLine, title } = claim;
    return { path, line, startLine, title, correct: index >= 0, proved: claim.proof !== undefined };
  });
  return {
    problems,
    findings,
    missed: missed.map(({ path, lines }) => `${path}:${lines.first}`),
    cleanChange: defects.length === 0,
    usage: spent(events),
  };
}

function isOn({ path, line, startLine }: ReportedFinding, defect: Defect): boolean {
  if (line === null) return false;
  return [defect, ...defect.also].some(
    (place) => place.path === path && (startLine ?? line) <= place.lines.last && line >= place.lines.first,
  );
}

/** An incomplete review still misses its defects, and never passes a clean change. */
export function score(attempts: readonly Attempt[]): Score {
  const findings = attempts.flatMap((attempt) => attempt.findings);
  const found = findings.filter(({ correct }) => correct).length;
  const defects = found + sum(attempts, ({ missed }) => missed.length);
  const completed = attempts.filter(({ problems }) => problems.length === 0);
  const clean = attempts.filter(({ cleanChange }) => cleanChange);
  const usage = totalUsage(attempts);
  return {
    reviews: attempts.length,
    completed: completed.length,
    precision: ratio(found, findings.length),
    recall: ratio(found, defects),
    f1: ratio(2 * found, findings.length + defects),
    proved: ratio(findings.filter(({ proved }) => proved).length, findings.length),
    cleanChanges: {
      reviews: clean.length,
      passed: completed.filter((attempt) => attempt.cleanChange && attempt.findings.length === 0).length,
      findings: sum(clean, (attempt) => attempt.findings.length),
    },
    usage,
    cost: usage.cost ?? null,
  };
}

const ratio = (part: number, whole: number) => (whole === 0 ? null : part / whole);
