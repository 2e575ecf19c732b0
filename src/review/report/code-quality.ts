import type { Review } from "../types.js";
import { howChecked, otherPlaces, standInsLine } from "./proof-wording.js";
import { redactReview } from "./redact.js";

/**
 * The open findings as GitLab's Code Quality report, which has the same names for their severities. Those that were
 * there before are only "info".
 */
export function toCodeQuality(review: Review): object[] {
  const { findings, preexisting = [] } = redactReview(review);
  return [...findings, ...preexisting].map((finding, index) => ({
    description: [
      index >= findings.length && "There before this change:",
      `${finding.title} (${howChecked(finding)})`,
      otherPlaces(finding),
      finding.proof && standInsLine(finding.proof),
    ]
      .filter(Boolean)
      .join(" "),
    check_name: `mino/${finding.agent}`,
    fingerprint: finding.id,
    severity: index < findings.length ? finding.severity : "info",
    // GitLab drops an entry that has no line.
    location: { path: finding.path, lines: { begin: finding.startLine ?? finding.line ?? 1 } },
  }));
}
