import { hash } from "node:crypto";
import { rmSync } from "node:fs";
import { lstat, mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode } from "../../util/errors.js";
import { runProgram } from "../../util/programs.js";

export interface Scratch extends AsyncDisposable {
  path: string;
}

/** On some of GitHub's runners /tmp is in memory, while `RUNNER_TEMP` is always on the disk. */
const tempRoot = () => process.env.TMPDIR || process.env.RUNNER_TEMP || tmpdir();

type Purpose = "checkout" | "tmp" | "lease" | "copy" | "process";

/**
 * Containers can share a temporary folder, but not their process ids. The name is short because programs make
 * sockets in there, and a socket's path has a limit.
 */
const prefixFor = (purpose: Purpose) => `mino-${purpose}-${hash("sha256", hostname()).slice(0, 6)}-`;

/** A private temporary folder, named after this process. Those of dead processes are removed first. */
export async function createScratch(purpose: Purpose = "checkout", inside = tempRoot()): Promise<Scratch> {
  const parent = await realpath(inside);
  await removeAbandoned(purpose, parent);
  const path = await mkdtemp(join(parent, `${prefixFor(purpose)}${process.pid}-`));
  return { path, [Symbol.asyncDispose]: () => removeScratch(path) };
}

const processFolders: string[] = [];

/** A private folder that lasts as long as this process. */
export async function createProcessFolder(inside?: string): Promise<string> {
  const { path } = await createScratch("process", inside);
  if (processFolders.length === 0) process.on("exit", removeProcessFolders);
  processFolders.push(path);
  return path;
}

function removeProcessFolders(): void {
  for (const folder of processFolders) rmSync(folder, { recursive: true, force: true });
}

/** Removes this user's scratch folders whose process has died, and any older than `maxAgeMs`, as another machine's. */
export async function removeAbandoned(purpose: Purpose, parent: string, maxAgeMs = Infinity): Promise<void> {
  const prefix = prefixFor(purpose);
  const removeIfAbandoned = async (name: string) => {
    const { uid, mtimeMs } = await lstat(join(parent, name));
    const hasDied = name.startsWith(prefix) && isDead(Number.parseInt(name.slice(prefix.length), 10));
    if (uid === process.getuid?.() && (hasDied || Date.now() - mtimeMs > maxAgeMs))
      await removeScratch(join(parent, name));
  };
  for (const name of await readdir(parent)) {
    // Another process may be removing it too.
    if (name.startsWith(`mino-${purpose}-`)) await removeIfAbandoned(name).catch(() => {});
  }
}

export async function removeScratch(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  // A failed `rm` goes on with the other entries, so `find` may complain of one that has just gone.
  await remove().catch(() => find(folder, UNLOCK).then(remove, remove));
}

/**
 * Removes what would stall or mislead git on the host: pipes, and the git folders of nested
 * repositories, whose files then count like any others.
 */
export async function removePipesAndNestedGit(top: string): Promise<void> {
  const traps = ["!", "-path", "./.git", "(", "-type", "p", "-o", "-iname", ".git", ")"];
  // The walk that unlocks also looks, since there is seldom anything for a second one to remove.
  const found = await find(top, ["(", ...UNLOCK, "-o", "-name", "*", ")", ...traps, "-print"]);
  if (found) await find(top, [...traps, "-prune", "-exec", "rm", "-rf", "{}", "+"]);
}

/** Gives the owner full access to every folder, since a command may leave one that cannot be entered. */
const UNLOCK = ["-type", "d", "!", "-perm", "-700", "-exec", "chmod", "u+rwx", "{}", ";"];

/** The system's `find` follows no link, and copes with names of any bytes. */
const find = (cwd: string, expression: string[]) => runSystemProgram("find", [".", ...expression], cwd);

/** Runs a program for what Node cannot do to a file. No folder of the user's is searched for it. */
export async function runSystemProgram(name: string, args: string[], cwd?: string): Promise<string> {
  return String(await runProgram(name, args, { cwd, env: { PATH: "/usr/bin:/bin" } }));
}

export function isDead(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "ESRCH");
  }
}
