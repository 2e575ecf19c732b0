import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { commit, project, repository } from "../support/project.js";

export const EXAMPLES = fileURLToPath(new URL("../../examples", import.meta.url));

/** A repository with a copy of the sample project, at its top or in `folder`. */
export function shop(folder = ".") {
  const top = repository();
  cpSync(join(EXAMPLES, "shop"), join(top, folder), { recursive: true });
  commit(top, {});
  return join(top, folder);
}

/** The sandbox looks in the home for a Node that nvm installed. */
function homeWithNode() {
  const [home, nvm] = [project(), join(process.env.REAL_HOME, ".nvm")];
  if (existsSync(nvm)) symlinkSync(nvm, join(home, ".nvm"));
  return home;
}

/**
 * Runs an example as a process, against a scripted model service. Each of `answers` is typed at
 * one question, and the input is closed at a question that has none.
 */
export async function runExample(name, script, { cwd = shop(), args = [], answers = [], env = {} } = {}) {
  const server = await modelServer(script);
  const child = spawn(process.execPath, [join(EXAMPLES, name), ...args], {
    cwd,
    env: { ...process.env, HOME: homeWithNode(), ...modelEnv(server), ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let [stdout, stderr] = ["", ""];
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  child.stdout.setEncoding("utf8").on("data", (text) => {
    stdout += text;
    if (!stdout.endsWith("instead: ")) return;
    if (answers.length > 0) child.stdin.write(`${answers.shift()}\n`);
    else child.stdin.end();
  });
  const [code] = await once(child, "close");
  return { code, stdout, stderr, requests: server.requests };
}

/** A script for parallel subagents: each follows the steps filed under some words of its task. */
export const byTask =
  (scripts) =>
  ({ messages }) => {
    const [, steps] = Object.entries(scripts).find(([words]) => messages[0].text.includes(words));
    return steps[messages.filter(({ role }) => role === "assistant").length];
  };

export const resultsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ text }) => text);
