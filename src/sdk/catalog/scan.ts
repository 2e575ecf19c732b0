import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { hasCode } from "../../util/errors.js";
import { entryName, NAME_RULE, normalizeName, type Skipped } from "./entries.js";
import { realPathWithin, reasonOf } from "./read.js";

const MAX_CATALOG_BYTES = 32 * 1024;

export interface Scan<Entry> {
  entries: Entry[];
  skipped: Skipped[];
}

/** An item of a catalog folder, by its path from the root. */
export interface Found {
  name: string;
  path: string;
}

/** Lists what `isEntry` accepts in these folders, by name. An absent folder costs one system call. */
export async function find(
  root: string,
  dirs: readonly string[],
  isEntry: (item: Dirent) => boolean,
): Promise<Scan<Found>> {
  const scan: Scan<Found> = { entries: [], skipped: [] };
  const seen = new Set<string>();
  for (const given of dirs) {
    const dir = relative(root, resolve(root, given));
    try {
      const items = await readdir(join(root, dir), { withFileTypes: true });
      const real = realPathWithin({ root }, dir);
      if (seen.has(real)) continue;
      seen.add(real);
      for (const { name } of items.filter((item) => !item.name.startsWith(".") && isEntry(item))) {
        scan.entries.push({ name: nameOfFile(name), path: join(dir, name) });
      }
    } catch (error) {
      if (!hasCode(error, "ENOENT")) scan.skipped.push({ path: dir || ".", reason: reasonOf(error) });
    }
  }
  scan.entries.sort(byName);
  return scan;
}

/** Any Markdown file is a definition, except the folder's README. */
export function isDefinition({ name }: Dirent): boolean {
  return /(?<!^readme)\.md$/i.test(name);
}

export function nameOfFile(fileName: string): string {
  return normalizeName(fileName.replace(/(\.agent)?\.md$/i, ""));
}

/** Reads what was found. Whatever cannot be used is skipped with its cause, and the rest loads. */
export async function load<Entry>(
  found: Scan<Found>,
  read: (item: Found) => Promise<Entry>,
): Promise<Scan<Entry>> {
  const scan: Scan<Entry> = { entries: [], skipped: [...found.skipped] };
  for (const [index, item] of found.entries.entries()) {
    const twin = [found.entries[index - 1], found.entries[index + 1]].find((it) => it?.name === item.name);
    try {
      if (!entryName.safeParse(item.name).success) throw new Error(`Its name is not valid. ${NAME_RULE}.`);
      if (twin) throw new Error(`${twin.path} has the same name, "${item.name}". Rename or remove one.`);
      scan.entries.push(await read(item));
    } catch (error) {
      scan.skipped.push({ path: item.path, reason: reasonOf(error) });
    }
  }
  return scan;
}

/** Keeps entries, in the order given, while what the model is shown of them fits a catalog. */
export function fit<Entry extends { name: string; source?: string }>(
  scan: Scan<Entry>,
  shown: (entry: Entry) => object,
): Scan<Entry> {
  const kept: Scan<Entry> = { entries: [], skipped: [...scan.skipped] };
  const reason = "The catalog is full at 32 KiB. Shorten descriptions, or remove entries.";
  let room = MAX_CATALOG_BYTES;
  for (const entry of scan.entries) {
    const size = Buffer.byteLength(`${JSON.stringify(shown(entry))},`);
    if (size > room) {
      kept.skipped.push({ path: entry.source ?? entry.name, reason });
    } else {
      kept.entries.push(entry);
      room -= size;
    }
  }
  kept.entries.sort(byName);
  return kept;
}

/** Compares by code unit, so that the order is the same in every locale. */
function byName(a: { name: string }, b: { name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}
