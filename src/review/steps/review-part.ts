import { awaitAll } from "../../util/await-all.js";
import { plural } from "../../util/text.js";
import type { Part } from "../diff/parts.js";
import { placeOrRedirect } from "../diff/place.js";
import type { Finding, Judged } from "../types.js";
import { reviewerAnswer } from "./answers.js";
import type { StepContext } from "./context.js";
import { compareSeverity, isSameDefect, withoutRepeats } from "./merge.js";
import type { Plan } from "./plan.js";
import { verify } from "./verify.js";

/** An earlier finding, which is being checked again. */
interface Recheck {
  finding: Finding;
  judged: Promise<Judged>;
}

/** Takes one part through every step, waiting for no other part. */
export async function reviewPart(context: StepContext, plan: Plan, part: Part, rechecks: readonly Recheck[]) {
  const { settings, tasks, prompts, change, checkout, repository } = context;
  const report = plan.explores
    ? await tasks.run({
        agent: "explorer",
        prompt: prompts.explore(part),
        subject: nameOf(part),
        optional: true,
      })
    : undefined;
  const open = rechecks.map(({ finding }) => finding);
  const seen = new Set<Part[number]>();
  const checks = new Map<Finding, string | null | undefined>();
  const summaries: { text: string; pieces: number; order: number }[] = [];

  const byRole = plan.reviewers.map(async ({ name, covers }, index) => {
    const own = part.filter(({ file }) => covers(file.path));
    if (own.length === 0) return [];
    const prompt = await prompts.review(own, { uses: context.usesOf(own), report: report?.text }, open);
    const result = await tasks.run({ agent: name, prompt, subject: nameOf(own), output: reviewerAnswer });
    if (!result?.output) return [];
    for (const piece of own) seen.add(piece);
    const text = result.output.summary?.trim();
    // The role that saw the most speaks for the part, and among equals the general reviewer.
    if (text) summaries.push({ text, pieces: own.length, order: name === "reviewer" ? -1 : index });
    const findings: Finding[] = [];
    for (const claim of result.output.findings) {
      // A role that has run commands may have picked up absolute paths.
      const top = [checkout.files.root, repository.top].find((folder) => claim.path.startsWith(`${folder}/`));
      const finding = await placeOrRedirect(
        { ...claim, path: claim.path.slice(top ? top.length + 1 : 0) },
        name,
        change,
      );
      checks.set(finding, claim.checked);
      findings.push(finding);
    }
    return findings.filter(({ severity }) => compareSeverity(severity, settings.minSeverity) <= 0);
  });

  const judged = withoutRepeats((await awaitAll(byRole)).flat()).map(async (finding): Promise<Judged[]> => {
    if (await isAlreadyOpen(finding, rechecks)) return [];
    if (!settings.verify) return [{ finding, outcome: "open" }];
    return [await verify(context, finding, await prompts.verify(finding, checks.get(finding) ?? ""))];
  });
  return {
    judged: (await awaitAll(judged)).flat(),
    summary: summaries.sort((a, b) => b.pieces - a.pieces || a.order - b.order)[0]?.text,
    seen: seen.size > 0,
    unseen: part.filter((piece) => !seen.has(piece)).map(({ file }) => file.path),
  };
}

/** A repeat that is more severe than the open finding is news, since a gate may depend on it. */
async function isAlreadyOpen(finding: Finding, rechecks: readonly Recheck[]): Promise<boolean> {
  const twin = rechecks.find((earlier) => isSameDefect(earlier.finding, finding));
  if (!twin || compareSeverity(finding.severity, twin.finding.severity) < 0) return false;
  return (await twin.judged).outcome === "open";
}

function nameOf(part: Part): string {
  const others = part.length > 1 ? ` and ${plural(part.length - 1, "other file")}` : "";
  return `${JSON.stringify(part[0]?.file.path)}${others}`;
}
