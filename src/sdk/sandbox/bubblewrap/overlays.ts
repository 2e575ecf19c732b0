// Tests whether overlay mounts work, and lets Mino read one from outside the sandbox.
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { firstLine } from "../../../util/text.js";
import type { Mount } from "../../workspace/plan.js";
import type { View } from "../../workspace/workspace.js";
import { startProgram } from "../process.js";
import { findBubblewrap } from "./find.js";

type Overlay = Extract<Mount, { kind: "overlay" }>;

const SHOW_WHOLE_HOST = ["--unshare-user", "--die-with-parent", "--dev-bind", "/", "/"];

export function overlayOptions({ lower, writes, target }: Overlay): string[] {
  const top = writes ? ["--overlay", writes.upper, writes.work] : ["--tmp-overlay"];
  return [...sourceOptions(lower), ...top, target];
}

const sourceOptions = (folders: string[]) => folders.flatMap((folder) => ["--overlay-src", folder]);

/** Returns why this cannot be mounted, if so. It tries, since versions and file systems all matter. */
export async function whyNoOverlay(overlay: Overlay): Promise<string | undefined> {
  const bwrap = findBubblewrap();
  if (!bwrap) return "they need Linux";
  // Unmounting an overlay flushes its whole disk. With a PID namespace, bubblewrap ends without waiting for that.
  const options = [...SHOW_WHOLE_HOST, "--unshare-pid", ...overlayOptions(overlay), "/bin/true"];
  const trial = await startProgram(bwrap, options, { env: {} });
  const stderr = text(trial.stderr);
  const [exitCode] = await once(trial, "exit");
  if (exitCode === 0) return undefined;
  const message = (await stderr).trim() || "bubblewrap failed";
  return message.includes("Unknown option") ? "bubblewrap is older than 0.11" : firstLine(message);
}

const overlayable = new Map<string, Promise<boolean>>();

/** Whether a host folder can lie beneath an overlay. Each is tried once in a process. */
export async function canOverlay(folder: string): Promise<boolean> {
  const answer =
    overlayable.get(folder) ??
    whyNoOverlay({ kind: "overlay", lower: [folder], target: folder }).then((why) => !why);
  overlayable.set(folder, answer);
  // A trial that could not be run is no answer to remember.
  answer.catch(() => overlayable.delete(folder));
  return answer;
}

/**
 * Mounts the folders read-only at `target`, the last on top, in a namespace that lasts until the view is
 * disposed. Only the kernel can tell what an overlay shows, since Node cannot read the marks on its folders.
 */
export async function openView(folders: string[], target: string): Promise<View & Disposable> {
  const bwrap = findBubblewrap() ?? "/usr/bin/bwrap";
  const wrapper = [bwrap, ...SHOW_WHOLE_HOST, ...sourceOptions(folders), "--ro-overlay", target];
  // The shell ends when its input does, however Mino ends.
  const args = [...wrapper.slice(1), "/bin/sh", "-c", "echo $$; read _"];
  const holder = await startProgram(bwrap, args, { env: {} });
  const failure = once(holder, "close").then(() => {
    throw new Error("The task's files could not be mounted. Use bash to read them.");
  });
  const [pid] = await Promise.race([once(holder.stdout, "data"), failure]);
  return { prefix: `/proc/${Number(pid)}/root`, wrapper, [Symbol.dispose]: () => holder.stdin.destroy() };
}
