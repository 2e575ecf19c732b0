import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { gitFolderOf, repositoryTop } from "../../git/top.js";
import { explainShortage, PROGRAMS_AT_ONCE } from "../../util/programs.js";
import { Semaphore } from "../../util/semaphore.js";
import { isSharedService } from "../workspace/hosts.js";
import { type Command, type CommandResult, runToEnd } from "./foreground.js";
import { jobsOf } from "./jobs.js";
import { MACHINE_MEMORY_MB } from "./limits.js";
import type { Sandbox } from "./sandbox.js";
import type { Services } from "./services/services.js";

export type { CommandResult };

/** Commands are counted apart from plain programs, since a launch waits for some of those. */
const anywhere = new Semaphore(PROGRAMS_AT_ONCE);

/** Tasks on benches all build and test. Each gets a third of a core and 2 GB, and a small machine still runs two. */
const onBenches = new Semaphore(
  Math.max(2, Math.min(3 * availableParallelism(), Math.floor(MACHINE_MEMORY_MB / 2048))),
);

/** One sandbox's `start` must not reset a shared database under another's command. */
const onSharedServices = new Semaphore(1);

/** Runs a bash script in the sandbox's workspace. Whatever it started ends with it. */
export async function runCommand(sandbox: Sandbox, command: Command): Promise<CommandResult> {
  const { script, confined, signal = new AbortController().signal } = command;
  const { workspace, settings } = sandbox;
  const resetsSharedService = settings.start !== "" && settings.hosts.some(isSharedService);
  try {
    // These waits take none of the command's time.
    using _admitted = confined ? await workspace.admit({ script, signal }) : undefined;
    using _turn = resetsSharedService ? await onSharedServices.enter(signal) : undefined;
    using _benchPlace = workspace.isCheckout ? await onBenches.enter(signal) : undefined;
    using _place = await anywhere.enter(signal);
    await jobsOf(sandbox).stopOutdated(signal);
    const services = confined && (await startServices(sandbox, signal));
    const recovered = await recoverGit(sandbox);
    const takeNews = () => [...recovered.splice(0), ...(services ? services.takeNews() : [])];
    const result = await runToEnd(sandbox, command, takeNews);
    if (!services) return result;
    return { ...result, startFailure: services.failure, hostsReset: services.hostsReset };
  } catch (error) {
    if (!signal.aborted) throw explainShortage(error);
    return { output: "", ended: "cancelled", exitCode: null };
  }
}

/** If Mino was killed while git wrote, a stash or a commit may be only in the private copy of git's folder. */
async function recoverGit(sandbox: Sandbox): Promise<string[]> {
  const { workspace, settings } = sandbox;
  const top = !workspace.isCheckout && settings.project === "write" && repositoryTop(workspace.root);
  if (!top || !existsSync(join(gitFolderOf(top), "mino"))) return [];
  const [own] = (await import("./git/repositories.js")).repositoriesAround([top], sandbox);
  return own ? (await (await import("./git/carry-back.js")).recover(own)).map((note) => `${note}\n`) : [];
}

/** Resolves to the sandbox's services, if it has any, once they have started. */
export async function startServices(sandbox: Sandbox, signal: AbortSignal): Promise<Services | undefined> {
  if (sandbox.settings.services.length === 0 && !sandbox.settings.start) return undefined;
  const services = (await import("./services/services.js")).servicesOf(sandbox);
  await services.start(signal);
  return services;
}
