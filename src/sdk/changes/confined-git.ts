// Whoever can write to a repository can have git read any file: through a link, a setting or a list of borrowed
// objects, and at any moment. No check can keep up with that, so here git runs in the sandbox.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { configText, pathFrom, ruleFiles, type Setting } from "../../git/config.js";
import { lineOrNone } from "../../git/output.js";
import type { GitRunner } from "../../git/run.js";
import { ProgramFailure } from "../../util/programs.js";
import { MinoError } from "../core/errors.js";
import type { Backend, Confinement } from "../sandbox/backend.js";
import { sandboxAvailability } from "../sandbox/check.js";
import { confiningBackend } from "../sandbox/choose.js";
import { limitsOf } from "../sandbox/limits.js";
import { killGroup } from "../sandbox/process.js";
import { createSelfRemovingScratch } from "../sandbox/temp-folder.js";
import type { Mount, Plan } from "../workspace/plan.js";
import { type GitConfinement, gitIn } from "./repository.js";

/** The folders that every sandbox shows. */
const PATH = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin";

/** Those of the user's settings that decide what a commit of the working tree holds. Any other may be a secret. */
const NEEDED_SETTINGS =
  "^(core\\.(autocrlf|eol|excludesfile|attributesfile)|safe\\.directory|filter\\..*\\.(clean|process))$";

/** `roots` are real paths. Git reads nothing else of the user's, and has no network and none of their variables. */
export async function confineGit(
  roots: readonly string[],
  cwd: string,
  signal: AbortSignal,
): Promise<GitConfinement & AsyncDisposable> {
  const [sandbox, backend] = [await sandboxAvailability(), confiningBackend()];
  if (!sandbox.available || !backend)
    throw new MinoError(
      "git_failed",
      `Git must run in the sandbox. ${sandbox.available ? "" : sandbox.reason}`,
    );
  const scratch = await createSelfRemovingScratch("tmp");
  const [settings, temp] = [join(scratch.path, "git"), join(scratch.path, "temp")];
  try {
    await Promise.all([mkdir(settings), mkdir(temp)]);
    await copyUserSettings(settings, cwd, signal);
  } catch (error) {
    await scratch[Symbol.asyncDispose]();
    throw error;
  }
  const mounts = (kind: "read" | "write", paths: readonly string[]): Mount[] =>
    paths.map((path) => ({ kind, source: path, target: path }));
  const planFor = (writable: string[]): Plan => ({
    cwd: temp,
    privateFolders: mounts("write", [temp]),
    sharesPrivateFolders: false,
    mounts: [...mounts("read", [...roots, settings]), ...mounts("write", writable)],
    ...{ readOnly: [], closed: [], searched: [], opened: [], unmovable: [] },
    onlyNamedSettings: true,
    network: "none",
    env: {
      PATH,
      TMPDIR: temp,
      XDG_CONFIG_HOME: scratch.path,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ALLOW_PROTOCOL: "none",
    },
  });
  return {
    roots,
    runner: (...writable) => runnerOn(backend, planFor(writable)),
    [Symbol.asyncDispose]: scratch[Symbol.asyncDispose],
  };
}

function runnerOn(backend: Backend, plan: Plan): GitRunner {
  const limits = limitsOf({});
  return async function* (args, { env, input = "", signal }) {
    signal?.throwIfAborted();
    const cleanUps: (() => void)[] = [];
    const confinement: Confinement = { plan, limits, onLimit() {}, onStop: (each) => cleanUps.push(each) };
    const child = await backend.start({ kind: "server", argv: ["git", ...args], env }, confinement);
    const { stdin, stdout, stderr } = child as ChildProcessWithoutNullStreams;
    const ended = Promise.all([once(child, "exit", { signal }), text(stderr)]);
    ended.catch(() => killGroup(child));
    try {
      stdin.end(input);
      yield* stdout;
      const [[exitCode], message] = await ended;
      if (exitCode !== 0)
        throw new ProgramFailure(message.trim() || `git ended with ${exitCode ?? "a signal"}`);
    } finally {
      killGroup(child);
      for (const cleanUp of cleanUps) cleanUp();
    }
  };
}

/** Fills `folder` as git expects `~/.config/git`. The repository at `cwd` only chooses among conditional includes. */
async function copyUserSettings(folder: string, cwd: string, signal: AbortSignal): Promise<void> {
  const listed = await lineOrNone(
    gitIn(cwd, signal)(["config", "--show-scope", "-z", "--get-regexp", NEEDED_SETTINGS]),
  );
  const entries = (listed ?? "").matchAll(/(\w+)\0([^\0\n]+)(?:\n([^\0]*))?\0/g);
  const settings = [...entries].flatMap(([, scope, key = "", value = "true"]): Setting[] => {
    if (scope !== "global" && scope !== "system") return [];
    // A filter is never run, so only its name counts.
    return [[key, key.startsWith("filter.") ? "" : value.startsWith("~/") ? pathFrom(folder, value) : value]];
  });
  await writeFile(join(folder, "config"), configText(settings.filter(([key]) => !key.endsWith("file"))));
  for (const { name, path } of ruleFiles(settings))
    if (existsSync(path)) await copyFile(path, join(folder, name));
}
