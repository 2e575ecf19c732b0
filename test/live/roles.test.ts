import { fileURLToPath } from "node:url";
import { builtinAgents, review, toMarkdown } from "mino-sdk/review";
import { expect, test } from "vitest";
import { commit, git, repository } from "../support/project.js";
import { APIS, guidedModel, open } from "./support.js";

const THIS_REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

test.each(APIS)("an explorer answers a question about this repository over %s", async (api) => {
  const { session, eventsOf } = await open(guidedModel(api), {
    cwd: THIS_REPOSITORY,
    agents: builtinAgents,
    allowedTools: ["read_file", "list_files", "search_files"],
    contextFiles: [],
  });

  const task = 'Read the file with the path "LICENSE". Which licence does this project use?';
  const { results } = await session.spawn([{ agent: "explorer", task }]);

  const calls = eventsOf("tool_result").map(({ tool, status }) => `${tool}: ${status}`);
  console.log(calls, results[0].text);
  expect(results[0]).toMatchObject({ status: "completed", text: expect.stringMatching(/\S/) });
  expect(calls).not.toEqual([]);
  expect(calls).toHaveLength(results[0].toolCalls);
});

test("a review accounts for the changed file", async () => {
  const cwd = repository({ "sum.js": "export const sum = (a, b) => a + b;\n" });
  const base = git(cwd, "rev-parse", "HEAD");
  const head = commit(cwd, { "sum.js": "export const sum = (a, b) => a - b;\n" });
  const calls = [];
  const onEvent = ({ type, subagent, tool, status }) => {
    if (type === "tool_result") calls.push(`${subagent?.agent} ${tool}: ${status}`);
  };

  const result = await review({ cwd, base, head, model: guidedModel(APIS[0]), onEvent });

  console.log(calls, toMarkdown(result));
  expect(calls).toContain("reviewer submit_result: completed");
  expect(result).toMatchObject({ status: "completed", reviewed: ["sum.js"], problems: [] });
});
