// Follows the findings of an earlier review from the commit where each was found to the head.
import { lineOrNone } from "../../git/output.js";
import { fetchFiles, findCommit } from "../../sdk/changes/repository.js";
import { memoize } from "../../util/once.js";
import { lineReader } from "../diff/change.js";
import { place, quoteOf } from "../diff/place.js";
import { addHunks, type ChangedFile, followLine, listChanges } from "../diff/read.js";
import type { OpenChange } from "../open.js";
import type { Finding, Origin, Proof } from "../types.js";
import { type CodeChange, codeChanges } from "./code-changes.js";

export interface EarlierFinding {
  /** Where its quoted line is now. */
  finding: Finding;
  /** The same, but if the quoted line is gone, `line` is that of whatever took its place. */
  site: Finding;
  origin: Origin;
  /** Absent for a finding in a working tree, or if its commit is gone. */
  since?: Since;
}

/** What became of the files between a commit and the head. */
export interface Since {
  commit: string;
  /** The files that differ, by their old paths. */
  files: Map<string, ChangedFile>;
  changes: CodeChange[];
  /** The paths that the change under review touches, or touched in that commit. The base altered the others. */
  touched: Set<string>;
  /** A file as it was in the commit. */
  linesOf(path: string): Promise<string[]>;
}

/** `head` is taken as the origin of a finding that names none. */
export async function followFindings(
  review: OpenChange,
  findings: readonly Finding[],
  head: string | null,
): Promise<EarlierFinding[]> {
  const paths = new Set(findings.map(({ path, origin }) => origin?.path ?? path));
  const sinceOf = memoize((commit: string) => readSince(review, commit, paths));
  const followed: EarlierFinding[] = [];
  for (const finding of findings) {
    const { path, line, startLine } = finding;
    const origin = finding.origin ?? { commit: head, path, line, startLine };
    const since = origin.commit ? await sinceOf(origin.commit) : undefined;
    followed.push(await follow(review, finding, origin, since));
  }
  return followed;
}

async function readSince(
  { repository, checkout, change }: OpenChange,
  revision: string,
  withFindings: ReadonlySet<string>,
): Promise<Since | undefined> {
  const commit = await findCommit(repository.git, revision);
  if (!commit) return undefined;
  await fetchFiles(repository, commit);
  const { git } = checkout.store;
  const baseThen = (await lineOrNone(git(["merge-base", change.mergeBase, commit]))) ?? commit;
  const thenAndNow = [...(await listChanges(git, baseThen, commit)), ...change.files.values()];
  const touched = new Set(thenAndNow.flatMap(({ oldPath, path }) => [oldPath, path]));
  const skipped = new Set(change.skipped.map(({ path }) => path));
  const files = await listChanges(git, commit, checkout.commit);
  const matters = ({ path, oldPath }: ChangedFile) =>
    (touched.has(path) && !skipped.has(path)) || withFindings.has(oldPath);
  await addHunks(git, files.filter(matters));
  return {
    commit,
    files: new Map(files.map((file) => [file.oldPath, file])),
    changes: codeChanges(files),
    touched,
    linesOf: lineReader(git, commit),
  };
}

async function follow(
  { change }: OpenChange,
  earlier: Finding,
  origin: Origin,
  sinceOrigin: Since | undefined,
): Promise<EarlierFinding> {
  const lineThen = origin.line === null ? "" : (await sinceOrigin?.linesOf(origin.path))?.[origin.line - 1];
  // A finding that named no origin may have its line counted in another commit than the earlier head.
  const isThere = earlier.origin || origin.line === null || lineThen?.startsWith(earlier.quote);
  const since = isThere ? sinceOrigin : undefined;
  // A stored quote may have had a secret taken out.
  const quote = since && lineThen ? quoteOf(lineThen) : earlier.quote;
  // With no commit to compare with, the change's own renames are the best guide.
  const file = since
    ? since.files.get(origin.path)
    : [...change.files.values()].find(({ oldPath, path }) => oldPath === earlier.path && path !== oldPath);
  const start = since ? origin : earlier;
  const line = start.line !== null && since && file ? followLine(file, start.line) : start.line;
  const { startLine: _, suggestion, alsoAt: others = [], ...kept } = earlier;
  const { id, agent, verified } = kept;
  const where = { path: file?.path ?? start.path, line: line ?? 0, quote };
  // A range and its suggestion hold only while the file stays as it was.
  const range = { start_line: file ? null : start.startLine, suggestion: null };
  const placed = await place({ ...earlier, ...where, ...range }, agent, change);
  const moved = await Promise.all(others.map((other) => place({ ...earlier, ...other }, agent, change)));
  const alsoAt = moved.flatMap(({ path, line, quote }) => (line === null ? [] : { path, line, quote }));
  const finding: Finding = {
    ...kept,
    ...(alsoAt.length > 0 && { alsoAt }),
    ...placed,
    ...(!file && suggestion !== undefined && placed.line === earlier.line && { suggestion }),
    id,
    quote,
    verified,
    origin: { ...origin, commit: since?.commit ?? earlier.origin?.commit ?? null },
  };
  // Once its own line is removed, the quote can match only a twin of that line.
  const isRemoved = since?.changes.some(
    (each) => each.file === file && each.line.sign === "-" && each.line.oldNumber === origin.line,
  );
  const site: Finding = isRemoved || finding.line === null ? { ...finding, line, inDiff: false } : finding;
  return { finding, site, origin, since };
}

/** A fix for a file that has changed since may not apply. It stays only where the proof rests on it. */
export function withCurrentFix(proof: Proof, since: Since | undefined): Proof {
  const { fix, ...withoutFix } = proof;
  const isStale = [...(since?.files.keys() ?? [])].some((path) => fix?.patch.includes(`a/${path}`));
  return isStale && proof.base.passed ? withoutFix : proof;
}
