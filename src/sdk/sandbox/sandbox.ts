import { Semaphore } from "../../util/semaphore.js";
import { isLoopback, parseEntry } from "../workspace/hosts.js";
import type { Mount, Plan, PlanRequest } from "../workspace/plan.js";
import type { SandboxSettings } from "../workspace/sandbox-options.js";
import type { Scratch } from "../workspace/scratch.js";
import { portOf } from "../workspace/service-options.js";
import { serviceVariables } from "../workspace/service-variables.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Network } from "./backend.js";
import { confiningBackend } from "./choose.js";
import type { HostProxy } from "./proxy/server.js";

/**
 * What the programs of one session or task share, for as long as that lasts: /tmp, the background scripts, and the
 * network in which those are reached. Each program gets a plan and other namespaces of its own, so that it sees
 * what is protected when it starts, and leaves no process behind.
 */
export class Sandbox implements AsyncDisposable {
  readonly settings: SandboxSettings;
  /** Added to the plan of every later program. */
  readonly mounts: Mount[] = [];
  /** The plan of the last confined program, from which a file tool learns where that program's /tmp is. */
  latestPlan?: Plan;
  /** Until `openNetwork` is called, each program has a network of its own. */
  network?: Network & { proxy?: HostProxy };
  /** The scripts that have failed for want of any network. */
  readonly failedOffline = new Set<string>();
  #temp?: Scratch;
  readonly #kept: (Disposable | AsyncDisposable)[] = [];
  /** What is shared is made by one caller at a time. If that fails, as on a full disk, the next one tries again. */
  readonly #making = new Semaphore(1);

  constructor(
    readonly workspace: Workspace,
    settings: SandboxSettings,
  ) {
    this.settings = withPrivatePorts(settings);
  }

  async plan(request: Omit<PlanRequest, "settings" | "tempFolder">): Promise<Plan> {
    const tempFolder = () =>
      this.#making.use(request.signal, async () => {
        this.#temp ??= this.keep(await (await import("./temp-folder.js")).createTempFolder());
        return this.#temp.path;
      });
    const plan = await this.workspace.plan({ ...request, settings: this.settings, tempFolder });
    const env = { ...plan.env, ...serviceVariables(this.settings) };
    this.latestPlan = { ...plan, mounts: [...plan.mounts, ...this.mounts], env };
    return this.latestPlan;
  }

  /** The caller closes it. */
  async makeProxy(): Promise<HostProxy> {
    return new (await import("./proxy/server.js")).HostProxy(this.settings);
  }

  /** Holds from now on, also in the sandboxes of subagents, which share these settings. */
  allowHost(entry: string): void {
    this.settings.hosts = [...new Set([...this.settings.hosts, entry])];
  }

  /** Makes the private network that all later programs join, unless there is one. */
  openNetwork(): Promise<Network> {
    return this.#making.use(undefined, async () => {
      if (this.network) return this.network;
      const backend = confiningBackend();
      if (!backend?.openNetwork) throw new Error("a private network needs Linux.");
      // No port can be added later, so the proxy is there in case the user allows a host.
      const proxy =
        this.settings.hosts.length > 0 || !this.workspace.isCheckout ? await this.makeProxy() : undefined;
      this.keep({ [Symbol.dispose]: () => proxy?.close() });
      this.network = { ...this.keep(await backend.openNetwork(proxy)), proxy };
      return this.network;
    });
  }

  /** The resource is disposed with the sandbox, before those that were kept earlier. */
  keep<T extends Disposable | AsyncDisposable>(resource: T): T {
    this.#kept.push(resource);
    return resource;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using _finishedMaking = await this.#making.enter();
    this.#temp = undefined;
    for (const resource of this.#kept.splice(0).reverse()) {
      await using _resource = resource;
    }
  }
}

/** A service's port never leads to the user's own server, even if `hosts` lists that or the service fails to start. */
export function withPrivatePorts(settings: SandboxSettings): SandboxSettings {
  if (settings.services.length === 0) return settings;
  const ports = settings.services.map(portOf);
  const hosts = settings.hosts.filter((entry) => {
    const { host, port = 0 } = parseEntry(entry);
    return !(isLoopback(host) && ports.includes(port));
  });
  return { ...settings, hosts, network: false };
}
