import { join } from "node:path";
import { entriesIn, realPathOf } from "../../../util/paths.js";
import { redactor } from "../../../util/redact.js";
import { readRegular } from "../open.js";
import type { Mount } from "../plan.js";

/** Beside the reflogs, these may hold such a URL. The last is a usual place for `git credential-store`. */
const OTHER_LOGS = ["FETCH_HEAD", "MERGE_MSG", "credentials"];

const SECTION = /^\[(core|extensions|index)\]$/i;
const SETTING =
  /^(repositoryformatversion|filemode|bare|ignorecase|symlinks|autocrlf|eol|worktree|sparse\w*|objectformat|refstorage|worktreeconfig|relativeworktrees)\s*=[\w./ -]*$/i;

/** `gitDir` is git's own folder for a repository, a submodule or a worktree. */
export function cleanLogs(gitDir: string): Mount[] {
  // There can be thousands of remote branches, and no command needs their reflogs.
  const remotes = join(gitDir, "logs", "refs", "remotes");
  const files = [...filesIn(join(gitDir, "logs"), remotes), ...OTHER_LOGS.map((name) => join(gitDir, name))];
  const redact = redactor([]);
  const copies = files.flatMap((target): Mount[] => {
    const text = readRegular(target)?.toString("latin1") ?? "";
    const clean = redact(text);
    return clean === text ? [] : [{ kind: "copy", content: Buffer.from(clean, "latin1"), target }];
  });
  return realPathOf(remotes) === remotes ? [{ kind: "scratch", target: remotes }, ...copies] : copies;
}

function filesIn(folder: string, except: string): string[] {
  if (folder === except) return [];
  return entriesIn(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesIn(path, except) : [path];
  });
}

export function cleanConfigs(gitDir: string): Mount[] {
  return entriesIn(gitDir).flatMap(({ name }): Mount[] => {
    const target = join(gitDir, name);
    const config = /^config($|\.)/.test(name) && readRegular(target);
    return config ? [{ kind: "copy", content: cleanConfig(config), target }] : [];
  });
}

/** Keeps what git needs to read the repository: no URL, header, include or program. */
export function cleanConfig(config: Buffer): Buffer {
  let inKeptSection = false;
  const kept = config
    .toString()
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => {
      if (!line.startsWith("[")) return inKeptSection && SETTING.test(line);
      inKeptSection = SECTION.test(line);
      return inKeptSection;
    });
  return Buffer.from(`${kept.join("\n")}\n`);
}
