// The only place that starts git on the host.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { devNull } from "node:os";
import { buffer, text } from "node:stream/consumers";
import { hasCode, messageOf } from "../util/errors.js";
import { retryForDescriptors, startProgram } from "../util/programs.js";
import { ellipsize } from "../util/text.js";
import { hostPath } from "./search-path.js";

class GitError extends Error {
  readonly code = "git_failed";
}

export interface GitOptions {
  cwd: string;
  signal?: AbortSignal;
  input?: string | Buffer;
  env?: Readonly<Record<string, string>>;
  /** Overrides every configuration file. */
  config?: Readonly<Record<string, string>>;
  /** Takes the output as it comes, so that none of it is kept or returned. */
  onOutput?: (chunk: Buffer) => void;
  /** Fails at once if file descriptors are short, for a caller that waits for them itself. */
  noWait?: boolean;
}

/** Runs git in a repository, and with a signal, that are already chosen. */
export type Git = (args: readonly string[], options?: Omit<GitOptions, "cwd" | "signal">) => Promise<Buffer>;

/** Git holds a file whole in memory, unless it is over this size. */
export const STREAM_LARGE_FILES = { "core.bigFileThreshold": "4m" };

const NO_HOOKS = { "core.hooksPath": devNull, "core.fsmonitor": "false" };

/** Other GIT_ variables are dropped: inherited from a hook, they would choose another repository or index. */
const KEPT_VARIABLES = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|EXEC_PATH$|CEILING_|SSH|SSL_)/;

interface StartOptions {
  /** No program is taken from this folder's repository, even if it is on PATH. */
  project: string;
  env: NodeJS.ProcessEnv;
  /** Kills git, or ends its wait for descriptors. */
  signal?: AbortSignal;
  /** A program, with its arguments, that starts git in another mount namespace. */
  wrapper?: readonly string[];
  noWait?: boolean;
}

export function startGit(
  args: readonly string[],
  start: StartOptions,
): Promise<ChildProcessWithoutNullStreams> {
  const { project, env, signal, wrapper = [], noWait } = start;
  const [program = "git", ...rest] = [...wrapper, "git", ...args];
  const options = { env: { ...env, PATH: hostPath(project) }, signal, killSignal: "SIGKILL" } as const;
  const startNow = () => startProgram(program, rest, options);
  return noWait ? startNow() : retryForDescriptors(startNow, signal);
}

/** Runs git with no hooks, and returns all that it prints. Rejects with a `GitError`, or the signal's reason. */
export async function git(args: readonly string[], options: GitOptions): Promise<Buffer> {
  const { signal } = options;
  const [output, stderr, code] = await runToEnd(args, options).catch((cause) => {
    signal?.throwIfAborted();
    const reason = hasCode(cause, "ENOENT") ? "Install it, or add it to PATH." : messageOf(cause);
    throw new GitError(`Cannot run git. ${reason}`, { cause });
  });
  signal?.throwIfAborted();
  if (code === 0) return output;
  throw new GitError(`git ${args[0]} failed: ${ellipsize(stderr.trim(), 1000)}`);
}

async function runToEnd(args: readonly string[], options: GitOptions) {
  const { cwd, signal, input, onOutput, noWait } = options;
  const child = await startGit(["-C", cwd, ...args], {
    project: cwd,
    env: environment(options),
    signal,
    noWait,
  });
  // If git stops reading, its exit code says why.
  child.stdin.on("error", () => {}).end(input);
  return Promise.all([
    onOutput ? handOver(child.stdout, onOutput) : buffer(child.stdout),
    text(child.stderr),
    // Even a killed git is waited for, so that its files can then be removed.
    new Promise<number | null>((resolve) => child.on("close", resolve)),
  ]);
}

async function handOver(output: AsyncIterable<Buffer>, take: (chunk: Buffer) => void): Promise<Buffer> {
  for await (const chunk of output) take(chunk);
  return Buffer.alloc(0);
}

function environment({ env, config }: GitOptions): NodeJS.ProcessEnv {
  const settings = Object.entries({ ...NO_HOOKS, ...config });
  return {
    ...Object.fromEntries([
      ...Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name)),
      ...settings.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key]),
      ...settings.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value]),
    ]),
    GIT_CONFIG_COUNT: String(settings.length),
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    ...env,
  };
}

/** Returns a `Git` that adds these variables and settings to every call. */
export function gitWith(run: Git, given: Pick<GitOptions, "env" | "config">): Git {
  return (args, { env, config, ...rest } = {}) =>
    run(args, { ...rest, env: { ...given.env, ...env }, config: { ...given.config, ...config } });
}
