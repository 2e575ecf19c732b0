// A fingerprint stands for one file's diff as given roles read it. A file whose fingerprint is known is not reviewed again.
import { createHash } from "node:crypto";
import { lineOrNone, type RawChange } from "../../git/output.js";
import type { AgentInfo } from "../../sdk/catalog/entries.js";
import { readRoleText } from "../../sdk/catalog/roles.js";
import { findCommit } from "../../sdk/changes/repository.js";
import { modelOfRole } from "../../sdk/subagents/role-models.js";
import { type ChangedFile, listChanges, viewOf } from "../diff/read.js";
import type { OpenChange } from "../open.js";
import { builtinAgents } from "../roles/builtin.js";
import type { Reviewer } from "./plan.js";
import type { TeamRules } from "./rules.js";

/** 120 bits, so that an author cannot make two diffs with one fingerprint. */
const LENGTH = 20;

const hashOf = (facts: unknown) =>
  createHash("sha256").update(JSON.stringify(facts)).digest("base64url").slice(0, LENGTH);

/** Returns the fingerprint of each file that a model may be shown, by its path. */
export async function fingerprintsOf(review: OpenChange, reviewers: Reviewer[], rules: TeamRules) {
  const { change, settings, whyNoCommands, revisions } = review;
  const { focus = "", minSeverity, verify, requireProof, setup } = settings;
  // A project with no bench.yml keeps the fingerprints that its pull requests have stored.
  const benchFacts = Object.keys(revisions.file).length > 0 ? [revisions.file, revisions.steps] : [];
  const shared = hashOf([
    focus,
    minSeverity,
    verify,
    requireProof,
    setup,
    whyNoCommands,
    rules.general,
    ...benchFacts,
  ]);
  const roles = await Promise.all(reviewers.map((role) => roleHash(review, role)));
  const fingerprints = new Map<string, string>();
  for (const file of change.shown) {
    const own = roles.filter((_, index) => reviewers[index]?.covers(file));
    fingerprints.set(file.path, hashOf([shared, own, await rules.forFiles([file.path]), diffFacts(file)]));
  }
  return fingerprints;
}

export async function roleHash({ settings, catalogRoot }: OpenChange, role: AgentInfo): Promise<string> {
  const prompt = [...settings.agents, ...builtinAgents].find(({ name }) => name === role.name)?.prompt;
  const model = modelOfRole(settings.agentModels, role.name) ?? settings.model;
  return hashOf([role.name, role.tools, await readRoleText(catalogRoot, { ...role, prompt }), model.name]);
}

/** Line numbers are left out, so that a rebase which only shifts the lines changes nothing. */
function diffFacts(file: ChangedFile) {
  const { path, oldPath, status, oldMode, mode, content, remark, oldId, id } = file;
  const hunks = viewOf(file).map((hunk) => hunk.map(({ sign, text, end = "" }) => `${sign}${end} ${text}`));
  return [path, oldPath, status, oldMode, mode, content, remark, hunks.length > 0 ? hunks : [oldId, id]];
}

/** The fingerprints that count as reviewed. A caller that gives only a head vouches for all of that commit's change. */
export async function knownFingerprints(
  { settings, repository, checkout, change }: OpenChange,
  current: ReadonlyMap<string, string>,
): Promise<Set<string>> {
  const { previous } = settings;
  if (!previous || previous.fingerprints) return new Set(previous?.fingerprints);
  const { git } = checkout.store;
  const head = previous.head && (await findCommit(repository.git, previous.head));
  const baseThen = head && (await lineOrNone(git(["merge-base", change.mergeBase, head])));
  if (!head || !baseThen) return new Set();
  const sides = ({ path, oldId, id, mode }: RawChange) => `${oldId} ${id} ${mode} ${path}`;
  const then = new Set((await listChanges(git, baseThen, head)).map(sides));
  return new Set(change.shown.flatMap((file) => (then.has(sides(file)) && current.get(file.path)) || []));
}
