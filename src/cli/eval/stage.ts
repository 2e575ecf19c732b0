// Builds the repository in which a case's change is reviewed.
import { constants, existsSync } from "node:fs";
import { cp, link, mkdir, rm, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { diffCommits, installedFiles, type ReviewOptions, readBenchFile } from "mino-sdk/review";
import { lineOf } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { isWithin, realPathOf } from "../../util/paths.js";
import type { Flags } from "../flags.js";
import { benchOptions } from "../settings/sandbox-access.js";
import type { CommitCase } from "./history/commit-case.js";
import { pathsOf } from "./history/commits.js";
import {
  ALTERNATES,
  borrow,
  commitTree,
  findRepository,
  partOf,
  plainGit,
  type UserRepository,
} from "./history/repository.js";
import type { ReviewCase } from "./review-case.js";
import { writeTree } from "./scratch.js";

/** Build tools keep compiled sources in these folders. */
const BUILD_CACHE = /\/node_modules\/\.[^/]*(cache|vite|tmp)[^/]*$/;

/** Matches one path from the top, both as a glob and in git's ignore files. */
const literalPattern = (path: string) => `/${path.replace(/[\\*?[\]{}()! ]/g, "\\$&")}`;

/** A scratch project whose last commit is the change to review. */
export interface StagedChange {
  git: Git;
  /** The files whose diff the baseline is shown. Default: all. */
  paths?: string[];
  options?: ReviewOptions;
  notes?: string[];
}

/** Commits the base and then the head. */
export async function stageFiles(
  { base, head }: ReviewCase,
  cwd: string,
  flags: Flags,
): Promise<StagedChange> {
  const git = plainGit(cwd);
  await git(["init"]);
  for (const files of [base, head]) {
    await writeTree(cwd, files);
    await git(["add", "--all", "--force"]);
    await git(["commit", "--allow-empty", "--message", "Change"]);
  }
  return { git, options: { install: flags.install, setupSeconds: flags.setupTimeout } };
}

/** Copies a history up to the case's commit, and nothing that came later. */
export async function stageCommit(test: CommitCase, cwd: string, flags: Flags): Promise<StagedChange> {
  const source = await findRepository(test.repository);
  const git = await borrow(source, cwd);
  await git(["update-ref", "HEAD", await headOf(git, test)]);
  await git(["read-tree", "HEAD"]);
  // Repacking copies the objects that the head reaches, and the others go with the link to the source.
  await git(["repack", "-a", "-d", "-q"]);
  await rm(join(cwd, ALTERNATES));

  const { sandbox, setup = test.setup, install, setupSeconds } = await benchOptions(flags, source.top);
  // An old commit has no bench.yml, or one that is out of date.
  const bench = await readBenchFile(source.top);
  const { readable, notes } = await bringPackages(source, cwd, sandbox.readable);
  // The baseline and the review get the same files: those that can be read as they are, and so no protected one.
  const files = await diffCommits("HEAD~1", "HEAD", { cwd });
  const others = pathsOf(files.filter((file) => !file.isPlainText));
  const exclude = others.map(literalPattern);
  const options = { setup, install, setupSeconds, bench, exclude, sandbox: { ...sandbox, readable } };
  return { git, options, notes, paths: pathsOf(files.filter((file) => file.isPlainText)) };
}

/** A reversed fix gets a history of two commits, which have neither the fix's tests nor its message. */
async function headOf(git: Git, { commit, reverse }: CommitCase): Promise<string> {
  if (!reverse) return lineOf(git(["rev-parse", `${commit}^{commit}`]));
  return commitTree(git, `${commit}^^{tree}`, await commitTree(git, await partOf(git, commit, reverse)));
}

/** Brings the user's installed packages, and the ignored files that they named, but no build output. */
async function bringPackages({ top, objects }: UserRepository, cwd: string, named: string[]) {
  const real = (path: string) => realPathOf(resolve(top, path)) ?? path;
  const tooWide = named.filter((path) => [top, objects].some((held) => isWithin(real(path), real(held))));
  const allowed = named.filter((path) => !tooWide.includes(path));
  const installed = await installedFiles(top, allowed);
  for (const path of installed) await linkTree(join(top, path), join(cwd, path));
  await mkdir(join(cwd, ".git/info"), { recursive: true });
  await writeFile(join(cwd, ".git/info/exclude"), installed.map(literalPattern).join("\n"));
  // The scripts of a virtual environment name its interpreter by the original path.
  const environments = installed.map(real).filter((path) => existsSync(join(path, "pyvenv.cfg")));
  const moved = allowed.map((path) =>
    isWithin(top, real(path)) ? join(cwd, relative(top, real(path))) : path,
  );
  return {
    readable: [...moved, ...environments],
    notes: tooWide.map((path) => `${path} was not made readable, because it holds later commits.`),
  };
}

/** Hard links are quick, and safe because a review's commands write only to their private copy. What cannot be linked is copied. */
function linkTree(from: string, to: string): Promise<void> {
  const needsCopy = (source: string, target: string) =>
    link(source, target).then(
      () => false,
      () => true,
    );
  return cp(from, to, {
    recursive: true,
    verbatimSymlinks: true,
    mode: constants.COPYFILE_FICLONE,
    filter: (source, target) => !BUILD_CACHE.test(source) && needsCopy(source, target),
  });
}
