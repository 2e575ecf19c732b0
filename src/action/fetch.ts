import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { context } from "@actions/github";
import { messageOf } from "./runner.js";
import { basicCredentials } from "./secrets.js";

/** Fetches these commits with their whole history: in a shallow one, git may find the wrong merge base. */
export async function fetchCommits(cwd: string, commits: string[], token: string, signal: AbortSignal) {
  const git = (args: string[], env = {}) =>
    promisify(execFile)("git", args, { cwd, signal, env: { ...process.env, ...env } });

  const { stdout } = await git(["rev-parse", "--is-shallow-repository"]).catch((error) => {
    throw new Error(`Git cannot read the workspace. Run actions/checkout before Mino. ${messageOf(error)}`);
  });
  const shallow = stdout.trim() === "true";
  const present = () =>
    git(["rev-list", "--max-count=0", ...commits, "--"]).then(
      () => true,
      () => false,
    );
  if (!shallow && (await present())) return;

  // The empty value drops a header that actions/checkout has stored, as GitHub refuses two.
  const header = `http.${context.serverUrl}/.extraheader`;
  const config = [
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    `${header}=`,
    `--config-env=${header}=MINO_GIT_HEADER`,
  ];
  const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"];
  const env = {
    MINO_GIT_HEADER: `Authorization: basic ${basicCredentials(token)}`,
    GIT_TERMINAL_PROMPT: "0",
  };
  await git(
    [...config, "fetch", ...flags, ...(shallow ? ["--unshallow"] : []), "origin", ...commits],
    env,
  ).catch((error) => {
    throw new Error(`Could not fetch the pull request. The token needs "contents: read". ${error.stderr}`);
  });
}
