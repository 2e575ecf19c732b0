// Finds what git will run or obey although it lies outside `.git`.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, namesIn, realPathOf, statsOf } from "../util/paths.js";
import { configOf, pathFrom } from "./config.js";
import { repositoryTop } from "./top.js";

/** An absolute path, which need not exist yet. */
export interface HookPath {
  path: string;
  kind: "file" | "folder";
}

const HOOK_NAME = /^(pre|post|prepare|commit|applypatch|reference|push|sendemail)-[a-z-]+$/;

/** An installed hook that names one of these managers runs what the manager's files say. */
const MANAGERS = [
  { name: /lefthook/, files: /^(\.?lefthook(-local)?(\.(ya?ml|toml|jsonc?))?)$/ },
  { name: /pre-commit\.com|\bprek\b/, files: /^\.pre-commit-config\.ya?ml$|^prek\.toml$/ },
  { name: /husky/, files: /^\.husky$|^\.huskyrc|^husky\.config\./ },
  { name: /overcommit/, files: /^\.overcommit\.yml$|^\.git-hooks$/ },
];

/** Lists the hooks of the repository around `folder`, the files of their managers, and included configuration. */
export async function hookPaths(folder: string, signal?: AbortSignal): Promise<HookPath[]> {
  const top = repositoryTop(folder);
  if (!top) return [];
  const { common, settings, included } = await configOf(top, signal);
  const pathsAt = (name: string) =>
    settings.flatMap(([key, value]) => (key === name && value ? pathFrom(top, value) : []));
  const hookFolders = [join(common, "hooks"), ...pathsAt("core.hookspath")];
  const files = [...included, ...pathsAt("core.fsmonitor").filter(existsSync)];
  const hooks = hookFolders
    .flatMap((path) => pathsIn(path, HOOK_NAME))
    .filter((path) => statsOf(path)?.isFile());
  const scripts = hooks.map((hook) => attempt(() => readFileSync(hook, "utf8"))).join("\n");
  const managed = MANAGERS.filter(({ name }) => name.test(scripts)).flatMap(({ files }) =>
    pathsIn(top, files),
  );
  // Lefthook also obeys a local file, which most projects do not have.
  if (/lefthook/.test(scripts) && pathsIn(top, /^\.?lefthook-local\./).length === 0)
    managed.push(join(top, "lefthook-local.yml"));
  // Husky points git at `.husky/_`, whose scripts run those in the folder above.
  const folders = hookFolders.map((path) => (basename(path) === "_" ? dirname(path) : path));
  // A hook may be a link to a script of the project.
  const linked = folders
    .flatMap((path) => pathsIn(path, HOOK_NAME))
    .flatMap((hook) => realPathOf(hook) ?? []);
  return [
    ...folders.map((path) => ({ path, kind: "folder" as const })),
    ...[...files, ...managed, ...linked].map((path) => ({ path, kind: "file" as const })),
  ];
}

function pathsIn(folder: string, names: RegExp): string[] {
  return namesIn(folder).flatMap((name) => (names.test(name) ? join(folder, name) : []));
}
