import { execFile } from "node:child_process";
import { mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { hasCode } from "../core/errors.js";

/** A private temporary folder, named after this process. Those of dead processes are removed first. */
export async function createScratch(): Promise<string> {
  const parent = await realpath(tmpdir());
  // Containers can share a temporary folder, but not their process ids.
  const prefix = `mino-checkout-${hostname().replace(/\W/g, "")}-`;
  for (const name of await readdir(parent)) {
    if (!name.startsWith(prefix) || !isDead(Number.parseInt(name.slice(prefix.length), 10))) continue;
    // It may be another user's.
    await removeScratch(join(parent, name)).catch(() => {});
  }
  return mkdtemp(join(parent, `${prefix}${process.pid}-`));
}

export async function removeScratch(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  await remove().catch(async () => {
    // A command has left a folder that its owner may not enter or change. `-P` follows no link.
    const closed = ["-P", folder, "-type", "d", "!", "-perm", "-700"];
    await promisify(execFile)("find", [...closed, "-exec", "chmod", "u+rwx", "{}", ";"]).catch(() => {});
    await remove();
  });
}

function isDead(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "ESRCH");
  }
}
