// Makes a review's final lists from its verdicts, with each claim in them once.
import { awaitAll } from "../../util/await-all.js";
import { idOf, isGrounded } from "../diff/place.js";
import { mostSevereFirst } from "../severity.js";
import type { Finding, Judged } from "../types.js";
import type { StepContext } from "./context.js";
import { askWhichItRepeats, hasSameScript, hasSameText, isNoWorse } from "./same-claim.js";

/** A finding of an earlier review. `site` is the same finding, on the line that stands in its place. */
export interface Known {
  finding: Finding;
  site: Finding;
  status: "open" | "fixed" | "withdrawn";
}

export async function settle(context: StepContext, known: Known[], fresh: Judged[]) {
  const those = (outcome: Judged["outcome"]) =>
    mostSevereFirst(fresh.filter((each) => each.outcome === outcome).map(({ finding }) => finding));
  const withStatus = (status: Known["status"]) => known.filter((each) => each.status === status);
  const taken = new Set(known.map(({ finding }) => finding.id));
  // A defect that returns after its fix has the id of that finding, and so does a copy of a line put above it.
  const withOwnId = (finding: Finding): Finding => {
    let { id } = finding;
    while (taken.has(id)) id = idOf(id);
    taken.add(id);
    return { ...finding, id };
  };
  const settled = [...withStatus("open"), ...withStatus("withdrawn")];
  const isListed = (finding: Finding) =>
    finding.verified && finding.severity !== "minor" && isGrounded(finding, context.change);
  const [findings, questions, preexisting] = await awaitAll([
    withoutRepeats(context, those("open"), settled),
    withoutRepeats(context, those("question"), []),
    withoutRepeats(context, those("preexisting").filter(isListed), []),
  ]);
  const stillOpen = withStatus("open").map(({ finding }) => findings.joined.get(finding) ?? finding);
  return {
    findings: mostSevereFirst([...stillOpen, ...findings.added.map(withOwnId)]),
    questions: questions.added.map(withOwnId),
    preexisting: preexisting.added.map(withOwnId),
    // What was there before and is not worth a place in that list is refuted as a claim about the change.
    refuted: [...those("refuted"), ...those("preexisting").filter((finding) => !isListed(finding))],
    fixed: mostSevereFirst(withStatus("fixed").map(({ finding }) => finding)),
  };
}

/**
 * `fresh` has the most severe first. `added` are those that repeat nothing. `joined` maps each finding that was
 * repeated to what its repeats made of it.
 */
async function withoutRepeats(context: StepContext, fresh: Finding[], known: Known[]) {
  const twins = await awaitAll(
    fresh.map(async (finding, index) => {
      const before = fresh.slice(0, index);
      const sites = known
        .filter(({ status, site }) => status === "open" || isNoWorse(finding, site))
        .map(({ site }) => site);
      // A script such as `npm test` fails for any defect, so between reviews it counts only on the same line.
      const isOnLine = (site: Finding) => site.path === finding.path && site.line === finding.line;
      return (
        sites.find(
          (site) => hasSameText(finding, site) || (hasSameScript(finding, site) && isOnLine(site)),
        ) ??
        before.find((other) => hasSameText(finding, other) || hasSameScript(finding, other)) ??
        // A role is told to report each defect once, so its own claims are taken as distinct.
        askWhichItRepeats(context, finding, [
          ...sites,
          ...before.filter(({ agent }) => agent !== finding.agent),
        ])
      );
    }),
  );
  const firstOf = new Map(known.map(({ finding, site }) => [site, finding]));
  const joined = new Map<Finding, Finding>();
  for (const [index, finding] of fresh.entries()) {
    const twin = twins[index];
    const first = (twin && firstOf.get(twin)) ?? finding;
    firstOf.set(finding, first);
    joined.set(first, first === finding ? finding : join(joined.get(first) ?? first, finding));
  }
  const added = fresh.flatMap((finding) => (firstOf.get(finding) === finding && joined.get(finding)) || []);
  return { added, joined };
}

/** The first keeps its words and its place. It gains the repeat's severity if that is higher, and its proof. */
function join(first: Finding, repeat: Finding): Finding {
  const severity = isNoWorse(repeat, first) ? first.severity : repeat.severity;
  if (first.proof || !repeat.proof) return { ...first, severity };
  // The proof belongs to the repeat's lines and commit.
  return { ...repeat, id: first.id, severity };
}
