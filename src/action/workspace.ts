import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { git } from "../git/run.js";
import { messageOf } from "../util/errors.js";

export function checkoutFolder(path = "."): string {
  const folder = resolve(process.env.GITHUB_WORKSPACE ?? process.cwd(), path);
  if (existsSync(folder)) return folder;
  throw new Error(`There is no folder ${folder}. Give checkout_path the path that actions/checkout has.`);
}

/** Rejects unless git can work in the checkout. */
export async function openCheckout(cwd: string, signal: AbortSignal): Promise<void> {
  const probe = () => git(["rev-parse", "--git-dir"], { cwd, signal });
  await probe()
    .catch(() => trust(cwd, signal).then(probe))
    .catch((error) => {
      const advice = "Run actions/checkout before Mino, and if it has a path, set checkout_path to that.";
      throw new Error(`Git cannot read the workspace. ${advice} ${messageOf(error)}`);
    });
}

/**
 * In a container job the checkout has another owner, so git refuses it. Only global settings can change that.
 * This process gets a file of its own for them, so that nothing lasts beyond the job.
 */
async function trust(cwd: string, signal: AbortSignal): Promise<void> {
  const file = join(mkdtempSync(join(process.env.RUNNER_TEMP ?? tmpdir(), "mino-")), "gitconfig");
  const settings = {
    "include.path": process.env.GIT_CONFIG_GLOBAL ?? join(homedir(), ".gitconfig"),
    "safe.directory": realpathSync(cwd),
  };
  for (const setting of Object.entries(settings))
    await git(["config", "--file", file, ...setting], { cwd, signal });
  process.env.GIT_CONFIG_GLOBAL = file;
}
