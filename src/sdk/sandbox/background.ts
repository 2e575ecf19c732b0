import { once } from "../../util/once.js";
import type { Mount, Plan } from "../workspace/plan.js";
import { confiningBackend } from "./choose.js";
import type { CappedOutput } from "./output.js";
import { unrefProcess } from "./process.js";
import type { Sandbox } from "./sandbox.js";
import { type Script, startScript } from "./script.js";

/** A script that runs beside a sandbox's commands. Disposing of it, or of the sandbox, ends it. */
export interface BackgroundScript extends AsyncDisposable {
  output: CappedOutput;
  /** Is set once it has ended. */
  exitCode?: number;
  ended: Promise<void>;
  /** An unconfined script has none. */
  plan?: Plan;
}

/**
 * Starts a script that later commands can reach on loopback. It never keeps Mino's process alive.
 * The caller must hold the workspace's admission, as for any command, but only until this returns.
 */
export async function startInBackground(
  sandbox: Sandbox,
  {
    mounts = [],
    confined = true,
    signal = new AbortController().signal,
    ...script
  }: Script & { mounts?: Mount[]; confined?: boolean; signal?: AbortSignal },
): Promise<BackgroundScript> {
  const { network, hosts } = sandbox.settings;
  const usesHostNetwork = !confined || (network && hosts.length === 0) || !confiningBackend()?.openNetwork;
  if (!usesHostNetwork) await sandbox.openNetwork();
  const adjust = (plan: Plan): Plan => ({
    ...plan,
    privateFolders: plan.privateFolders.map(withOwnWrites),
    mounts: [...plan.mounts.map(withOwnWrites), ...mounts],
  });
  const running = await startScript(sandbox, { ...script, confined, signal, adjust, isLasting: true });
  const { child, output, limitsPassed, plan } = running;
  unrefProcess(child);
  const stop = once(running.stop);
  const ended = running.exited.then((exitCode) => {
    stop();
    output.addLines(limitsPassed);
    background.exitCode = exitCode;
  });
  const background: BackgroundScript = sandbox.keep({
    output,
    ended,
    plan,
    async [Symbol.asyncDispose]() {
      child.ref();
      stop();
      await ended;
    },
  });
  return background;
}

/** Two overlays cannot write to one folder at once. So the script reads what commands wrote, and writes to memory. */
function withOwnWrites(mount: Mount): Mount {
  if (mount.kind !== "overlay" || !mount.writes) return mount;
  return { kind: "overlay", lower: [...mount.lower, mount.writes.upper], target: mount.target };
}
