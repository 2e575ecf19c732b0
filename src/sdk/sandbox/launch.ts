import type { ChildProcess } from "node:child_process";
import { secretsInOpenedFiles } from "../workspace/closed/opened-files.js";
import { minimalEnvironment, userEnvironment } from "../workspace/environment.js";
import type { Plan, PlanRequest } from "../workspace/plan.js";
import { withOwnRegistries } from "../workspace/toolchains/registries.js";
import type { Confinement, Program } from "./backend.js";
import { confiningBackend } from "./choose.js";
import { limitNote, limitsOf } from "./limits.js";
import { killGroup, startProcess } from "./process.js";
import type { Sandbox } from "./sandbox.js";

/** An unconfined program has no plan and no proxy. */
export interface Running extends Partial<Pick<Confinement, "plan" | "proxy">> {
  child: ChildProcess;
  /** The secrets in the files that the user has opened, as they were before the program could change them. */
  secrets: string[];
  /** Gets a sentence if the program is ended for passing a limit. */
  limitsPassed: string[];
  /** Kills all that is left of the program, and tidies up. Call it exactly once. */
  stop(): void;
}

export interface LaunchOptions extends Pick<PlanRequest, "isLasting"> {
  /** A confined program runs in the sandbox or not at all. */
  confined: boolean;
  signal: AbortSignal;
  /** It seems to download. So it gets a proxy even if no host is listed, and the user's choice of registries. */
  wantsProxy?: boolean;
  /** Changes the plan for this program alone. */
  adjust?(plan: Plan): Plan | Promise<Plan>;
}

/** Starts a command or a server. */
export async function launch(sandbox: Sandbox, program: Program, options: LaunchOptions): Promise<Running> {
  const { signal, isLasting, adjust = (plan) => plan } = options;
  signal.throwIfAborted();
  if (!options.confined) return launchUnconfined(sandbox, program);
  const backend = confiningBackend();
  if (!backend) throw new Error("This machine has no sandbox. Run `mino doctor` to see how to get one.");
  const request = { kind: program.kind, abilities: backend, isLasting, signal };
  let plan = await adjust(await sandbox.plan(request));
  if (options.wantsProxy) plan = withOwnRegistries(plan, sandbox.settings.hosts, backend.canMount);
  signal.throwIfAborted();
  const secrets = secretsInOpenedFiles(plan.cwd, sandbox.settings);
  const { network } = sandbox;
  const hasProxy = sandbox.settings.hosts.length > 0 || options.wantsProxy;
  const proxy = hasProxy ? (network?.proxy ?? (await sandbox.makeProxy())) : undefined;
  const cleanUps: (() => void)[] = network ? [] : [() => proxy?.close()];
  const stop = () => {
    for (const cleanUp of cleanUps.toReversed()) cleanUp();
  };
  const limits = limitsOf(sandbox.settings.limits);
  const limitsPassed: string[] = [];
  try {
    const child = await (network ?? backend).start(program, {
      plan,
      proxy,
      limits,
      onLimit: (name) => limitsPassed.push(limitNote(name, limits)),
      onStop: (cleanUp) => cleanUps.push(cleanUp),
    });
    cleanUps.push(() => killGroup(child));
    return { child, plan, proxy, secrets, limitsPassed, stop };
  } catch (error) {
    stop();
    throw error;
  }
}

/** The program has the user's own rights, but gets none of Mino's keys. */
async function launchUnconfined({ workspace, settings }: Sandbox, program: Program): Promise<Running> {
  const secrets = secretsInOpenedFiles(workspace.root, settings);
  const isUsersOwn = program.kind === "command" && !workspace.isCheckout;
  const env = { ...(isUsersOwn ? userEnvironment() : minimalEnvironment()), ...program.env };
  const child = await startProcess({ ...program, cwd: program.cwd ?? workspace.root, env });
  return { child, secrets, limitsPassed: [], stop: () => killGroup(child) };
}
