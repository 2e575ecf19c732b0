import { review } from "mino-sdk/review";
import { scriptedModel } from "mino-sdk/testing";
import { commit, git, repository } from "../support/project.js";
import { call } from "../support/session.js";

const submit = (input) => call("submit_result", input);
export const confirm = submit({ verdict: "confirmed", evidence: "Traced it." });
export const refute = submit({ verdict: "refuted", evidence: "It cannot happen." });

/** `count` distinct lines, with some replaced by number. */
export function lines(count, replaced = {}) {
  return Array.from({ length: count }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1};`}\n`).join(
    "",
  );
}

export function claim(path, line, quote, more = {}) {
  const words = { severity: "major", title: `Wrong at ${quote}`, body: "It breaks." };
  return { path, line, quote, start_line: null, suggestion: null, ...words, ...more };
}

export const roleFile = (text, header = "") => `---\ndescription: A role.\n${header}\n---\n${text}\n`;

/** A repository on the branch `topic`, one commit ahead of `main`. */
export function branch(before, after) {
  const cwd = repository(before);
  git(cwd, "checkout", "--quiet", "-b", "topic");
  commit(cwd, after);
  return cwd;
}

/** Returns each claim of a task that has several, with its number. */
export const claimsIn = (task) =>
  Array.from(task.matchAll(/^Claim (\d+), about.*\n.*/gm), ([text, number]) => ({
    text,
    claim: Number(number),
  }));

/** A scripted model with a step, a list of claims or a function for each role. By default nothing is found. */
export function cast(roles = {}, contextWindow = undefined) {
  const usual = { explorer: "Nothing calls it.", verifier: confirm };
  const model = scriptedModel(
    async (request) => {
      const { agent } = request.subagent;
      const given = roles[agent] ?? usual[agent] ?? [];
      const step = typeof given === "function" ? await given(request) : given;
      return Array.isArray(step) ? submit({ findings: step }) : step;
    },
    { contextWindow },
  );
  const requestsOf = (agent) => model.requests.filter(({ subagent }) => subagent.agent === agent);
  const tasksOf = (agent) =>
    requestsOf(agent)
      .filter(({ messages }) => messages.length === 1)
      .map(({ messages }) => messages[0].text);
  return { model, requestsOf, tasksOf };
}

/** Reviews HEAD against main, with no commands unless asked. */
export async function reviewed(cwd, roles = {}, { contextWindow = undefined, ...options } = {}) {
  const { model, ...seen } = cast(roles, contextWindow);
  const result = await review({ cwd, model, head: "HEAD", commands: false, persist: false, ...options });
  return { ...result, ...seen, model };
}

/** A reviewer that makes these calls, finds nothing, and leaves what they gave in `results`. */
export function trying(...calls) {
  const results = [];
  const reviewer = ({ messages }) => {
    if (messages.length === 1) return { calls: calls.map(([tool, input]) => ({ tool, input })) };
    results.push(...messages.filter(({ role }) => role === "tool"));
    return [];
  };
  return { reviewer, results };
}

export const reasonsOf = ({ skipped }) =>
  Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]));
