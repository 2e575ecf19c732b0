import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { context } from "@actions/github";
import { messageOf } from "./runner.js";
import { basicCredentials } from "./secrets.js";

// Nothing but objects is to change in the workspace.
const FETCH =
  "fetch --quiet --no-tags --no-filter --no-recurse-submodules --no-write-fetch-head --no-auto-gc";

/** Fetches these commits with their whole history: in a shallow one, git may find the wrong merge base. */
export async function fetchCommits(cwd: string, commits: string[], token: string, signal: AbortSignal) {
  const env = {
    ...process.env,
    GIT_TERMINAL_PROMPT: "0",
    MINO_GIT_HEADER: `Authorization: basic ${basicCredentials(token)}`,
  };
  const git = (...args: string[]) => promisify(execFile)("git", args, { cwd, env, signal });
  const succeeds = (...args: string[]) => git(...args).then(Boolean, () => false);

  const { stdout } = await git("rev-parse", "--is-shallow-repository").catch((error) => {
    throw new Error(`Git cannot read the workspace. Run actions/checkout before Mino. ${messageOf(error)}`);
  });
  const lacking = [];
  if (stdout.trim() === "true") lacking.push("--unshallow");
  // A sparse or filtered checkout has commits without their files.
  if (await succeeds("config", "remote.origin.promisor")) lacking.push("--refetch");
  if (lacking.length === 0 && (await succeeds("rev-list", "--max-count=0", ...commits, "--"))) return;

  // The empty value drops a header that actions/checkout has stored, as GitHub refuses two.
  const header = `http.${context.serverUrl}/.extraheader=`;
  const config = ["-c", "core.hooksPath=/dev/null", "-c", header, `--config-env=${header}MINO_GIT_HEADER`];
  await git(...config, ...FETCH.split(" "), ...lacking, "origin", ...commits).catch((error) => {
    throw new Error(
      `Could not fetch the pull request. Does the token have "contents: read"? ${error.stderr}`,
    );
  });
}
