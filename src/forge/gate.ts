import type { Review, Severity } from "mino-sdk/review";
import { compareSeverity } from "../review/steps/merge.js";

/** A gate passes only a complete review that has no finding at or above its severity. */
export function gate({ status, findings }: Review, failOn: Severity | "never") {
  if (failOn === "never") return { passed: true, blocking: [] };
  const blocking = findings.filter(({ severity }) => compareSeverity(severity, failOn) <= 0);
  return { passed: status === "completed" && blocking.length === 0, blocking };
}
