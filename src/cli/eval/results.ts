// The shapes in report.json.
import type { SessionEvent, Usage } from "mino-sdk";
import type { Finding } from "mino-sdk/review";
import { plural } from "../words.js";

export interface Report {
  version: 1;
  mode: "replay" | "live";
  model: string;
  interrupted: boolean;
  cases: CaseResult[];
  usage: Usage;
  review?: Record<Method, Score>;
}

export interface CaseResult {
  name: string;
  file: string;
  status: "passed" | "failed" | "skipped";
  /** Why it was skipped. */
  reason?: string;
  runs: Run[];
}

/** What a run of either kind of case comes to. */
export interface Outcome {
  failures: string[];
  usage: Usage;
  /** The agent's answer. */
  text?: string;
  /** What the session warned of, such as a role file that it skipped. */
  notices?: string[];
  review?: Record<Method, Attempt>;
}

export interface Run extends Outcome {
  passed: boolean;
  seconds: number;
  /** A folder, relative to the report. */
  logs?: string;
}

export const METHODS = ["baseline", "unverified", "verified"] as const;
export type Method = (typeof METHODS)[number];

export type Claim = Pick<Finding, "path" | "line" | "startLine" | "title">;

/** One method's review of one change. */
export interface Attempt {
  /** Why it failed or is partial; empty when it is complete. */
  problems: string[];
  /** `correct`: it is the first finding on one of the defects. */
  findings: (Claim & { correct: boolean })[];
  /** The defects that no finding is on, as `path:line`. */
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
  /** `passed` counts complete reviews with no finding. */
  cleanChanges: { reviews: number; passed: number; findings: number };
  usage: Usage;
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

export function totalUsage(items: readonly { usage: Usage }[]): Usage {
  return {
    inputTokens: sum(items, ({ usage }) => usage.inputTokens),
    cachedTokens: sum(items, ({ usage }) => usage.cachedTokens),
    outputTokens: sum(items, ({ usage }) => usage.outputTokens),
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
