import type { AgentInfo } from "../../sdk/catalog/entries.js";
import { MinoError } from "../../sdk/core/errors.js";
import { modelOfRole } from "../../sdk/subagents/role-models.js";
import { pathMatcher } from "../../util/globs.js";
import { plural } from "../../util/text.js";
import { type Part, packParts, partBytes } from "../diff/parts.js";
import { type ChangedFile, MAX_DIFF_MIB, MAX_TOTAL_MIB } from "../diff/read.js";
import type { OpenChange } from "../open.js";

const MAX_PARTS = 40;

const SPLIT = "Split the change, or exclude some of it.";
const LEAVE_OUT =
  "Check such files yourself. To leave them out, add them to `exclude`, or mark them `linguist-generated` in the base's .gitattributes.";

/** The kinds of content that no reviewer can be shown, each with its reason and what a maintainer can do. */
const UNREADABLE = [
  ["oversized", `diff over ${MAX_DIFF_MIB} MiB`, LEAVE_OUT],
  ["garbled", "source file that is not text", LEAVE_OUT],
  ["binary", "binary file", LEAVE_OUT],
  ["minified", "minified file", LEAVE_OUT],
  ["pointer", "Git LFS pointer", LEAVE_OUT],
  ["protected", "protected file", `No model may read what could be a secret. ${LEAVE_OUT}`],
  ["unread", `beyond ${MAX_TOTAL_MIB} MiB of diff`, SPLIT],
] as const;

export type Reviewer = AgentInfo & { covers(file: ChangedFile): boolean };

/** Who reviews what. */
export interface Plan {
  reviewers: Reviewer[];
  parts: Part[];
  explores: boolean;
  /** Reasons by path, for the files that could be shown and will not be. */
  left: Map<string, string>;
  problems: string[];
}

/** Every role gets the same parts, so the smallest context decides their size. */
export function partBytesFor({ session, settings }: OpenChange): number {
  const models = session.agents.map(({ name }) => modelOfRole(settings.agentModels, name) ?? settings.model);
  return partBytes(Math.min(...models.map(({ contextWindow }) => contextWindow)));
}

/** `isReviewed` tells the files whose diff an earlier review has seen. */
export function planReview(
  { change, settings, hasOwnExplorer }: OpenChange,
  bytes: number,
  reviewers: Reviewer[],
  isReviewed: (path: string) => boolean,
): Plan {
  const left = new Map<string, string>();
  const problems: string[] = [];
  const giveUp = (files: ChangedFile[], reason: string, advice: string) => {
    const paths = new Set(files.map(({ path }) => path));
    for (const path of paths) left.set(path, reason);
    if (paths.size > 0) problems.push(`${plural(paths.size, "file")} went unreviewed: ${reason}. ${advice}`);
  };

  for (const file of change.shown) {
    const { path } = file;
    if (isReviewed(path)) left.set(path, "unchanged since the last review");
    else if (!reviewers.some(({ covers }) => covers(file))) left.set(path, "in no reviewer's paths");
  }
  const wanted = () => change.shown.filter(({ path }) => !left.has(path));
  for (const [kind, reason, advice] of UNREADABLE) {
    const files = wanted().filter(({ content }) => content === kind);
    giveUp(files, reason, advice);
  }

  const files = wanted();
  let parts = packParts(files, bytes, MAX_PARTS / 2);
  // Whole functions must not push another file out of the review.
  const narrowed = (file: ChangedFile) => (file.signatures ? { ...file, view: undefined } : file);
  if (parts.length > MAX_PARTS) parts = packParts(files.map(narrowed), bytes);
  const beyond = parts.splice(MAX_PARTS).flatMap((part) => part.map(({ file }) => file));
  giveUp(beyond, `beyond the limit of ${MAX_PARTS} parts`, SPLIT);
  return { reviewers, parts, explores: settings.explore ?? hasOwnExplorer, left, problems };
}

export function chooseReviewers({ session, settings }: OpenChange): Reviewer[] {
  return namedRoles(session.agents, settings.reviewers).map((role) => {
    const matches = pathMatcher(role.paths ?? ["**"]);
    // A file must not escape its reviewer by being renamed.
    return { ...role, covers: ({ path, oldPath }) => matches(path) || matches(oldPath) };
  });
}

function namedRoles(roles: readonly AgentInfo[], names?: readonly string[]): AgentInfo[] {
  if (!names) return roles.filter(({ name }) => name === "reviewer" || name.endsWith("-reviewer"));
  return [...new Set(names)].map((name) => {
    const role = roles.find((role) => role.name === name);
    if (role) return role;
    const known = `The roles are ${roles.map((role) => role.name).join(", ")}.`;
    const hint = "When the head is a commit, they are read from the base.";
    throw new MinoError(
      "invalid_options",
      `Invalid options for review. reviewers: there is no role ${JSON.stringify(name)}. ${known} ${hint}`,
    );
  });
}
