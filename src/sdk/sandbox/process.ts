import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptions,
  spawn,
} from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { attempt } from "../../util/paths.js";
import { explainShortage } from "../../util/programs.js";
import type { Program } from "./backend.js";

interface ProcessOptions extends Program {
  cwd: string;
  /** The program gets these as descriptors from `FIRST_INPUT` upwards. Bytes arrive through a pipe. */
  inputs?: readonly (number | Buffer)[];
  /** Gives it Node's channel for messages, which can carry sockets. */
  channel?: boolean;
  /** Lines of bash that run in its process just before it. */
  prelude?: string;
}

export const FIRST_INPUT = 4;

const hasProcessGroups = process.platform !== "win32";

export const BASH = "/bin/bash";

/** Bash starts every child with this script. It takes "command" or "server", the first unused descriptor, and the program. */
const WRAPPER_SCRIPT = `
# What Mino inherited from its own parent is not for the child.
for _fd in /dev/fd/*; do
  _fd=\${_fd##*/}
  [[ $_fd != '*' && $_fd -ge $2 ]] && eval "exec $_fd>&-"
done

# The watcher and the cat below ignore SIGTERM, so that they keep working while the program shuts down.
trap '' TERM

# Mino holds the other end of descriptor 3 and never writes. However Mino ends, the read returns.
# This also covers the moments before bubblewrap has armed --die-with-parent.
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
exec 3<&-

# Node's pipes are sockets, on which "> /dev/stderr" fails.
if [[ $1 == command ]]; then exec > >(exec /bin/cat) 2>&1; fi

trap - TERM
shift 2
`;

/** Starts a program, with no variables but `env`, in a process group of its own that cannot outlive Mino. */
export async function startProcess(program: ProcessOptions): Promise<ChildProcess> {
  const { kind, argv, cwd, env, inputs = [] } = program;
  const extra = [
    ...inputs.map((input) => (typeof input === "number" ? input : "pipe")),
    ...(program.channel ? (["ipc"] as const) : []),
  ];
  const script = `${WRAPPER_SCRIPT}${program.prelude ?? ""}\nexec -- "$@"`;
  const wrapper = [BASH, "--norc", "-c", script, "mino", kind, String(FIRST_INPUT + extra.length)];
  const [file = "", ...args] = existsSync(BASH) ? [...wrapper, ...argv] : argv;
  const stdin = kind === "command" ? "ignore" : "pipe";
  const child = await startProgram(file, args, {
    cwd,
    env,
    detached: hasProcessGroups,
    stdio: [stdin, "pipe", "pipe", "pipe", ...extra],
  });
  for (const [index, input] of inputs.entries()) {
    if (typeof input !== "number") (child.stdio.at(FIRST_INPUT + index) as Socket).end(input);
  }
  return child;
}

/** Starts a program whose descriptors and lifetime the sandbox manages. A failed start is a rejection. */
export async function startProgram<Options extends SpawnOptions>(
  file: string,
  args: readonly string[],
  options: Options,
) {
  const child = spawn(file, args, options);
  // Without a listener, a failed kill or message would be thrown at the whole process.
  child.on("error", () => {});
  if (child.pid === undefined)
    await once(child, "spawn").catch((error) => Promise.reject(explainShortage(error)));
  // A program that ends before it has read its input says why in its output.
  for (const pipe of pipesOf(child)) pipe.on("error", () => {});
  return child as "stdio" extends keyof Options ? ChildProcess : ChildProcessWithoutNullStreams;
}

const pipesOf = (child: ChildProcess) => child.stdio.filter((pipe) => pipe) as Socket[];

/** Lets Mino's process end while the child runs. */
export function unrefProcess(child: ChildProcess): void {
  // Under Bun, standard input has no such method.
  for (const handle of [child, ...pipesOf(child)]) handle.unref?.();
}

export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  const { pid } = child;
  // This fails if all of it has ended already.
  if (pid !== undefined) attempt(() => process.kill(hasProcessGroups ? -pid : pid, signal));
}

export function killGroup(child: ChildProcess): void {
  signalGroup(child, "SIGKILL");
  for (const pipe of pipesOf(child)) pipe.destroy();
}
