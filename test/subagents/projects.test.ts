import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox, spawn } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { expect, test } from "vitest";
import { needs } from "../support/needs.js";
import { project, repository } from "../support/project.js";
import { call, start } from "../support/session.js";

const sandboxed = needs("a sandbox", (await checkSandbox()).available);
/** Makes the call that its task spells out, and answers with the result. */
const obey = ({ messages }) => {
  const { role, text } = messages.at(-1);
  return role === "user" ? call(...JSON.parse(text)) : text;
};
const task = (tool, input, rest) => ({ task: JSON.stringify([tool, input]), ...rest });
const withRule = (name) => project({ "src/a.txt": `text of ${name}`, "src/AGENTS.md": `rule of ${name}` });

test("a task has the files and rules of its own project alone, also in a later follow-up", async () => {
  const [own, api, web] = ["own", "api", "web"].map(withRule);
  const read = (rest, path = "src/a.txt") => task("read_file", { path }, rest);
  const { session } = await start(obey, { cwd: own });

  const { results } = await session.spawn([
    ...[read({ cwd: api }), read({ cwd: web }), read()],
    read({ cwd: api }, join(own, "src/a.txt")),
  ]);
  await session.close();
  const later = (await start(obey, { resume: session.id })).session;
  const resume = results[1].sessionId;
  results.push(...(await later.spawn([read({ resume })])).results);

  expect(results.map(({ text }) => text.match(/(text|rule) of \w+/g)?.join())).toEqual([
    ...["text of api,rule of api", "text of web,rule of web", "text of own,rule of own"],
    ...[undefined, "text of web,rule of web"],
  ]);
  for (const bad of [{ resume, cwd: api }, { cwd: join(api, "missing") }])
    await expect(later.spawn([read(bad)])).rejects.toMatchObject({ code: "invalid_input" });
});

test("a task begins with the rules at the top of its project, once, and keeps its role", async () => {
  const [own, api, web] = ["own", "api", "web"].map((name) => project({ "AGENTS.md": `rule of ${name}` }));
  const agents = [{ name: "fixer", description: "Fixes.", prompt: "rule of role" }];
  const listRules = ({ messages }) => `${JSON.stringify(messages).match(/(?<=rule of )\w+/g)}`;
  const { session } = await start(listRules, { cwd: own, agents });

  const { results } = await session.spawn([api, web].map((cwd) => ({ task: "Fix.", agent: "fixer", cwd })));
  const later = await session.spawn([{ task: "More.", resume: results[0].sessionId }]);

  expect([...results, ...later.results].map(({ text }) => text)).toEqual([
    "api,role",
    "web,role",
    "api,role",
  ]);
});

test("twenty projects share one limit on concurrency and one budget", async () => {
  let [running, most] = [0, 0];
  const model = scriptedModel(async () => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    return { text: "Done.", usage: { inputTokens: 100_000, outputTokens: 0 } };
  });
  const tasks = Array.from({ length: 20 }, () => ({ task: "Look.", cwd: project() }));

  const limits = { tokens: 1_000_000, concurrentSubagents: 2 };
  const { results, usage } = await spawn(tasks, { cwd: project(), model, limits });

  expect([most, usage.inputTokens]).toEqual([2, 1_000_000]);
  expect(results.filter(({ error }) => error?.code === "budget_spent")).toHaveLength(10);
});

test.runIf(sandboxed)(
  "a task's commands are confined to its project, which its approver is shown",
  async () => {
    const [own, api, web] = [project({ "a.txt": "private" }), project(), repository({ "a.txt": "a" })];
    const shown = [];
    const approve = ({ subagent, fields }) => shown.push([subagent.cwd, fields[0].value]) > 0;
    const command = `echo made > made.txt; cat ${own}/a.txt; touch ${own}/made.txt`;
    const tasks = [
      task("bash", { command }, { cwd: api }),
      task("bash", { command }, { cwd: web, isolated: true }),
    ];

    const { results } = await spawn(tasks, { cwd: own, model: scriptedModel(obey), approve });

    expect(readFileSync(join(api, "made.txt"), "utf8")).toBe("made\n");
    expect(results[1].patch).toContain("+made");
    expect([own, web].filter((root) => existsSync(join(root, "made.txt")))).toEqual([]);
    expect(results.map(({ text }) => text).join()).not.toContain("private");
    expect(shown).toContainEqual([api, expect.stringContaining(api)]);
  },
);
