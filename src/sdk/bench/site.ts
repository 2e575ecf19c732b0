import { existsSync, lstatSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, join } from "node:path";
import { memoize, once } from "../../util/once.js";
import { attempt, isWithin } from "../../util/paths.js";
import { borrowedFolders, mayRead, type Repository } from "../changes/repository.js";
import type { Store } from "../changes/store.js";
import { whyNoOverlay } from "../sandbox/bubblewrap/overlays.js";
import { checkRoot } from "../workspace/folders.js";
import { realHome } from "../workspace/paths.js";
import type { Mount } from "../workspace/plan.js";
import type { Project } from "../workspace/workspace.js";
import { type Dependencies, type DependencyOptions, findDependencies, secretsAmong } from "./dependencies.js";
import { ensureFolder } from "./files.js";
import { dateAfterBuilds, redate } from "./source-dates.js";
import { Whiteouts } from "./whiteouts.js";

/**
 * What all the benches of one repository share. A bench is a private, writable view of one revision, with the
 * user's dependencies beneath it. Each part here is worked out when a bench first needs it.
 */
export class BenchSite {
  /** Sentences for the user, about what commands could not do on this machine. */
  readonly notes: string[] = [];
  /** Whether a bench is mounted over the repository's own path. That needs Linux, and must not cover the home. */
  readonly showsAtRepositoryPath: boolean;

  constructor(
    readonly repository: Repository,
    readonly store: Store,
    readonly project: Project,
    readonly options: DependencyOptions,
  ) {
    const canOpen = attempt(() => checkRoot({ ...project, root: repository.top, isCheckout: true }) ?? true);
    this.showsAtRepositoryPath = process.platform === "linux" && canOpen === true;
  }

  /** The user's ignored files that benches get, such as `node_modules`. */
  readonly dependencies = once((): Promise<Dependencies> => findDependencies(this.repository, this.options));

  /** The protected files among the dependencies. They are looked for anew each time, since the user may add one. */
  async findSecrets(): Promise<string[]> {
    return secretsAmong(await this.dependencies(), this.repository, realHome(this.project));
  }

  /** Makes the revision in the folder `files` newer than the user's build output, so that build tools rebuild it. */
  readonly dateSources = memoize(async (files: string) => {
    const date = await this.#dateFile();
    if (date) await redate(files, date);
  });

  readonly #dateFile = once(async () => {
    const { folder, objects } = this.store;
    // The store wrote this file before it extracted any revision.
    const since = lstatSync(join(objects, "info", "alternates")).mtimeMs;
    return dateAfterBuilds(this.repository.top, await this.dependencies(), folder, since);
  });

  /** Whether a bench can be an overlay mount. If not, each is a copy. */
  readonly hasOverlays = once(async () => {
    const reason = await this.#whyNoOverlay();
    if (reason) {
      this.notes.push(
        `Commands had no overlay mounts (${reason}), so each task got a copy of the project, with its installed packages read-only. See docs/reference/benches.md.`,
      );
    }
    return !reason;
  });

  /** Tries a mount like a bench's. */
  async #whyNoOverlay(): Promise<string | undefined> {
    if (!this.showsAtRepositoryPath) return "the repository cannot be shown at its own path";
    const { top } = this.repository;
    const folder = (name: string) => ensureFolder(join(this.store.folder, "probe", name));
    const lower = (await this.dependencies()).kept.size > 0 ? [top, folder("lower")] : [folder("lower")];
    const writes = { upper: folder("upper"), work: folder("work") };
    return whyNoOverlay({ kind: "overlay", lower, writes, target: top });
  }

  /** The layer that hides all of the user's folder but the dependencies. Undefined with none, or with no overlays. */
  readonly whiteouts = once(async () => {
    const { top } = this.repository;
    const { kept } = await this.dependencies();
    if (kept.size === 0 || !(await this.hasOverlays())) return undefined;
    const whiteouts = new Whiteouts(this.store.folder, top, new Set(kept.keys()));
    await whiteouts.create();
    const ownedByOthers = [...kept.keys()].filter((path) =>
      attempt(() => lstatSync(join(top, path)).uid !== process.getuid?.()),
    );
    if (ownedByOthers.length > 0)
      this.notes.push(
        `These belong to another user, so commands could not change them: ${ownedByOthers.slice(0, 10).join(", ")}.`,
      );
    return whiteouts;
  });

  /**
   * Lets git work on a bench. The store borrows the user's objects through `info/alternates`, and those may borrow
   * in turn. The bench covers the user's `.git`, so a folder in there is mounted elsewhere, and the list rewritten.
   */
  readonly objectMounts = once(async (): Promise<Mount[]> => {
    const { objects, objectsForCommands: only, folder } = this.store;
    if (only) return [{ kind: "read", source: only, target: only }];
    const folders = new Set([objects]);
    const mounts: Mount[] = [];
    for (const path of folders) {
      const source = await realpath(path).catch(() => undefined);
      // Whoever can write to `.git` can name any folder there, so only a repository's objects are shown.
      if (!source || basename(source) !== "objects" || !existsSync(join(source, "../HEAD"))) continue;
      if (path !== objects && !mayRead(this.repository, source)) continue;
      const isCovered = path !== objects && isWithin(this.repository.top, path);
      mounts.push({
        kind: "read",
        source,
        target: isCovered ? join(folder, `objects-${mounts.length}`) : path,
      });
      for (const borrowed of borrowedFolders(source)) folders.add(borrowed);
    }
    const alternateLines = mounts.slice(1).map(({ target }) => `${target}\n`);
    const content = Buffer.from(alternateLines.join(""));
    return [...mounts, { kind: "copy", content, target: join(objects, "info", "alternates") }];
  });
}
