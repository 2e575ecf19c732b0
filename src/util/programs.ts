// Mino starts every program through this file, so that a failed start is a rejection and never ends this process.
import type { ChildProcess, ChildProcessWithoutNullStreams, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { text } from "node:stream/consumers";
import { isOutOfDescriptors } from "./errors.js";

/** Programs leave this many descriptors free, for the logs, sockets and files of the rest of the process. */
const SPARE_DESCRIPTORS = 32;
/** A waiting start is also tried this often, since descriptors can come free with no program ending. */
const RETRY_MS = 200;
/** A wait is given up once there has been no program left to end for this long. */
const MAX_IDLE_MS = 5000;

/** Counts the running programs that will end by themselves, and so free their descriptors. */
let endingPrograms = 0;
let lastEndAt = 0;
const waiting = new Set<() => void>();
let retryTimer: NodeJS.Timeout | undefined;

interface StartOptions extends SpawnOptions {
  /** It runs until it is stopped, as a server does, so nobody waits for its descriptors. */
  staysOpen?: boolean;
}

/** Starts a program at once, or rejects. Call it inside `retryForDescriptors`. */
export function startProgram(
  file: string,
  args: readonly string[],
  options: StartOptions & { stdio?: undefined },
): Promise<ChildProcessWithoutNullStreams>;
export function startProgram(
  file: string,
  args: readonly string[],
  options: StartOptions,
): Promise<ChildProcess>;
export async function startProgram(file: string, args: readonly string[], options: StartOptions) {
  const { staysOpen, ...spawnOptions } = options;
  const stdio = Array.isArray(options.stdio) ? options.stdio : ["pipe", "pipe", "pipe"];
  // Node leaks the pipes of a start that runs out of descriptors halfway. It needs one more pipe for itself.
  const pipes = stdio.filter((kind) => typeof kind === "string").length + 1;
  requireDescriptors(2 * pipes + (endingPrograms > 0 ? SPARE_DESCRIPTORS : 0));
  // It is loaded here, so that a process that starts no program does not pay for the module.
  const child = process.getBuiltinModule("node:child_process").spawn(file, args, spawnOptions);
  // Without a listener, a failed kill or message would be thrown at the whole process.
  child.on("error", () => {});
  if (child.pid === undefined) await once(child, "spawn");
  if (!staysOpen) endingPrograms++;
  child.once("close", () => {
    if (!staysOpen) endingPrograms--;
    lastEndAt = performance.now();
    wakeNext();
  });
  wakeNext();
  return child;
}

/** Calls `start` again while it fails for lack of file descriptors. It must hold none once it has failed. */
export async function retryForDescriptors<T>(start: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const startedAt = performance.now();
  for (;;) {
    try {
      return await start();
    } catch (cause) {
      if (!isOutOfDescriptors(cause)) throw cause;
      signal?.throwIfAborted();
      if (endingPrograms === 0 && performance.now() - Math.max(startedAt, lastEndAt) > MAX_IDLE_MS) {
        wakeNext();
        const message = "Too many files are open to start a program. Raise the limit with `ulimit -n`.";
        throw Object.assign(new Error(message, { cause }), { code: "EMFILE" });
      }
    }
    await nextChance(signal);
  }
}

/**
 * Resolves when the program has exited, which can be well before its output is closed.
 * If it fails, the error is what it wrote to stderr.
 */
export async function runProgram(
  file: string,
  args: readonly string[],
  options: Pick<SpawnOptions, "cwd" | "env">,
) {
  const child = await retryForDescriptors(() => startProgram(file, args, options));
  child.stdin.destroy();
  const [stdout, stderr] = [text(child.stdout).catch(() => ""), text(child.stderr).catch(() => "")];
  const [code] = await once(child, "exit");
  if (code !== 0) throw new Error((await stderr).trim() || `${file} failed`);
  return { stdout };
}

/** Throws unless this many descriptors are free. Opening them is the only test that every system has. */
function requireDescriptors(count: number): void {
  const opened: number[] = [];
  try {
    while (opened.length < count) opened.push(openSync(devNull, "r"));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

function nextChance(signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    function wake() {
      signal?.removeEventListener("abort", wake);
      waiting.delete(wake);
      if (waiting.size === 0) clearInterval(retryTimer);
      resolve();
    }
    signal?.addEventListener("abort", wake);
    if (waiting.size === 0) retryTimer = setInterval(wakeNext, RETRY_MS);
    waiting.add(wake);
  });
}

/** Wakes only one waiting start, since most would fail again. Each program that starts or ends wakes another. */
function wakeNext(): void {
  const [next] = waiting;
  next?.();
}
