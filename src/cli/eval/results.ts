// These types describe report.json.
import type { SessionEvent, Usage } from "mino-sdk";
import type { Finding } from "mino-sdk/review";
import { plural } from "../../util/text.js";

export interface Report {
  version: 1;
  mode: "replay" | "live";
  model: string;
  interrupted: boolean;
  cases: CaseResult[];
  usage: Usage;
  /** US dollars, or null if unknown. */
  cost: number | null;
  review?: Record<Method, Score>;
  /** A reversed fix is easier to review than the change that had the defect, so it is scored apart. */
  reversedFixes?: Record<Method, Score>;
}

export interface CaseResult {
  name: string;
  file: string;
  status: "passed" | "failed" | "skipped";
  /** Says why the case was skipped. */
  reason?: string;
  runs: CaseRun[];
}

/** A run of either kind of case ends with this. */
export interface RunOutcome {
  failures: string[];
  usage: Usage;
  /** Holds the agent's answer. */
  text?: string;
  /** Lists what the session warned of, such as a role file that it skipped. */
  notices?: string[];
  review?: Record<Method, Attempt>;
  /** The change was a fix, reversed. */
  reversed?: boolean;
}

export interface CaseRun extends RunOutcome {
  passed: boolean;
  seconds: number;
  /** Names a folder, relative to the report. */
  logs?: string;
}

export const METHODS = ["baseline", "unverified", "verified"] as const;
export type Method = (typeof METHODS)[number];

export type ReportedFinding = Pick<Finding, "path" | "line" | "startLine" | "title">;

/** Describes one method's review of one change. */
export interface Attempt {
  /** Says why the review failed or is partial, and is empty when it is complete. */
  problems: string[];
  /** A finding is `correct` if it is the first on one of the defects. */
  findings: (ReportedFinding & { correct: boolean; proved: boolean })[];
  /** Lists the defects that no finding is on, as `path:line`. */
  missed: string[];
  cleanChange: boolean;
  usage: Usage;
}

/** A ratio is null when there is nothing to divide by. */
export interface Score {
  reviews: number;
  completed: number;
  precision: number | null;
  recall: number | null;
  f1: number | null;
  /** The share of findings that have a proof. */
  proved: number | null;
  /** `passed` counts complete reviews with no finding. */
  cleanChanges: { reviews: number; passed: number; findings: number };
  usage: Usage;
  /** US dollars, or null if unknown. */
  cost: number | null;
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

/** The total has a cost only if all that used tokens have one. */
export function totalUsage(items: readonly { usage: Usage }[]): Usage {
  const used = items.filter(({ usage }) => usage.inputTokens + usage.outputTokens > 0);
  const isPriced = used.length > 0 && used.every(({ usage }) => usage.cost !== undefined);
  const cacheWriteTokens = sum(items, ({ usage }) => usage.cacheWriteTokens ?? 0);
  return {
    inputTokens: sum(items, ({ usage }) => usage.inputTokens),
    cachedTokens: sum(items, ({ usage }) => usage.cachedTokens),
    outputTokens: sum(items, ({ usage }) => usage.outputTokens),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    ...(isPriced && { cost: sum(used, ({ usage }) => usage.cost ?? 0) }),
  };
}

/** Events, unlike a result, also tell what a failed run spent. */
export function spent(events: readonly SessionEvent[]): Usage {
  return totalUsage(events.filter((event) => event.type === "usage"));
}

export function noticesOf(events: readonly SessionEvent[]): string[] {
  const notices = events.flatMap((event) => (event.type === "notice" ? [event.message] : []));
  const retries = events.filter((event) => event.type === "retry");
  const last = retries.at(-1);
  if (!last) return notices;
  const attempts = plural(retries.length, "failed attempt");
  return [
    ...notices,
    `${attempts} had to be repeated, at an unknown cost in tokens. The last: ${last.reason}`,
  ];
}
