import { copyFile, stat, utimes } from "node:fs/promises";

/** Git reads a file again if it is as new as the index, so the copy must not look newer. */
export async function copyIndex(source: string, target: string): Promise<void> {
  const seconds = Math.floor((await stat(source)).mtimeMs / 1000);
  await copyFile(source, target);
  await utimes(target, seconds, seconds);
}
