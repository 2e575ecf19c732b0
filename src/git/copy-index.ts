import { fstatSync, readFileSync, statSync } from "node:fs";
import { utimes, writeFile } from "node:fs/promises";

/** Git reads a file again if it is as new as the index, so the copy must not look newer. */
export async function copyIndex(source: string | number, target: string): Promise<void> {
  const seconds = Math.floor(
    (typeof source === "number" ? fstatSync(source) : statSync(source)).mtimeMs / 1000,
  );
  await writeFile(target, readFileSync(source));
  await utimes(target, seconds, seconds);
}
