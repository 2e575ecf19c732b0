import { anthropicModel, spawn } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { project } from "../support/project.js";
import { call } from "../support/session.js";
import { branch, cast, claim, lines, reviewed, roleFile } from "./support.js";

test("a role gets the model of its name, else of the first glob that fits, else the session's", async () => {
  const saying = (text) => scriptedModel(() => text);
  const names = ["sql-reviewer", "api-reviewer", "writer"];
  const notices = [];
  const { results } = await spawn(
    [...names, null].map((agent) => ({ agent, task: "Go." })),
    {
      cwd: project(),
      model: saying("default"),
      agents: names.map((name) => ({ name, description: "A role.", prompt: "Work." })),
      agentModels: {
        "*-reviewer": saying("glob"),
        "a*": saying("later"),
        "sql-reviewer": saying("own"),
        wirter: saying(""),
      },
      onEvent: (event) => event.type === "notice" && notices.push(event.message),
    },
  );
  expect(results.map(({ text }) => text)).toEqual(["own", "glob", "default", "default"]);
  expect(notices).toEqual([expect.stringContaining('"wirter", which matches no role')]);
});

test("a review cuts its parts for the smallest context among its roles' models", async () => {
  const small = cast({}, 8000);
  const cwd = branch({}, { "a.js": lines(600), "b.js": lines(600) });
  const result = await reviewed(cwd, {}, { explore: true, agentModels: { explorer: small.model } });
  expect([result.status, result.tasksOf("explorer")]).toEqual(["completed", []]);
  expect(small.tasksOf("explorer").length).toBeGreaterThan(1);
});

test("reviewers have the diff before their roles, and verifiers their role before their claims", async () => {
  const cwd = branch({ ".agents/agents/sql-reviewer.md": roleFile("Mind SQL.") }, { "a.js": lines(20) });
  const { tasksOf } = await reviewed(cwd, {
    reviewer: [1, 20].map((line) => claim("a.js", line, `line ${line};`)),
  });
  const before = (mark) => (text) => text.slice(0, text.indexOf(mark));
  const reviewers = [...tasksOf("reviewer"), ...tasksOf("sql-reviewer")].map(before("Subagent role"));
  const verifiers = tasksOf("verifier").map(before("The diff.")).slice(0, 2);
  expect(reviewers).toEqual([expect.stringContaining("+ line 20;"), reviewers[0]]);
  expect(verifiers).toEqual([expect.stringContaining('Subagent role "verifier"'), verifiers[0]]);
});

test("on the Messages API, one reviewer goes ahead and the others read the diff from the cache", async () => {
  const server = await modelServer(() => call("submit_result", { findings: [] }), { cache: true });
  const roles = Object.fromEntries(
    ["a", "b"].map((name) => [`.agents/agents/${name}-reviewer.md`, roleFile(name)]),
  );
  const model = anthropicModel({ model: "claude-sonnet-5-5", baseURL: server.url });
  await reviewed(branch(roles, { "a.js": lines(2000) }), {}, { model, explore: false });
  expect(server.requests.map(({ usage }) => usage.cachedTokens / usage.inputTokens > 0.8)).toEqual([
    false,
    true,
    true,
  ]);
});
