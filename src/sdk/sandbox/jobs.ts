import { memoize } from "../../util/once.js";
import { lstatsOf } from "../../util/paths.js";
import { MinoError } from "../core/errors.js";
import { watchProtected } from "../workspace/closed/watch.js";
import type { Plan } from "../workspace/plan.js";
import type { OpenedPort } from "./backend.js";
import type { BackgroundScript } from "./background.js";
import { confiningBackend } from "./choose.js";
import type { Sandbox } from "./sandbox.js";

/** The commands that the model has started with `background: true`. They end with the session. */
export interface ShellJobs {
  /** Those that run, and the last few that have ended. `output()` gives the end of what each has printed. */
  list(): { id: number; command: string; exitCode: number | undefined; output(): string }[];
  /** Resolves once the job, and all that it started, has ended. */
  stop(id: number): Promise<void>;
  /** The ports that are listened on in the sandbox's own network, which no other program can reach. */
  ports(): number[];
  /** Opens one of `ports()` on this machine's loopback while any job runs. Resolves to its number there: the same, if that is free. */
  openPort(port: number): Promise<number>;
}

interface Job {
  id: number;
  command: string;
  script: BackgroundScript;
  /** The paths that were closed to it, or read-only, when it started. An unconfined job has no such list. */
  guarded?: string[];
  /** Is shown in place of its output, which may hold what it should not have read. */
  whyStopped?: string;
  /** Whether the model knows that it has ended. */
  isReported?: boolean;
}

const MAX_RUNNING = 8;
const MAX_ENDED = 4;
const OUTPUT_CHARACTERS = 5000;

export const jobsOf = memoize((sandbox: Sandbox) => new Jobs(sandbox), new WeakMap());

export class Jobs implements ShellJobs {
  #jobs: Job[] = [];
  #lastId = 0;
  #watcher?: Disposable;
  readonly #opened = new Map<number, Promise<OpenedPort>>();

  constructor(private readonly sandbox: Sandbox) {}

  get #running(): Job[] {
    return this.#jobs.filter(({ script }) => script.exitCode === undefined);
  }

  async start(command: string, options: { confined: boolean; signal: AbortSignal }): Promise<Job> {
    if (this.#running.length >= MAX_RUNNING)
      throw new Error(`${MAX_RUNNING} jobs run already. Stop one first.`);
    const { startInBackground } = await import("./background.js");
    const script = await startInBackground(this.sandbox, { ...options, script: command });
    const job = { id: ++this.#lastId, command, script, guarded: script.plan && guardedPaths(script.plan) };
    const old = this.#jobs.filter(({ isReported }) => isReported).slice(0, -MAX_ENDED);
    this.#jobs = [...this.#jobs.filter((each) => !old.includes(each)), job];
    if (script.plan) this.#watcher ??= watchProtected(script.plan, (signal) => this.stopOutdated(signal));
    void script.ended.then(() => this.#restIfIdle());
    return job;
  }

  list() {
    return this.#jobs.map(({ id, command, whyStopped, script: { output, exitCode } }) => ({
      id,
      command,
      exitCode,
      output() {
        const text = whyStopped ?? (exitCode === undefined ? output.soFar() : output.text());
        return text.length > OUTPUT_CHARACTERS ? `…${text.slice(-OUTPUT_CHARACTERS).toWellFormed()}` : text;
      },
    }));
  }

  /** The ids of the jobs that have ended since the last call. */
  async takeEnded(): Promise<number[]> {
    const ended = this.#jobs.filter(({ script, isReported }) => script.exitCode !== undefined && !isReported);
    for (const job of ended) job.isReported = true;
    // A job may print a new secret and end before it can be stopped. A failure here must not cost a command its result.
    await this.stopOutdated(new AbortController().signal, ended).catch(() => {});
    return ended.map(({ id }) => id);
  }

  async stop(id: number): Promise<void> {
    const job = this.#jobs.find((each) => each.id === id);
    const running = this.#running.map((each) => each.id);
    if (!job) throw badChoice(`There is no job ${id}. Running`, running);
    await job.script[Symbol.asyncDispose]();
  }

  /** Stops every job and forgets it. */
  async clear(): Promise<void> {
    await Promise.all(this.#jobs.splice(0).map(({ script }) => script[Symbol.asyncDispose]()));
  }

  /** A job keeps the mounts that it began with, so it could read or change a protected file that is new or replaced. */
  async stopOutdated(signal: AbortSignal, jobs = this.#running): Promise<void> {
    const confined = jobs.filter(({ guarded }) => guarded);
    const abilities = confined.length > 0 && confiningBackend();
    if (!abilities) return;
    const plan = await this.sandbox.plan({ kind: "command", isLasting: true, abilities, signal });
    const stops = confined.map(async (job) => {
      // For a job that has ended, it only matters what it could read.
      const now = guardedPaths(
        job.script.exitCode === undefined ? plan : { ...plan, readOnly: [], mounts: [] },
      );
      const [path] = now.find((each) => !job.guarded?.includes(each))?.split("\0") ?? [];
      if (!path) return;
      job.whyStopped = `Mino withholds this job's output and keeps it stopped, since the protected ${path} is newer than it. Start it again.`;
      await job.script[Symbol.asyncDispose]();
    });
    await Promise.all(stops);
  }

  ports(): number[] {
    return this.sandbox.network?.ports() ?? [];
  }

  async openPort(port: number): Promise<number> {
    const { network } = this.sandbox;
    const ports = this.#running.length > 0 ? this.ports() : [];
    if (!network || !ports.includes(port))
      throw badChoice(`No job listens on port ${port} in the sandbox. Ports`, ports);
    const opening = this.#opened.get(port) ?? network.openPort(port);
    this.#opened.set(port, opening);
    opening.catch(() => this.#opened.delete(port));
    return (await opening).port;
  }

  #restIfIdle(): void {
    if (this.#running.length > 0) return;
    this.#watcher?.[Symbol.dispose]();
    this.#watcher = undefined;
    // The user may want the port for a server of their own.
    for (const opening of this.#opened.values()) opening.then((opened) => opened.close()).catch(() => {});
    this.#opened.clear();
  }
}

const badChoice = (start: string, choices: number[]) =>
  new MinoError("invalid_input", `${start}: ${choices.join(", ") || "none"}.`);

/** Each path comes with what tells it from a later file of the same name, on which the old mount does not lie. */
function guardedPaths({ closed, readOnly, mounts }: Plan): string[] {
  const emptied = mounts.flatMap(({ kind, target }) => (kind === "scratch" ? { kind, path: target } : []));
  return [...closed, ...readOnly, ...emptied].map(({ path, kind }) => {
    const stats = lstatsOf(path);
    return [path, kind, stats?.ino, stats?.isFile() && stats.birthtimeMs].join("\0");
  });
}
