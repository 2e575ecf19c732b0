// Tells the model and the user which files a command could not read.
import { dirname, relative } from "node:path";
import { memoize } from "../../util/once.js";
import { isWithin } from "../../util/paths.js";
import type { Workspace } from "../workspace/workspace.js";

const MAX_NAMES = 5;

const HOW_TO_OPEN =
  "They may hold secrets. The user can open a file by naming it in sandbox.readable (--readable).";

/** The paths that each reader has been told of. A reader is an agent's id, or "user". */
const toldIn = memoize((_: Workspace) => new Set<string>(), new WeakMap());

/** Describes the project's closed paths that are new to `reader`. A build may succeed without `.env`, and be wrong. */
export function closedNews(reader: string, workspace: Workspace, closed: string[]): string | undefined {
  const known = toldIn(workspace);
  const news = closed.filter((path) => isWithin(workspace.root, path) && !known.has(`${reader}\0${path}`));
  for (const path of news) known.add(`${reader}\0${path}`);
  if (news.length === 0) return undefined;
  return `Commands cannot read ${listOf(news, workspace.root)}, so a build or a test may lack their values. ${HOW_TO_OPEN}`;
}

/** Returns the closed paths that `text` names. Outside the project the last part is too little: `.git` seldom means `~/.pyenv/.git`. */
export function closedPathsIn(text: string, closed: readonly string[], root: string): string[] {
  return closed.filter((path) => {
    const name = relative(dirname(isWithin(root, path) ? path : dirname(path)), path).replace(/\W/g, "\\$&");
    return new RegExp(`(?<![\\w.-])${name}(?!\\.?[\\w-])`).test(text);
  });
}

/** Explains a "Permission denied". */
export function closedNote(paths: string[], root: string): string {
  return `The sandbox keeps these protected paths closed: ${listOf(paths, root)}. ${HOW_TO_OPEN}`;
}

export const RUN_OUTSIDE = "Ask the user to run this, or run it outside the sandbox if that is offered.";

const NO_REMOTE =
  /FETCH_HEAD'?: Read-only|No configured push destination|not appear to be a git repository|has no upstream branch/;
const NO_WRITING = /(\.lock'|lock config file \S+): (Read-only file system|Operation not permitted)/;

/** Explains why git could not reach a remote, or could not write. */
export function gitNotes(output: string): string[] {
  if (NO_REMOTE.test(output))
    return [`Git in the sandbox has neither the user's remotes nor their credentials. ${RUN_OUTSIDE}`];
  const note = `Git's folder is read-only to this command. Where the sandbox lets git write, it does so only for the project and its submodules, in a foreground call that itself spells out a command such as git add, commit or switch. For any other: ${RUN_OUTSIDE}`;
  return NO_WRITING.test(output) ? [note] : [];
}

/** The paths nearest the top come first, since those are the ones that a build reads. */
function listOf(paths: string[], root: string): string {
  const names = paths.map((path) => (isWithin(root, path) ? relative(root, path) : path));
  names.sort().sort((a, b) => a.split("/").length - b.split("/").length);
  const shown = names.slice(0, MAX_NAMES).map((name) => JSON.stringify(name));
  if (names.length > MAX_NAMES) shown.push(`and ${names.length - MAX_NAMES} more`);
  return shown.join(", ");
}
