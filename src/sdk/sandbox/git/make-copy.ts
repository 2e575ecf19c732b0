// Fills the private copy of git's folder, and puts it in a command's plan.
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { configText, readConfig } from "../../../git/config.js";
import { writeEmptyGitFolder } from "../../../git/empty-folder.js";
import { fieldsOf } from "../../../git/output.js";
import { encodePath, foldersAbove } from "../../../git/paths.js";
import { entriesIn, isWithin, realPathOf } from "../../../util/paths.js";
import { cleanConfig } from "../../workspace/closed/git-secrets.js";
import { commonSettings } from "../../workspace/git-settings.js";
import { readRegular } from "../../workspace/open.js";
import type { Mount, Plan } from "../../workspace/plan.js";
import { guardTest } from "./objects.js";
import { type Guarded, indexHash, type PrivateCopy, type Start } from "./private-copy.js";
import { closedAmong, hookMounts, settingsForWriting } from "./settings.js";
import { loadIndex, replaceEntries } from "./staging.js";
import { copyState, createFile, readText } from "./state.js";

export async function makeCopy(
  copy: PrivateCopy,
  plan: Plan,
  { keepsFiles, signal }: { keepsFiles: boolean; signal?: AbortSignal },
): Promise<Plan> {
  const { repository } = copy;
  const { top, gitDir, common } = repository;
  // A worktree may lie inside a bare repository.
  const inWorkTree = (path: string) =>
    isWithin(top, path) && (isWithin(common, top) || !isWithin(common, path));
  const replaced = plan.mounts.flatMap(({ kind, target }) => (kind === "copy" ? target : []));
  const inIndex = (path: string) => encodePath(relative(top, path));
  // A remembered answer could lack the filter or the signing without which nothing must be committed.
  const users = await readConfig(top, signal);
  const guarded: Guarded = {
    paths: [...[...plan.closed, ...plan.readOnly].map(({ path }) => path), ...replaced]
      .filter((path) => inWorkTree(path) && path !== join(plan.cwd, ".git"))
      .map(inIndex),
    project: isWithin(plan.cwd, top) ? undefined : inIndex(plan.cwd),
    ignoresCase: new Map(users.settings).get("core.ignorecase") === "true",
  };
  const { settings, mounts: rules } = commonSettings(plan, top, users);
  const config = `${cleanConfig(readRegular(join(common, "config")) ?? Buffer.alloc(0))}${configText([...settings, ...settingsForWriting(users)])}`;
  const start: Start = {
    files: copyState(repository, copy.common),
    index: indexHash(repository),
    config,
    guarded,
  };
  writeFileSync(join(copy.common, "config"), config);
  addUnkeptFiles(copy, guarded);
  await addIndex(copy, guarded, keepsFiles);
  const readOnly = (source: string, target = source): Mount[] =>
    realPathOf(source) === source ? [{ kind: "read", source, target }] : [];
  const hooks = hookMounts(repository, plan.cwd, users);
  const closed = [...plan.closed, ...(await closedAmong(hooks, plan, signal))];
  const mounts: Mount[] = [
    { kind: "write", source: copy.common, target: common },
    ...readOnly(join(common, "objects"), join(common, "objects-before")),
    ...readOnly(join(gitDir, "modules")),
    ...hooks,
    ...rules.filter(({ target }) => !replaced.includes(target)),
  ];
  writeFileSync(copy.startFile, JSON.stringify(start));
  // What the plan had in that place goes, apart from what it hides of submodules and of a worktree's configuration.
  const stays = (path: string) =>
    !isWithin(common, path) ||
    inWorkTree(path) ||
    isWithin(join(gitDir, "modules"), path) ||
    path === join(gitDir, "config.worktree");
  return {
    ...plan,
    closed,
    // A sparse index lists folders in place of files. No file of settings outranks this variable.
    env: { ...plan.env, GIT_CONFIG_PARAMETERS: "'index.sparse=false'" },
    mounts: [...plan.mounts.filter(({ target }) => stays(target)), ...mounts],
    readOnly: plan.readOnly.filter(({ path }) => stays(path)),
  };
}

/** Tells git to leave the guarded files alone, so that it never commits their stand-ins or their absence. */
async function addIndex(
  { repository, gitDir, host }: PrivateCopy,
  guarded: Guarded,
  keepsFiles: boolean,
): Promise<void> {
  writeEmptyGitFolder(host.folder, host.hashBytes === 32 ? "sha256" : "sha1");
  const all = await loadIndex(host, repository.gitDir);
  let isGuarded = guardTest(guarded);
  // A hook such as lint-staged looks for its settings at the top, among the files that git does not skip.
  if (guarded.project && keepsFiles) {
    const changed = fieldsOf(await host.git(["ls-files", "-z", "-m"]), "latin1").filter(isGuarded);
    isGuarded = guardTest({ paths: [...guarded.paths, ...changed] });
  }
  const entries = all.filter(({ path, mode, stage }) => isGuarded(path) && mode !== "160000" && stage === 0);
  const paths = entries.map(({ path }) => path);
  const skipped = entries.flatMap((entry) => (entry.isIntended ? [] : { ...entry, isSkipped: true }));
  await replaceEntries(host, paths, skipped);
  renameSync(join(host.folder, "index"), join(gitDir, "index"));
}

/** Adds what git reads, and what is never carried back. The worktrees tell it which branches are in use. */
function addUnkeptFiles({ repository, common }: PrivateCopy, { paths, project }: Guarded): void {
  const ofWorktrees = entriesIn(join(repository.common, "worktrees")).flatMap(({ name }) =>
    ["HEAD", "gitdir", "commondir", "info/sparse-checkout"].map((file) => join("worktrees", name, file)),
  );
  for (const path of ["HEAD", "shallow", "info/attributes", "info/sparse-checkout", ...ofWorktrees]) {
    const text = readText(repository.common, path);
    if (text && !existsSync(join(common, path))) createFile(join(common, path), text);
  }
  // A nested repository is left out whole, since git would add it as a submodule.
  const ignored = paths.map((path) => asPattern(path.replace(/\/\.git$/, "")));
  for (const folder of project ? [project, ...foldersAbove(project)] : [])
    ignored.unshift(asPattern(folder).replace(/[^/]+$/, "*"), `!${asPattern(folder)}`);
  const usersRules = readText(repository.common, "info/exclude");
  createFile(join(common, "info/exclude"), [usersRules, ...ignored, ""].join("\n"));
  createFile(join(common, "objects/info/alternates"), "../objects-before\n");
  mkdirSync(join(common, "refs"), { recursive: true });
}

const asPattern = (path: string) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
