// Plays the runner for the built Action: a depth-1 checkout, an event, inputs, and the files for its results.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { githubServer, TOKEN } from "../support/github-server.js";
import { modelServer } from "../support/model-server.js";
import { commit, git, project, repository } from "../support/project.js";
import { reviewScript, roleOf } from "./model.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const KEY = "sk-made-up-key-for-tests";

export const lines = (count, name = "line") =>
  Array.from({ length: count }, (_, i) => `${name} ${i + 1}\n`).join("");

/** A pull request that makes these changes to these files. */
export function pullRequest(files = {}, changes = { "a.js": "BUG_a\n" }) {
  const origin = repository(files);
  git(origin, "checkout", "--quiet", "-b", "change");
  commit(origin, changes);
  return pullRequestOf(origin);
}

/** The pull request from the branch `change` of `origin` into its `main`. */
export async function pullRequestOf(origin) {
  const hub = await githubServer(origin);
  const roles = {};
  const model = await modelServer(reviewScript(origin, roles), { key: KEY });
  const service = { model: "scripted", api_key: KEY, base_url: model.url, github_token: TOKEN };

  /** The runner's side of a step. As on GitHub, a pull request's event checks out the merge commit. */
  function prepare({
    event = "pull_request",
    payload = undefined,
    actor = "maintainer",
    workspace = undefined,
  } = {}) {
    const temp = project({
      event: JSON.stringify(payload ?? { action: "synchronize", pull_request: hub.pullData() }),
      output: "",
      summary: "",
    });
    return {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      TMPDIR: project(),
      ...hub.env,
      RUNNER_TEMP: temp,
      GITHUB_WORKSPACE: workspace ?? checkout(hub, event === "pull_request" ? mergeCommit(hub) : "main"),
      GITHUB_REPOSITORY: "acme/shop",
      GITHUB_ACTOR: actor,
      GITHUB_EVENT_NAME: event,
      GITHUB_EVENT_PATH: join(temp, "event"),
      GITHUB_OUTPUT: join(temp, "output"),
      GITHUB_STEP_SUMMARY: join(temp, "summary"),
    };
  }

  async function run(inputs = {}, { onStart = undefined, env = {}, ...options } = {}) {
    const given = Object.entries({ ...service, explore: "false", ...inputs });
    const named = Object.fromEntries(given.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value]));
    const result = await runStep(
      "node",
      [join(ROOT, "dist/action.js")],
      { ...prepare(options), ...named, ...env },
      onStart,
    );
    expect(hub.malformed).toEqual([]);
    return result;
  }

  return {
    hub,
    origin,
    model,
    roles,
    service,
    prepare,
    run,
    push: (changes) => commit(origin, changes),
    asked: (role) => model.requests.filter((request) => roleOf(request) === role),
    /** Where the inline comments sit, with the text that GitHub shows there. */
    anchors: () => hub.inline.map(({ path, line, text }) => [path, line, text]),
    summary() {
      const summaries = hub.comments.filter(
        ({ user, body }) => user.login === hub.login && /^<!-- mino:summary/.test(body),
      );
      expect(summaries).toHaveLength(1);
      return summaries[0].body;
    },
    /** Adds a reply under the first finding, and returns the options of the run that it starts. */
    reply(body, login = "maintainer") {
      const comment = hub.add(hub.inline, { body, in_reply_to_id: hub.inline[0].id }, login);
      const payload = { action: "created", pull_request: hub.pullData(), comment };
      return { event: "pull_request_review_comment", payload, actor: login };
    },
    comment(body, inputs = {}, user = { login: "maintainer", type: "User" }) {
      const comment = { ...hub.add(hub.comments, { body }, user.login), user };
      const payload = { action: "created", issue: { number: 7, pull_request: {} }, comment };
      return run(inputs, { event: "issue_comment", payload, actor: user.login });
    },
  };
}

function mergeCommit({ origin, pull }) {
  const tree = git(origin, "merge-tree", "--write-tree", pull.base, "change");
  git(
    origin,
    "branch",
    "--force",
    "merge",
    git(origin, "commit-tree", tree, "-p", pull.base, "-p", "change", "-m", "Merge"),
  );
  return "merge";
}

/** Without stored credentials, so that the Action has to bring the token. */
export function checkout(hub, branch, flags = ["--depth=1"]) {
  const workspace = project();
  git(
    workspace,
    "clone",
    "--quiet",
    ...flags,
    "--single-branch",
    `--branch=${branch}`,
    `file://${hub.origin}`,
    ".",
  );
  git(workspace, "remote", "set-url", "origin", `${hub.url}/acme/shop`);
  return workspace;
}

export async function runStep(command, args, env, onStart = undefined) {
  const child = spawn(command, args, { cwd: env.GITHUB_WORKSPACE, env, stdio: ["ignore", "pipe", "pipe"] });
  onStart?.(child);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  const written = readFileSync(env.GITHUB_OUTPUT, "utf8").matchAll(/^(\w+)<<(\S+)\n(.*?)\n\2$/gms);
  const outputs = Object.fromEntries([...written].map(([, name, , value]) => [name, value]));
  return {
    code,
    env,
    log: stdout + stderr,
    outputs,
    jobSummary: readFileSync(env.GITHUB_STEP_SUMMARY, "utf8"),
    review: outputs.findings_file && JSON.parse(readFileSync(outputs.findings_file, "utf8")),
  };
}
