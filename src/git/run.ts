// The only place that starts git on the host.
import { devNull } from "node:os";
import { buffer } from "node:stream/consumers";
import { hasCode, isOutOfDescriptors, messageOf } from "../util/errors.js";
import { ProgramFailure, type ProgramOptions, streamProgram } from "../util/programs.js";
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
  /** Starts git somewhere else than on the host, with none of this process's variables. */
  runner?: GitRunner;
}

/** Yields git's output, and throws a `ProgramFailure` if it fails. */
export type GitRunner = (
  args: readonly string[],
  options: Pick<GitOptions, "input" | "signal"> & { env: Record<string, string> },
) => AsyncGenerator<Buffer>;

/** Runs git in a repository, and with a signal, that are already chosen. */
export type Git = (args: readonly string[], options?: Omit<GitOptions, "cwd" | "signal">) => Promise<Buffer>;

/** Git holds a file whole in memory, unless it is over this size. */
export const STREAM_LARGE_FILES = { "core.bigFileThreshold": "4m" };

const NO_HOOKS = { "core.hooksPath": devNull, "core.fsmonitor": "false" };

/** Other GIT_ variables are dropped: inherited from a hook, they would choose another repository or index. */
const KEPT_VARIABLES =
  /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|EXEC_PATH$|ALLOW_PROTOCOL$|CEILING_|SSH|SSL_)/;

interface StreamOptions extends Omit<ProgramOptions, "cwd"> {
  /** No program is taken from this folder's repository, even if it is on PATH. */
  project: string;
  /** A program, with its arguments, that starts git in another mount namespace. */
  wrapper?: readonly string[];
}

/** Yields git's output, with only the variables that are given. */
export function streamGit(args: readonly string[], options: StreamOptions): AsyncGenerator<Buffer> {
  const { project, env, wrapper = [] } = options;
  const [program = "git", ...rest] = [...wrapper, "git", ...args];
  return streamProgram(program, rest, { ...options, env: { ...env, PATH: hostPath(project) } });
}

/** Runs git with no hooks, and returns all that it prints. Rejects with a `GitError`, or the signal's reason. */
export async function git(args: readonly string[], options: GitOptions): Promise<Buffer> {
  const { cwd, signal, input, onOutput, runner } = options;
  try {
    const [words, env] = [["-C", cwd, ...args], environment(options)];
    const inherited = Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name));
    const output = runner
      ? runner(words, { env, input, signal })
      : streamGit(words, { project: cwd, env: { ...Object.fromEntries(inherited), ...env }, input, signal });
    if (!onOutput) return await buffer(output);
    for await (const chunk of output) onOutput(chunk);
    return Buffer.alloc(0);
  } catch (cause) {
    signal?.throwIfAborted();
    // Callers take a `GitError` to mean that something is absent, of which a shortage says nothing.
    if (isOutOfDescriptors(cause)) throw cause;
    if (cause instanceof ProgramFailure)
      throw new GitError(`git ${args[0]} failed: ${ellipsize(cause.message, 1000)}`);
    const reason = hasCode(cause, "ENOENT") ? "Install it, or add it to PATH." : messageOf(cause);
    throw new GitError(`Cannot run git. ${reason}`, { cause });
  }
}

function environment({ env, config }: GitOptions): Record<string, string> {
  const settings = Object.entries({ ...NO_HOOKS, ...config });
  return {
    ...Object.fromEntries([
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
export function gitWith(run: Git, given: Pick<GitOptions, "env" | "config" | "runner">): Git {
  return (args, { env, config, ...rest } = {}) =>
    run(args, {
      ...(given.runner && { runner: given.runner }),
      ...rest,
      env: { ...given.env, ...env },
      config: { ...given.config, ...config },
    });
}
