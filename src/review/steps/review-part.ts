import { plural } from "../../util/text.js";
import type { Part } from "../diff/parts.js";
import { placeOrRedirect } from "../diff/place.js";
import type { Workbench } from "../open.js";
import type { Finding, Verdict } from "../types.js";
import { reviewerAnswer, verifierAnswer } from "./answers.js";
import { compareSeverity, isSameDefect, mergeFindings } from "./merge.js";
import type { Plan } from "./plan.js";
import type { Prompts } from "./prompts.js";
import type { Crew } from "./tasks.js";

interface Context extends Workbench {
  crew: Crew;
  prompts: Prompts;
  plan: Plan;
}

/** An earlier finding, which is being checked again. */
interface Recheck {
  finding: Finding;
  verdict: Promise<Verdict>;
}

/** Takes one part through every step, waiting for no other part. */
export async function reviewPart(context: Context, part: Part, rechecks: readonly Recheck[]) {
  const { settings, crew, prompts, plan, change, checkout } = context;
  const report = settings.explore
    ? await crew.run("explorer", prompts.explore(part), nameOf(part))
    : undefined;
  const open = rechecks.map(({ finding }) => finding);
  const seen = new Set<Part[number]>();

  const byRole = plan.reviewers.map(async ({ name, covers }) => {
    const own = part.filter(({ file }) => covers(file.path));
    if (own.length === 0) return [];
    const result = await crew.run(name, prompts.review(own, report?.text, open), nameOf(own), reviewerAnswer);
    if (!result?.output) return [];
    for (const piece of own) seen.add(piece);
    const findings: Finding[] = [];
    for (const claim of result.output.findings) {
      // A role that has run commands may have picked up absolute paths.
      const path = claim.path.replace(`${checkout.workspace.root}/`, "");
      findings.push(await placeOrRedirect({ ...claim, path }, name, change));
    }
    return findings.filter(({ severity }) => compareSeverity(severity, settings.minSeverity) <= 0);
  });

  const verdicts = mergeFindings((await Promise.all(byRole)).flat()).map(async (finding) => {
    if (await isAlreadyOpen(finding, rechecks)) return [];
    return [
      settings.verify ? await verify(crew, finding, prompts.verify(finding)) : { finding, refuted: false },
    ];
  });
  return {
    verdicts: (await Promise.all(verdicts)).flat(),
    seen: seen.size > 0,
    unseen: part.filter((piece) => !seen.has(piece)).map(({ file }) => file.path),
  };
}

/** If the verifier fails, the finding stands, unverified. */
export async function verify(crew: Crew, finding: Finding, task: string): Promise<Verdict> {
  const subject = `a finding in ${JSON.stringify(finding.path)}`;
  const answer = (await crew.run("verifier", task, subject, verifierAnswer))?.output;
  if (!answer) return { finding, refuted: false };
  const refuted = answer.verdict === "refuted";
  return { finding: { ...finding, verified: !refuted, evidence: answer.evidence }, refuted };
}

/** A repeat that is more severe than the open finding is news, since a gate may depend on it. */
async function isAlreadyOpen(finding: Finding, rechecks: readonly Recheck[]): Promise<boolean> {
  const twin = rechecks.find((earlier) => isSameDefect(earlier.finding, finding));
  if (!twin || compareSeverity(finding.severity, twin.finding.severity) < 0) return false;
  return !(await twin.verdict).refuted;
}

function nameOf(part: Part): string {
  const others = part.length > 1 ? ` and ${plural(part.length - 1, "other file")}` : "";
  return `${JSON.stringify(part[0]?.file.path)}${others}`;
}
