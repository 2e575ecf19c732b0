// Sets a review against the pull request's record: what other runs have found, and what people have settled.

import { mostSevereFirst } from "../../review/severity.js";
import type { Finding, Review } from "../../review/types.js";
import { addUsage, type Usage } from "../../sdk/index.js";
import { covers, type PullRecord } from "../record/record.js";
import type { FindingThread } from "../record/threads.js";

/** Adds what other runs have recorded meanwhile. This run has not judged those findings, so they are open. */
export function withFindingsOfOthers(review: Review, record: PullRecord, requireProof = false): Review {
  const judged = [...review.findings, ...review.fixed, ...(review.unproved ?? [])];
  const others = [...record.open, ...record.fixed].filter(
    (finding) => (finding.proof || !requireProof) && !judged.some((own) => covers(own, finding)),
  );
  const isKept = ({ id }: Finding) => !others.some((other) => other.id === id);
  const findings = mostSevereFirst([...review.findings.filter(isKept), ...others]);
  return { ...review, findings, fixed: review.fixed.filter(isKept) };
}

export function withoutWithdrawn(review: Review, withdrawn: Finding[]): Review {
  const isKept = (finding: Finding) => !withdrawn.some((each) => covers(each, finding));
  return {
    ...review,
    findings: review.findings.filter(isKept),
    fixed: review.fixed.filter(isKept),
    unproved: review.unproved?.filter(isKept),
  };
}

/** The review as people and the gate see it. */
export function asShown(review: Review, withdrawn: Finding[], dismissed: FindingThread[]): Review {
  const notes = [...review.notes, ...new Set(withdrawn.map(({ title }) => `Withdrawn: ${title}`))];
  const findings = review.findings.filter((finding) => {
    const by = dismissed.find((each) => covers(each.finding, finding))?.resolvedBy;
    if (by) notes.push(`Dismissed by ${by}: ${finding.title}`);
    return !by;
  });
  return { ...review, findings, notes };
}

/** Adds to a review's usage what was spent on answering replies. */
export function withUsageOfReplies(review: Review, usages: Usage[]): Review {
  if (usages.length === 0) return review;
  const replies = usages.reduce(addUsage);
  return {
    ...review,
    usage: addUsage(review.usage, replies),
    usageByAgent: { ...review.usageByAgent, replies },
  };
}
