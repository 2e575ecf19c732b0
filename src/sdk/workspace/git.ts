import { spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import { buffer, text } from "node:stream/consumers";
import { stopped } from "../core/abort.js";
import { hasCode, MinoError, messageOf } from "../core/errors.js";
import { ellipsize } from "../core/text.js";
import { hostPath } from "./search-path.js";

export interface GitOptions {
  cwd: string;
  signal?: AbortSignal;
  input?: string | Buffer;
  env?: Readonly<Record<string, string>>;
  /** Overrides every configuration file. */
  config?: Readonly<Record<string, string>>;
}

/** Git with its repository and signal chosen. */
export type Git = (args: readonly string[], options?: Omit<GitOptions, "cwd" | "signal">) => Promise<Buffer>;

const RUN_NOTHING = { "core.hooksPath": devNull, "core.fsmonitor": "false" };

/** Git's other variables choose a repository, an index or a diff program. A hook's are inherited. */
const KEPT_VARIABLES = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|EXEC_PATH$|CEILING_|SSH|SSL_)/;

/** Runs git on the host, with no hooks, and returns all that it prints. Failure is `git_failed`. */
export async function git(args: readonly string[], options: GitOptions): Promise<Buffer> {
  const { cwd, signal, input } = options;
  const child = spawn("git", ["-C", cwd, ...args], { env: environment(options) });
  const stop = () => child.kill("SIGKILL");
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  // If git stops reading, its exit code says why.
  child.stdin.on("error", () => {}).end(input);
  const [output, complaint, [code]] = await Promise.all([
    buffer(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ])
    .catch((cause) => {
      const reason = hasCode(cause, "ENOENT") ? "Install it, or add it to PATH." : messageOf(cause);
      throw new MinoError("git_failed", `Cannot run git. ${reason}`, { cause });
    })
    .finally(() => signal?.removeEventListener("abort", stop));
  if (signal?.aborted) throw stopped(signal);
  if (code === 0) return output;
  throw new MinoError("git_failed", `git ${args[0]} failed: ${ellipsize(complaint.trim(), 1000)}`);
}

function environment({ cwd, env, config }: GitOptions): NodeJS.ProcessEnv {
  const settings = Object.entries({ ...RUN_NOTHING, ...config });
  return {
    ...Object.fromEntries([
      ...Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name)),
      ...settings.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key]),
      ...settings.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value]),
    ]),
    PATH: hostPath(cwd),
    GIT_CONFIG_COUNT: String(settings.length),
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    ...env,
  };
}

/** Git with some options already given. */
export function gitWith(run: Git, given: Pick<GitOptions, "env" | "config">): Git {
  return (args, { input, env, config } = {}) =>
    run(args, { input, env: { ...given.env, ...env }, config: { ...given.config, ...config } });
}

/** The one line that a command prints. */
export async function lineOf(output: Promise<Buffer>): Promise<string> {
  return (await output).toString().replace(/\n$/, "");
}

/** The same, for a command whose failure means "there is none". */
export function lineOrNone(output: Promise<Buffer>): Promise<string | undefined> {
  return lineOf(output).catch((error) => (hasCode(error, "git_failed") ? undefined : Promise.reject(error)));
}

/** What a command prints with `-z`. In Latin-1, a name of any bytes can be handed back to git. */
export function fieldsOf(output: Buffer, encoding: "utf8" | "latin1" = "utf8"): string[] {
  return output.toString(encoding).split("\0").slice(0, -1);
}

export interface RawChange {
  path: string;
  /** Differs from `path` in a rename. */
  oldPath: string;
  /** A, D, M, R, T or U. */
  status: string;
  oldMode: string;
  mode: string;
  oldId: string;
  id: string;
}

/** Reads the fields of `--raw -z`. */
export function rawChanges(fields: readonly string[]): RawChange[] {
  const changes: RawChange[] = [];
  let next = 0;
  const take = () => fields[next++] ?? "";
  while (next < fields.length) {
    const [oldMode = "", mode = "", oldId = "", id = "", score = ""] = take().slice(1).split(" ");
    const [status, oldPath] = [score.charAt(0), take()];
    changes.push({ path: status === "R" ? take() : oldPath, oldPath, status, oldMode, mode, oldId, id });
  }
  return changes;
}
