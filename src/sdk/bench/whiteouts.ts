import { existsSync, linkSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, isWithin, parentsOf, realPathOf } from "../../util/paths.js";
import { runSystemProgram } from "../workspace/scratch.js";

/**
 * A layer for an overlay mount, made of whiteouts: device files that hide the same name in the layers below.
 * Laid over the user's folder, it leaves only the dependencies in sight, such as `node_modules` and `dist`.
 * A mount for each dependency would be simpler, but `rm -rf dist` fails on a mount point.
 */
export class Whiteouts {
  readonly #layer: string;
  /** Node cannot make a device, so one is made with `mknod`, and each whiteout is a hard link to it. */
  readonly #device: string;
  /** The folders on the way to a dependency, whose other entries are hidden. */
  readonly #foldersAbove: Set<string>;

  /** `top` is the user's folder, and `kept` has the paths of its dependencies from there. */
  constructor(
    scratch: string,
    private readonly top: string,
    private readonly kept: ReadonlySet<string>,
  ) {
    this.#layer = join(scratch, "whiteouts");
    this.#device = join(scratch, "whiteout");
    this.#foldersAbove = new Set([...kept].flatMap(parentsOf));
  }

  async create(): Promise<void> {
    await runSystemProgram("mknod", [this.#device, "c", "0", "0"]);
    for (const folder of this.#foldersAbove) mkdirSync(join(this.#layer, folder), { recursive: true });
  }

  /** Hides these paths inside the dependencies, such as `dist/.env`. */
  hideSecrets(secrets: readonly string[]): void {
    for (const path of secrets) {
      if ([path, ...parentsOf(path)].some((each) => isWhiteout(join(this.#layer, each)))) continue;
      const place = join(this.#layer, path);
      mkdirSync(dirname(place), { recursive: true });
      rmSync(place, { recursive: true, force: true });
      linkSync(this.#device, place);
    }
  }

  /** Returns the user's folder and this layer, after hiding whatever the user has added since the last call. */
  stack(): string[] {
    if (realPathOf(this.top) !== this.top)
      throw new Error(`${this.top} has been moved or replaced by a link.`);
    for (const folder of this.#foldersAbove) {
      // As bytes, since a name that is not UTF-8 must be hidden too.
      for (const name of attempt(() => readdirSync(join(this.top, folder), "buffer")) ?? []) {
        const place = Buffer.concat([Buffer.from(`${join(this.#layer, folder)}/`), name]);
        if (!this.kept.has(join(folder, name.toString())) && !existsSync(place))
          linkSync(this.#device, place);
      }
    }
    return [this.top, this.#layer];
  }

  /**
   * When a command deletes a dependency, the kernel puts a whiteout in the overlay's `upper` folder. A file tool
   * that writes to that folder would stumble on it, so it moves into this layer, where it hides just as much.
   */
  adoptDeletions(upper: string): void {
    for (const path of [...this.#foldersAbove, ...this.kept]) {
      if (!isWhiteout(join(upper, path))) continue;
      rmSync(join(this.#layer, path), { recursive: true, force: true });
      renameSync(join(upper, path), join(this.#layer, path));
      for (const folder of this.#foldersAbove) if (isWithin(path, folder)) this.#foldersAbove.delete(folder);
    }
  }
}

const isWhiteout = (path: string) => realPathOf(path) === path && lstatSync(path).isCharacterDevice();
