import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { finished } from "node:stream/promises";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { knownSecrets } from "../../util/secrets.js";
import type { Program } from "./backend.js";
import { type LaunchOptions, launch, type Running } from "./launch.js";
import { CappedOutput } from "./output.js";
import { signalGroup } from "./process.js";
import type { Sandbox } from "./sandbox.js";
import { wantsProxy } from "./wanted-hosts.js";

/** The default of `env` is the user's variables. */
export interface Script extends Partial<Pick<Program, "env" | "asNobody">> {
  script: string;
  /** Gets the output as it comes, up to 1 MiB. */
  onOutput?(text: string): void;
}

interface RunningScript extends Running {
  output: CappedOutput;
  /** Resolves to the exit code, as a shell would give it, once all the output has been read. */
  exited: Promise<number>;
}

/** How long an unconfined job that ignores SIGTERM may keep the output open. */
const DRAIN_MS = 1000;

/** Starts a bash script, and collects its output. The caller must stop it. */
export async function startScript(sandbox: Sandbox, options: Script & LaunchOptions): Promise<RunningScript> {
  const { script, env = sandbox.settings.env, asNobody, onOutput } = options;
  const argv = ["bash", "--noprofile", "--norc", "-c", script];
  // Told that it is offline, uv would never ask the proxy for the host.
  const online: Program["env"] = sandbox.failedOffline.has(script) ? { UV_OFFLINE: "0" } : {};
  const program: Program = { kind: "command", argv, env: { ...online, ...env }, asNobody };
  const running = await launch(sandbox, program, { ...options, wantsProxy: wantsProxy(sandbox, script) });
  const { env: given, notSecret } = sandbox.settings;
  const mayBeSecret = Object.fromEntries(Object.entries(given).filter(([name]) => !notSecret.includes(name)));
  const output = new CappedOutput([...knownSecrets(mayBeSecret), ...running.secrets], onOutput);
  return { ...running, output, exited: collect(running.child, output) };
}

async function collect(child: ChildProcess, output: CappedOutput): Promise<number> {
  const streams = [child.stdout, child.stderr].filter((stream) => stream !== null);
  for (const stream of streams) stream.setEncoding("utf8").on("data", (text) => output.add(text));
  const drained = Promise.allSettled(streams.map((stream) => finished(stream, { writable: false })));
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  signalGroup(child, "SIGTERM");
  await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false }).then(() => setImmediate())]);
  return code ?? 128 + constants.signals[signal];
}
