// A bench is a private, writable view of one revision of the project. A task builds and tests on it with the
// user's installed packages, and none of its writes reach the user's folder or another task.
import { existsSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { abortable } from "../../util/abort.js";
import { once } from "../../util/once.js";
import { isWithin } from "../../util/paths.js";
import { Semaphore } from "../../util/semaphore.js";
import { openView } from "../sandbox/bubblewrap/overlays.js";
import { makePlan } from "../workspace/make-plan.js";
import type { Mount, Plan, PlanRequest } from "../workspace/plan.js";
import { removeScratch } from "../workspace/scratch.js";
import { HOST_VIEW, type Look, type Workspace } from "../workspace/workspace.js";
import { copiedFiles } from "./copied.js";
import type { BenchFiles, BenchSource, SetUpLayers } from "./files.js";
import { overlaidFiles } from "./overlaid.js";
import type { BenchSite } from "./site.js";

interface BenchOptions extends BenchSource {
  /** Gives what a set-up, such as `npm ci`, has made. This bench starts from it. */
  setUp?(): Promise<SetUpLayers>;
  /** Changes the repository's files before the first command. */
  edit?(files: BenchFiles): Promise<void> | undefined;
  /** Gives further mounts for the command with this script. */
  mountsFor?(script: string): Promise<Mount[]>;
}

/** Its files are made at its first command, so the bench of a task that only reads costs nothing. */
export class Bench implements AsyncDisposable {
  /** The workspace of the task that works on this bench. */
  readonly workspace: Workspace;
  /** Commands take turns. The kernel lets one overlay be mounted twice at once, but the result is undefined. */
  readonly #oneAtATime = new Semaphore(1);
  /** Absent until the first command. */
  #files?: Promise<BenchFiles>;
  #folder?: string;
  /** What `mountsFor` gave for the command whose turn it is. */
  #furtherMounts: Mount[] = [];

  constructor(
    private readonly site: BenchSite,
    private readonly options: BenchOptions,
  ) {
    const { top, prefix } = site.repository;
    const root = resolve(options.files, prefix);
    this.workspace = {
      ...site.project,
      root,
      isCheckout: true,
      origin: root,
      seenAt: site.showsAtRepositoryPath ? resolve(top, prefix) : root,
      view: HOST_VIEW,
      admit: ({ script, signal }) => this.#admit(script, signal),
      plan: (request) => this.#plan(request),
      look: ({ path, signal }, work) => this.#look(path, signal, work),
    };
  }

  /** Makes the bench's files, once. */
  prepare(): Promise<BenchFiles> {
    const { site, options } = this;
    this.#files ??= (async () => {
      const setUp = await options.setUp?.();
      this.#folder = await mkdtemp(join(site.store.folder, "bench-"));
      await site.dateSources(options.files);
      const makeFiles = !options.onlyWritable && (await site.hasOverlays()) ? overlaidFiles : copiedFiles;
      const files = await makeFiles(site, this.#folder, options, setUp);
      await options.edit?.(files);
      return files;
    })();
    return this.#files;
  }

  /** Waits for a command's turn and for the files. Disposing of the result ends the turn. */
  async #admit(script: string, signal: AbortSignal): Promise<Disposable> {
    const turn = await this.#oneAtATime.enter(signal);
    try {
      signal.throwIfAborted();
      this.#furtherMounts = (await this.options.mountsFor?.(script)) ?? [];
      const files = await abortable(this.prepare(), signal);
      return {
        [Symbol.dispose]() {
          using _turn = turn;
          files.afterCommand?.();
        },
      };
    } catch (error) {
      turn[Symbol.dispose]();
      throw error;
    }
  }

  async #plan(request: PlanRequest): Promise<Plan> {
    const isServer = request.kind === "server";
    const layout = await (await (isServer ? this.#serverFiles() : this.prepare())).layout();
    if (!isServer) layout.checkout.mounts.push(...this.#furtherMounts);
    const { kept } = await this.site.dependencies();
    layout.checkout.packages = [...kept].flatMap(([path, kind]) =>
      kind === "packages" ? join(this.site.repository.top, path) : [],
    );
    layout.checkout.distrusted = this.site.repository.confinement?.roots;
    return makePlan(this.workspace, request, layout);
  }

  /** An MCP server runs beside the commands, so it cannot mount their overlay. It gets the revision's own folder. */
  readonly #serverFiles = once(async () => {
    const { files, inPlace, onlyWritable } = this.options;
    const folder = await mkdtemp(join(this.site.store.folder, "server-"));
    await this.site.dateSources(files);
    return copiedFiles(this.site, folder, {
      files,
      inPlace: true,
      atHostPath: true,
      // Unless this bench writes to that folder itself, other benches share it, and nothing may change it.
      onlyWritable: inPlace ? onlyWritable : { root: files, names: [] },
    });
  });

  /** File tools run outside the sandbox. This gives them a workspace that shows `path` as a command would see it. */
  async #look<T>(path: string, signal: AbortSignal, work: Look<T>): Promise<T> {
    const { site, workspace } = this;
    const { root, seenAt } = workspace;
    const target = resolve(seenAt, path);
    // Before the first command, only a path that the revision lacks needs a mount: it may be a dependency's.
    const needsNoMount = !isWithin(seenAt, target) || existsSync(join(root, relative(seenAt, target)));
    if (!this.#files && needsNoMount) return work(workspace);
    return this.#oneAtATime.use(signal, async () => {
      const files = await this.#files;
      // After the first command, a bench that is a copy does not show the user's folder.
      const whiteouts = files?.stack().length === 1 ? undefined : await site.whiteouts();
      whiteouts?.hideSecrets(await site.findSecrets());
      const stack = files?.stack() ?? [...(whiteouts?.stack() ?? []), this.options.files];
      // A single folder can be read where it is.
      if (stack.length === 1) {
        const copy = files ? resolve(files.written, site.repository.prefix) : root;
        return work({ ...workspace, root: copy, seenAt: site.showsAtRepositoryPath ? seenAt : copy });
      }
      using view = await openView(stack, site.repository.top);
      return await work({ ...workspace, root: view.prefix + seenAt, view });
    });
  }

  /** Waits until no files are being made, since a cancelled command can leave the bench still copying them. */
  async settled(): Promise<void> {
    await this.#files?.catch(() => {});
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.settled();
    if (this.#folder) await removeScratch(this.#folder);
  }
}
