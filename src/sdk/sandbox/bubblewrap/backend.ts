// Confines a program on Linux, in namespaces that bubblewrap makes for it.
import type { ChildProcess } from "node:child_process";
import { closeSync } from "node:fs";
import type { Mount } from "../../workspace/plan.js";
import type { Backend, Confinement, Program } from "../backend.js";
import type { Limits } from "../limits.js";
import { signalGroup, startProcess } from "../process.js";
import { bubblewrapCommand } from "./arguments.js";
import { etcMount } from "./etc.js";
import { layersOf, removeLinksToMountPoints } from "./layers.js";
import { canOverlay } from "./overlays.js";
import { withOpenProxy, withProxy } from "./proxy.js";
import { holdStandIns } from "./stand-ins.js";

/** The Node that opens the proxy's sockets may lie in a folder that commands do not see. */
const NODE: Mount = { kind: "read", source: process.execPath, target: process.execPath };

/** Most commands have ended by then, and so are never measured. */
const FIRST_MEASURE_MS = 250;

/** The kernel counts threads, of which an honest program may have many for each process. */
const SPARE_THREADS = 8192;

export const bubblewrap = (bwrap: string): Backend => ({
  canMount: true,
  canOverlay,
  start: (program, confinement) => start(bwrap, program, confinement),
  async openNetwork(proxy) {
    const namespace = await (await import("./network.js")).openNamespace(bwrap, proxy);
    return {
      ...namespace,
      start(program, confinement) {
        const joining = confinement.proxy ? withOpenProxy(program, confinement.proxy) : program;
        return start(bwrap, joining, { ...confinement, proxy: undefined }, namespace.enter());
      },
    };
  },
});

/** `enter` is the command line that joins a network. Without one, the program has a network of its own. */
async function start(bwrap: string, program: Program, confinement: Confinement, enter: string[] = []) {
  const { plan, proxy, limits, onStop } = confinement;
  const etc = await etcMount(plan);
  const proxied = proxy && withProxy(program, proxy);
  onStop(holdStandIns(plan));
  const layers = layersOf({ ...plan, mounts: [etc, ...plan.mounts, ...(proxy ? [NODE] : [])] });
  for (const folder of plan.privateFolders) removeLinksToMountPoints(folder, layers);
  const inputs: (number | Buffer)[] = [];
  try {
    const joinsNetwork = enter.length > 0;
    const args = bubblewrapCommand(proxied?.program ?? program, plan, layers, inputs, { joinsNetwork });
    const options = { kind: program.kind, cwd: "/", env: {}, inputs, channel: Boolean(proxy) };
    return startProcess({ ...options, argv: [...enter, bwrap, ...args], prelude: backstop(limits) }).then(
      (child) => {
        if (program.kind === "command") holdToLimits(child, confinement);
        return proxied?.attach(child) ?? child;
      },
    );
  } finally {
    // The child has its copies already. Closing ours before any await keeps many starts from using up the descriptors.
    for (const input of inputs) if (typeof input === "number") closeSync(input);
  }
}

/**
 * For a program that grows faster than it is measured: when memory runs out the kernel picks it, and not Mino,
 * and it can add only so many threads to those that the machine has now.
 */
const backstop = ({ processes }: Limits) => `{
  echo 1000 >/proc/self/oom_score_adj
  read -r _ _ _ _threads _ </proc/loadavg && ulimit -u $((\${_threads#*/} + ${processes + SPARE_THREADS}))
} 2>/dev/null`;

function holdToLimits(child: ChildProcess, { plan, limits, onLimit, onStop }: Confinement): void {
  const stopped = new AbortController();
  async function watch() {
    const { limitPassed } = await import("./usage.js");
    const name = await limitPassed(child.pid ?? 0, plan, limits, stopped.signal);
    stopped.signal.throwIfAborted();
    onLimit(name);
    signalGroup(child, "SIGKILL");
  }
  const timer = setTimeout(() => {
    onStop(() => stopped.abort());
    watch().catch(() => {});
  }, FIRST_MEASURE_MS).unref();
  onStop(() => clearTimeout(timer));
}
