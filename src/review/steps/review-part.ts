import { awaitAll } from "../../util/await-all.js";
import { once } from "../../util/once.js";
import { plural } from "../../util/text.js";
import type { Part } from "../diff/parts.js";
import { originOf, placeWithOthers } from "../diff/place.js";
import { compareSeverity } from "../severity.js";
import type { Finding, Judged } from "../types.js";
import { accountCheck } from "./account.js";
import { type Claim, type ReviewerAnswer, reviewerAnswer } from "./answers.js";
import type { ArguedClaim } from "./claim-code.js";
import type { StepContext } from "./context.js";
import { isOnNewCode } from "./old-defects.js";
import type { Plan } from "./plan.js";
import { hasSameText, isRepeatOf } from "./same-claim.js";
import type { Known } from "./settle.js";
import { findUses } from "./uses.js";
import { verifyAll } from "./verify.js";

/** Of the defects that a reviewer says were there before, this many of a part are verified. */
const MAX_PREEXISTING = 3;

/** The findings of earlier reviews, as they stood, and as they will once this review has checked them again. */
export interface EarlierClaims {
  open: readonly Finding[];
  withdrawn: readonly Finding[];
  checked: Promise<Known[]>;
}

/** Takes one part through every step, waiting for no other part. */
export async function reviewPart(context: StepContext, plan: Plan, part: Part, earlier: EarlierClaims) {
  const { tasks, prompts } = context;
  const exploring = { agent: "explorer", subject: nameOf(part), optional: true };
  const [report, tests] = await awaitAll([
    plan.explores ? tasks.run({ ...exploring, prompt: prompts.explore(part) }) : undefined,
    context.ownTests(),
  ]);
  const usesInPart = once(() => findUses(context, part));

  const byRole = plan.reviewers.map(async ({ name, covers }) => {
    const own = part.filter(({ file }) => covers(file));
    if (own.length === 0) return [];
    const uses = await (own.length === part.length ? usesInPart() : findUses(context, own));
    const prompt = await prompts.review(own, { uses, tests, report: report?.text }, earlier);
    const submitted: ReviewerAnswer[] = [];
    const task = { agent: name, prompt, subject: nameOf(own), output: reviewerAnswer };
    const failed = !(await tasks.run({ ...task, checkAnswer: accountCheck(own, submitted) }));
    const claims = await placeAll(
      context,
      name,
      submitted.flatMap(({ findings }) => findings),
    );
    const summary = submitted.find(({ summary }) => summary?.trim())?.summary?.trim();
    return [{ name, own, claims, failed, summary, trivia: submitted.flatMap(({ trivia }) => trivia ?? []) }];
  });

  const answers = (await awaitAll(byRole)).flat();
  const judged = await judgeNew(
    context,
    answers.flatMap(({ claims }) => claims),
    earlier,
  );
  // The role that saw the most speaks for the part, and among equals the general reviewer.
  answers.sort(
    (a, b) => b.own.length - a.own.length || Number(b.name === "reviewer") - Number(a.name === "reviewer"),
  );
  return {
    judged,
    trivia: answers.flatMap(({ trivia }) => trivia),
    summary: answers.find(({ summary }) => summary)?.summary,
    seen: answers.some(({ failed }) => !failed),
    /** The files that some role should have reviewed, and did not. */
    unseen: answers.flatMap(({ failed, own }) => (failed ? own.map(({ file }) => file.path) : [])),
  };
}

async function placeAll(context: StepContext, agent: string, claims: Claim[]): Promise<ArguedClaim[]> {
  const { minSeverity, verify } = context.settings;
  const wanted = claims.filter(({ severity }) => compareSeverity(severity, minSeverity) <= 0);
  const placed: ArguedClaim[] = [];
  for (const claim of wanted) {
    const finding = await placeWithOthers(claim, agent, context);
    finding.origin = originOf(context, finding);
    const isOld = Boolean(claim.preexisting) && !isOnNewCode(finding, context.change);
    placed.push({ finding, checked: claim.checked ?? "", isOld });
  }
  const old = placed.filter(({ isOld, finding }) => isOld && verify && finding.severity !== "minor");
  old.sort((a, b) => compareSeverity(a.finding.severity, b.finding.severity)).splice(MAX_PREEXISTING);
  return placed.filter((claim) => !claim.isOld || old.includes(claim));
}

async function judgeNew(
  context: StepContext,
  claims: ArguedClaim[],
  earlier: EarlierClaims,
): Promise<Judged[]> {
  const sorted = [...claims].sort((a, b) => compareSeverity(a.finding.severity, b.finding.severity));
  const fresh: ArguedClaim[] = [];
  for (const [index, claim] of sorted.entries()) {
    const isRepeat = sorted.slice(0, index).some(({ finding }) => hasSameText(claim.finding, finding));
    if (!isRepeat && !(await isKnown(claim.finding, earlier))) fresh.push(claim);
  }
  if (context.settings.verify) return verifyAll(context, fresh);
  return fresh.map(({ finding }) => ({ finding, outcome: "open" }));
}

async function isKnown(finding: Finding, { open, withdrawn, checked }: EarlierClaims): Promise<boolean> {
  const isRepeat = (other: Finding) => isRepeatOf(finding, other);
  // A copy of the line in another place is the same claim only if every word is the same.
  const isCopy = (other: Finding) =>
    (["title", "body", "quote", "severity"] as const).every((key) => other[key] === finding[key]);
  if (withdrawn.some((other) => isRepeat(other) || isCopy(other))) return true;
  return (
    open.some(isRepeat) && (await checked).some(({ status, site }) => status === "open" && isRepeat(site))
  );
}

function nameOf(part: Part): string {
  const others = part.length > 1 ? ` and ${plural(part.length - 1, "other file")}` : "";
  return `${JSON.stringify(part[0]?.file.path)}${others}`;
}
