import { context } from "@actions/github";
import { lineOf, lineOrNone } from "../git/output.js";
import { git } from "../git/run.js";
import { messageOf } from "./runner.js";
import { basicCredentials } from "./secrets.js";

// Nothing but objects is to change in the workspace.
const FETCH =
  "fetch --quiet --no-tags --no-filter --no-recurse-submodules --no-write-fetch-head --no-auto-gc";

/** Fetches these commits with their whole history: in a shallow one, git may find the wrong merge base. */
export async function fetchCommits(cwd: string, commits: string[], token: string, signal: AbortSignal) {
  const run = (...args: string[]) => git(args, { cwd, signal });
  const succeeds = async (...args: string[]) => (await lineOrNone(run(...args))) !== undefined;

  const shallow = await lineOf(run("rev-parse", "--is-shallow-repository")).catch((error) => {
    throw new Error(`Git cannot read the workspace. Run actions/checkout before Mino. ${messageOf(error)}`);
  });
  const lacking = [];
  if (shallow === "true") lacking.push("--unshallow");
  // A sparse or filtered checkout has commits without their files.
  if (await succeeds("config", "remote.origin.promisor")) lacking.push("--refetch");
  if (lacking.length === 0 && (await succeeds("rev-list", "--max-count=0", ...commits, "--"))) return;

  // To git, both spellings are one key. The empty value drops a header that actions/checkout has stored,
  // as GitHub refuses two.
  const config = {
    [`http.${context.serverUrl}/.extraheader`]: "",
    [`http.${context.serverUrl}/.extraHeader`]: `Authorization: basic ${basicCredentials(token)}`,
  };
  await git([...FETCH.split(" "), ...lacking, "origin", ...commits], { cwd, signal, config }).catch(
    (error) => {
      throw new Error(
        `Could not fetch the pull request. Does the token have "contents: read"? ${messageOf(error)}`,
      );
    },
  );
}
