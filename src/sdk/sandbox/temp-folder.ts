// A sandbox's temporary folder and a checkout lie on the host, so something must remove them even if Mino is killed.
import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { createScratch, removeScratch, type Scratch } from "../workspace/scratch.js";
import { BASH, startProgram, unrefProcess } from "./process.js";

/**
 * Reads folders until its input ends, as it does however Mino ends, and then removes them. A dying command
 * may still be writing there, or may have left a folder that cannot be entered.
 */
const CLEANER = `
while IFS= read -rd '' folder; do folders+=("$folder"); done
for folder in "\${folders[@]}"; do
  for _ in 1 2 3; do
    [[ -e $folder ]] && ! rm -rf "$folder" || break
    sleep 1
    find "$folder" -type d ! -perm -700 -exec chmod u+rwx {} ';'
  done
done`;

/** One cleaner serves all the folders of this process, and runs only while there are any. */
let cleaner: Promise<ChildProcess> | undefined;
let folderCount = 0;

export async function createTempFolder(): Promise<Scratch> {
  const scratch = await createSelfRemovingScratch("tmp");
  // A command can open its folder to other users, but not the private one around it.
  const path = join(scratch.path, "t");
  await mkdir(path).catch(async (error) => {
    await scratch[Symbol.asyncDispose]();
    throw error;
  });
  return { ...scratch, path };
}

/** A private temporary folder that goes even if Mino is killed. Without bash, the next run removes it. */
export async function createSelfRemovingScratch(purpose: "tmp" | "checkout"): Promise<Scratch> {
  const scratch = await createScratch(purpose);
  if (!existsSync(BASH)) return scratch;
  const { path } = scratch;
  folderCount++;
  async function remove(): Promise<void> {
    // If this fails, as it may while a killed program is still writing, the cleaner tries again.
    await removeScratch(path).catch(() => {});
    if (--folderCount > 0) return;
    cleaner?.then(({ stdin }) => stdin?.end()).catch(() => {});
    cleaner = undefined;
  }
  try {
    cleaner ??= startCleaner();
    (await cleaner).stdin?.write(`${path}\0`);
    return { path, [Symbol.asyncDispose]: remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

async function startCleaner(): Promise<ChildProcess> {
  const child = await startProgram(BASH, ["--norc", "-c", CLEANER], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin" },
    // In a process group of its own, it outlives a signal to Mino's.
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  unrefProcess(child);
  return child;
}
