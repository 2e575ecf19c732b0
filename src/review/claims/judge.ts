// A review in which given claims take the place of the reviewers. None is merged with another, or dropped.

import { awaitAll } from "../../util/await-all.js";
import { Semaphore } from "../../util/semaphore.js";
import { idOf, originOf, place } from "../diff/place.js";
import type { OpenChange } from "../open.js";
import { pathsInHead } from "../proof/edited-files.js";
import { commonResult } from "../result.js";
import { mostSevereFirst } from "../severity.js";
import { partBytesFor } from "../steps/plan.js";
import { promptsFor } from "../steps/prompts.js";
import { readTeamRules } from "../steps/rules.js";
import type { TaskRunner } from "../steps/tasks.js";
import { verify } from "../steps/verify.js";
import type { Finding, Judged, Review } from "../types.js";
import { filesMeant } from "./paths.js";
import type { Claim } from "./shape.js";

export async function judgeClaims(open: OpenChange, tasks: TaskRunner, claims: Claim[]): Promise<Review> {
  const { settings, change, checkout } = open;
  const { limits, signal } = settings;
  const bytes = partBytesFor(open);
  const prompts = await promptsFor(open, bytes, await readTeamRules(open, bytes));
  const files = await pathsInHead(checkout);
  const { meant, notes } = filesMeant(open, claims, new Set([...files, ...change.files.keys()]));
  const unplaced = new Set<string>();
  const places = new Semaphore(limits.concurrentSubagents);

  const judge = async (claim: Claim): Promise<Judged> => {
    const path = meant.get(claim.path);
    const finding = await toFinding(open, { ...claim, path: path ?? claim.path });
    if (path) return verify({ ...open, tasks }, finding, await prompts.verifyClaim(finding), true);
    // To call it refuted would turn a gate green over a scan of another folder.
    unplaced.add(
      `A claim about ${JSON.stringify(claim.path)} was not judged: that is no file of this revision.`,
    );
    return { finding, outcome: "open" };
  };
  const judged = await awaitAll(claims.map((claim) => places.use(signal, () => judge(claim))));

  // A scanner may say the same of one line twice, and each answer needs an id of its own.
  const taken = new Set<string>();
  for (const { finding } of judged) {
    while (taken.has(finding.id)) finding.id = idOf(finding.id);
    taken.add(finding.id);
  }
  const those = (outcome: Judged["outcome"]) =>
    mostSevereFirst(judged.filter((each) => each.outcome === outcome).map(({ finding }) => finding));
  return {
    unproved: [],
    ...commonResult(open, tasks, { findings: those("open"), problems: [...unplaced].sort(), notes }),
    claims: claims.length,
    questions: those("question"),
    preexisting: [],
    refuted: those("refuted"),
    fixed: [],
    reviewed: [],
    skipped: [],
    // No reviewer has seen the change, so a later review that goes on from this one must skip none of it.
    fingerprints: [],
  };
}

async function toFinding(open: OpenChange, claim: Claim): Promise<Finding> {
  const { path, line = 0, title, body = "", severity = "major" } = claim;
  const quote = claim.quote ?? (await open.change.linesOf(path))[line - 1] ?? "";
  const finding = await place({ path, line, quote, title, body, severity }, "claims", open.change);
  return { ...finding, origin: originOf(open, finding) };
}
