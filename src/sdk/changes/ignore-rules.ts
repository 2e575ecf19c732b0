import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { encodePath } from "../../git/paths.js";
import { enclosingRepository } from "../../git/top.js";
import { attempt, lstatsOf } from "../../util/paths.js";

const INSTALLED = /(^|\/)(node_modules|\.venv)\//;

/**
 * Returns a test of whether the `.gitignore` files leave out a path of the project at `root`, or it lies among
 * installed packages. The path is in Latin-1, and a folder's ends in a slash. Each file is read once.
 */
export function ignoreTest(root: string): (path: string) => boolean {
  const project = encodePath(root);
  const found = new Map<string, { folder: string; rules: Ignore }[]>();
  let top = encodePath(enclosingRepository(root) ?? root);

  /** Nearest first. A nested repository has only its own rules. */
  function rulesIn(folder: string): { folder: string; rules: Ignore }[] {
    let all = found.get(folder);
    if (all) return all;
    const file = placeOf(folder, ".gitignore");
    const text = lstatsOf(file)?.isFile() && attempt(() => readFileSync(file));
    const patterns = text ? text.toString("latin1").replace(/^\xef\xbb\xbf/, "") : "";
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    const outer = folder === top || lstatsOf(placeOf(folder, ".git")) ? [] : rulesIn(dirname(folder));
    all = patterns ? [{ folder, rules }, ...outer] : outer;
    found.set(folder, all);
    return all;
  }

  function isIgnored(place: string): boolean {
    for (const { folder, rules } of rulesIn(dirname(place))) {
      const { ignored, unignored } = rules.test(relative(folder, place) + (place.endsWith("/") ? "/" : ""));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  // If a repository, such as one of dotfiles, ignores the whole project, only the project's own rules count.
  if (top !== project && isIgnored(`${project}/`)) top = project;
  return (path) => INSTALLED.test(path) || isIgnored(join(project, path));
}

const placeOf = (folder: string, name: string) => Buffer.from(join(folder, name), "latin1");
