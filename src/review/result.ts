// Makes the fields of a `Review` that are the same whether reviewers found its findings or the caller gave claims.
import { addUsage, NO_USAGE } from "../sdk/core/usage.js";
import type { OpenChange } from "./open.js";
import { describeFailures, type TaskRunner } from "./steps/tasks.js";
import type { Finding, Review } from "./types.js";

/** `own.findings` are all that are open, with a proof or without. */
export function commonResult(
  open: OpenChange,
  tasks: TaskRunner,
  own: Pick<Review, "findings" | "problems" | "notes">,
) {
  const { settings, change, checkout, revisions, whyNoCommands } = open;
  const lacksProof = ({ proof }: Finding) => settings.requireProof && !proof;
  const usualReason = whyNoCommands
    ? `No script could run, because ${whyNoCommands}.`
    : "The verifier gave no script that could be run.";
  const unproved = own.findings
    .filter(lacksProof)
    .map((finding) => ({ ...finding, whyUnproved: finding.whyUnproved ?? usualReason }));
  const problems = [...own.problems, ...describeFailures(tasks.failures), ...whyNothingIsProved(open)];
  const hasLackedProof = revisions.headFailure || own.findings.some(({ whyUnproved }) => whyUnproved);
  const advice = hasLackedProof ? revisions.skippedInstall : [];
  return {
    status: problems.length > 0 ? "partial" : "completed",
    base: change.mergeBase,
    head: settings.head ? checkout.commit : null,
    findings: own.findings.filter((finding) => !lacksProof(finding)),
    ...(unproved.length > 0 && { unproved }),
    problems,
    notes: [...new Set([...open.notes, ...revisions.notes, ...advice, ...own.notes])],
    usage: [...tasks.usage.values()].reduce(addUsage, NO_USAGE),
    usageByAgent: Object.fromEntries(tasks.usage),
  } satisfies Partial<Review>;
}

/** Where nothing can be proved, a review that wants proof must not pass for a clean one. */
export function whyNothingIsProved({ settings, whyNoCommands, revisions }: OpenChange): string[] {
  const reason = whyNoCommands ?? (revisions.headFailure && "the set-up of this change failed");
  return settings.requireProof && reason
    ? [`Proof is required, but no script could run, because ${reason}.`]
    : [];
}
