// The folder in which installs are kept from one review to the next. Many processes use it at once, with no lock:
//
// - An install enters by one `rename`, when it is whole, and never changes afterwards.
// - A review that uses one holds a lease, which is a folder in the install's `leases`.
// - Removing one starts with `rmdir` of `leases`. That fails while anyone holds a lease, and once it has succeeded
//   nobody can take another.

import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rename, rmdir, stat, utimes, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { DAY_MS } from "../../sdk/changes/history.js";
import {
  createScratch,
  removeAbandoned,
  removeScratch,
  runSystemProgram,
} from "../../sdk/workspace/scratch.js";
import { hasCode } from "../../util/errors.js";
import { parseJson } from "../../util/json.js";
import { makeFolder } from "../../util/paths.js";

/** Without a lock file, the same manifests give newer packages as time passes. */
const MAX_AGE_MS = 7 * DAY_MS;
const INSTALL_NAME = /^[\da-f]{32}-[\da-f]{8}$/;

const recordShape = z.object({
  reads: z.object({
    files: z.array(z.string()),
    folders: z.array(z.string()),
    names: z.array(z.string()).optional(),
  }),
  digest: z.string(),
  hostsReached: z.array(z.string()),
  madeAt: z.number(),
  bytes: z.number(),
});

/** A finished install. `reads` and `digest` say which revisions with its key it serves. */
export interface Install extends Omit<z.infer<typeof recordShape>, "madeAt" | "bytes"> {
  key: string;
  folder: string;
}

/** Disposing of it gives up its leases, and brings the folder within its limit. */
export class KeptInstalls implements AsyncDisposable {
  readonly #leases: string[] = [];

  constructor(
    readonly folder: string,
    private readonly maxBytes: number,
  ) {}

  async find(key: string, serves: (install: Install) => boolean): Promise<Install | undefined> {
    for (const folder of await this.#list(key)) {
      const record = await readRecord(folder);
      const install = record && { ...record, key, folder };
      if (!install || !serves(install)) continue;
      const lease = await createScratch("lease", join(folder, "leases")).catch(() => undefined);
      if (!lease) continue;
      this.#leases.push(lease.path);
      await utimes(folder, new Date(), new Date());
      return install;
    }
    return undefined;
  }

  /** Moves or copies an install in, and returns its new folder. If that fails, it is still whole where it was. */
  async keep({ key, folder: source, ...record }: Install): Promise<string> {
    const bytes = 1024 * Number.parseInt(await runSystemProgram("du", ["-sk", source]), 10);
    if (bytes > this.maxBytes) throw new Error("It is larger than the limit for all kept installs.");
    await writeFile(join(source, "record.json"), JSON.stringify({ ...record, madeAt: Date.now(), bytes }));
    await mkdir(join(source, "leases"));
    const lease = await createScratch("lease", join(source, "leases"));
    makeFolder(this.folder, 0o700);
    const folder = join(this.folder, `${key}-${randomBytes(4).toString("hex")}`);
    await rename(source, folder).catch(async (error) => {
      if (!hasCode(error, "EXDEV")) throw error;
      await using staging = await createScratch("copy", this.folder);
      await runSystemProgram("cp", ["-a", source, staging.path]);
      await rename(join(staging.path, basename(source)), folder);
    });
    this.#leases.push(join(folder, "leases", basename(lease.path)));
    return folder;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#leases.length === 0) return;
    // Another process may be tidying too, and a review's result must not be lost to that.
    await Promise.allSettled(this.#leases.splice(0).map((lease) => rmdir(lease)));
    await this.#trim().catch(() => {});
  }

  /** Removes what is too old or damaged, and then what was used longest ago. */
  async #trim(): Promise<void> {
    await removeAbandoned("copy", this.folder, DAY_MS);
    const folders = await this.#list();
    const used = await Promise.all(
      folders.map(async (folder) => ({ folder, at: (await stat(folder)).mtimeMs })),
    );
    let room = this.maxBytes;
    for (const { folder } of used.sort((a, b) => b.at - a.at)) {
      const bytes = (await readRecord(folder))?.bytes ?? Infinity;
      if (bytes <= room) room -= bytes;
      else await removeUnlessLeased(folder);
    }
  }

  async #list(key = ""): Promise<string[]> {
    const names = await readdir(this.folder).catch(() => []);
    return names
      .filter((name) => INSTALL_NAME.test(name) && name.startsWith(key))
      .map((name) => join(this.folder, name));
  }
}

/** Undefined if the install is too old, or its removal has begun. */
async function readRecord(folder: string) {
  const text = await stat(join(folder, "leases"))
    .then(() => readFile(join(folder, "record.json"), "utf8"))
    .catch(() => "");
  const { data } = recordShape.safeParse(parseJson(text));
  return data && Date.now() - data.madeAt < MAX_AGE_MS ? data : undefined;
}

async function removeUnlessLeased(folder: string): Promise<void> {
  const leases = join(folder, "leases");
  try {
    await removeAbandoned("lease", leases, DAY_MS);
    await rmdir(leases);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) return;
  }
  await removeScratch(folder);
}
