// Starts a sandbox's services and its `start` command, and tells later commands how they fared.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../util/errors.js";
import { memoize } from "../../../util/once.js";
import { Semaphore } from "../../../util/semaphore.js";
import { outputTail } from "../../../util/text.js";
import { portOf, type Service } from "../../workspace/service-options.js";
import { type BackgroundScript, startInBackground } from "../background.js";
import { runToEnd } from "../foreground.js";
import type { Sandbox } from "../sandbox.js";
import { createTempFolder } from "../temp-folder.js";
import { DATA_FOLDER, DATABASES, databaseCommand, READY } from "./databases.js";

/** Each service, and `start`, may take this long. */
const START_SECONDS = 300;
const POLL_MS = 25;

export const servicesOf = memoize((sandbox: Sandbox) => new Services(sandbox), new WeakMap());

export class Services {
  /** Why commands lack what the services and `start` were to give them. */
  failure?: string;
  /** The hosts outside the sandbox that `start` emptied. */
  hostsReset?: string[];
  #hasStarted = false;
  #news: string[] = [];
  readonly #running = new Map<Service, BackgroundScript>();
  readonly #oneAtATime = new Semaphore(1);

  constructor(private readonly sandbox: Sandbox) {}

  /** Starts everything, once. After an abort nothing is left running, and the next call begins anew. */
  start(signal: AbortSignal | undefined): Promise<void> {
    return this.#oneAtATime.use(signal, async () => {
      if (this.#hasStarted) return;
      try {
        await this.#startServices(signal);
        await this.#runStartCommand(signal);
      } catch (error) {
        if (signal?.aborted) {
          for (const script of this.#running.values()) await script[Symbol.asyncDispose]();
          this.#running.clear();
          throw error;
        }
        this.failure = messageOf(error);
        this.#news.push(this.failure);
      }
      this.#hasStarted = true;
    });
  }

  /** What has gone wrong since the last call, as lines for a command's output. */
  takeNews(): string[] {
    for (const [service, { exitCode, output }] of this.#running) {
      if (exitCode === undefined) continue;
      this.#running.delete(service);
      const message = withOutput(`${nameOf(service)} has ended with exit code ${exitCode}.`, output.text());
      this.#news.push(message);
      // The project's own server may crash because of the very code that a command tests.
      if (typeof service === "string") this.failure ??= message;
    }
    return this.#news.splice(0).map((message) => `${message}\n`);
  }

  /** The databases start together. Then the other services, which may need them, start in their order. */
  async #startServices(signal?: AbortSignal): Promise<void> {
    const { services } = this.sandbox.settings;
    const databases = services.filter((service) => typeof service === "string");
    await this.#shareFolders(databases.flatMap((name) => DATABASES[name].socketFolder ?? []));
    for (const name of databases) await this.#launch(name, signal);
    for (const service of new Set([...databases, ...services])) {
      const script = this.#running.get(service) ?? (await this.#launch(service, signal));
      await this.#untilReady(service, script, signal);
    }
  }

  /** Gives all later programs the same empty folder at each of these paths below /run, and below /var/run. */
  async #shareFolders(paths: string[]): Promise<void> {
    if (paths.length === 0 || this.sandbox.mounts.length > 0) return;
    const { path: folder } = this.sandbox.keep(await createTempFolder());
    for (const target of paths) {
      const source = join(folder, target);
      await mkdir(source, { recursive: true });
      this.sandbox.mounts.push(
        { kind: "write", source, target },
        { kind: "link", source: target, target: `/var${target}` },
      );
    }
  }

  async #launch(service: Service, signal?: AbortSignal): Promise<BackgroundScript> {
    const command =
      typeof service === "string"
        ? {
            ...databaseCommand(service, this.sandbox.settings.env),
            // With a /tmp of its own, it is not ended along with a command that fills theirs.
            mounts: [DATA_FOLDER, "/tmp"].map((target) => ({ kind: "scratch", target }) as const),
            asNobody: true,
          }
        : { script: service.run };
    const starting = this.sandbox
      .openNetwork()
      .then(() => startInBackground(this.sandbox, { ...command, signal }));
    const script = await starting.catch((error) => {
      throw new Error(`${nameOf(service)} did not start: ${messageOf(error)}`, { cause: error });
    });
    this.#running.set(service, script);
    return script;
  }

  async #untilReady(service: Service, script: BackgroundScript, signal?: AbortSignal): Promise<void> {
    const port = portOf(service);
    const isReady = () =>
      typeof service === "string"
        ? READY.test(script.output.text())
        : this.sandbox.network?.ports().includes(port);
    const deadline = performance.now() + START_SECONDS * 1000;
    while (script.exitCode === undefined && performance.now() < deadline) {
      if (isReady()) return;
      await sleep(POLL_MS, undefined, { signal });
    }
    const { exitCode, output } = script;
    this.#running.delete(service);
    await script[Symbol.asyncDispose]();
    const how =
      exitCode === undefined
        ? `nothing listened on port ${port} within ${START_SECONDS} s`
        : `it ended with exit code ${exitCode}${exitCode === 0 ? ", but a service must stay in the foreground" : ""}`;
    throw new Error(withOutput(`${nameOf(service)} did not start: ${how}.`, output.text()));
  }

  async #runStartCommand(signal?: AbortSignal): Promise<void> {
    const { start: script } = this.sandbox.settings;
    if (!script) return;
    const command = { script, confined: true, timeoutMs: START_SECONDS * 1000, signal };
    const { exitCode, output, hostsReset } = await runToEnd(this.sandbox, command);
    this.hostsReset = hostsReset;
    if (exitCode === 0) return;
    const how = exitCode === null ? `took over ${START_SECONDS} s` : `failed with exit code ${exitCode}`;
    throw new Error(withOutput(`The start command ${how}.`, output));
  }
}

const nameOf = (service: Service) =>
  typeof service === "string" ? `The service ${service}` : `The service for port ${service.port}`;

const withOutput = (sentence: string, output: string) =>
  output.trim() ? `${sentence} Its output ends:\n${outputTail(output)}` : sentence;
