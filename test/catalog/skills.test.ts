import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { listAgents } from "mino-sdk";
import { expect, test } from "vitest";
import { project, writeFiles } from "../support/project.js";
import { call, start, useTool } from "../support/session.js";

const FILE = ".agents/skills/release/SKILL.md";
const skill = (body, header = "") => `---\ndescription: Cuts a release.\n${header}---\n${body}`;

async function viewAfter(change) {
  const cwd = project({ [FILE]: skill("Old steps.") });
  const { session, eventsOf } = await start([call("skill_view", { name: "release" }), "Done."], { cwd });
  change(cwd);
  await session.run("Go.");
  return { cwd, ...eventsOf("tool_result")[0] };
}

test("the instructions list skills without their text, and broken ones are reported", async () => {
  const cwd = project({
    [FILE]: skill("Tag it.", "allowed-tools: Bash(git:*) Read\nmetadata:\n  tools: any\n"),
    ".agents/skills/Lower_Case/skill.md": skill(""),
    ".agents/skills/README.md": "Our skills.",
    ".agents/skills/empty/notes.md": "",
    ".agents/skills/loose.md": skill(""),
    ".agents/skills/renamed/SKILL.md": skill("", "name: other\n"),
  });
  const { session, model } = await start(["Done."], { cwd });
  await session.run("Hi.");

  expect(session.skills.map(({ name }) => name)).toEqual(["create-subagent", "lower-case", "release"]);
  expect(session.skipped.map(({ reason }) => reason).join()).toMatch(
    /no SKILL.md.*folder is expected.*differs/,
  );
  expect(model.requests[0].instructions).toContain('{"name":"release","description":"Cuts a release."}');
  expect(model.requests[0].instructions).toContain('"builtin":true');
  expect(model.requests[0].instructions).not.toContain("Tag it.");
});

test("skill_view gives the current file, under a header that locates it", async () => {
  const { cwd, output } = await viewAfter((cwd) => writeFiles(cwd, { [FILE]: skill("New steps.") }));

  expect(output.split("\n")).toEqual([
    'Skill: "release"',
    `Directory: ${cwd}/.agents/skills/release`,
    `Bash working directory: ${cwd}`,
    expect.stringContaining("start at its directory"),
    "--- SKILL.md ---",
    ...skill("New steps.").split("\n"),
  ]);
});

test("a long skill is read in pages, which add up to the file", async () => {
  const text = skill(`${"Étape.\n".repeat(9000)}${"é".repeat(40_000)}`);
  const script = [1, 2, 3, 4, 5].map((page) => call("skill_view", { name: "release", page }));
  const { session, eventsOf } = await start([...script, "Done."], { cwd: project({ [FILE]: text }) });
  await session.run("Go.");

  const pages = eventsOf("tool_result").map(({ output }) => output);
  expect(pages.pop()).toContain("only 4 pages");
  expect(pages[0]).toMatch(/continue with page=2\.\]$/);
  expect(pages.map((page) => page.split("--- SKILL.md ---\n")[1].replace(/\n\[Page .*$/, "")).join("")).toBe(
    text,
  );
});

test("400 skills are all named within 32 KiB, and one is found by the end of its description", async () => {
  const files = Array.from({ length: 400 }, (_, index) => [
    `.agents/skills/group/s${index}/SKILL.md`,
    `---\ndescription: ${"Does a job. ".repeat(30)}${index === 399 ? "Feeds zebras." : ""}\n---\nStep ${index}.`,
  ]);
  const script = [call("skill_view", { search: "zebra job" }), call("skill_view", { name: "s399" }), "Done."];
  const { session, model, eventsOf } = await start(script, { cwd: project(Object.fromEntries(files)) });
  await session.run("Go.");

  const catalog = /"entries":(.*)\}\n.*abridged/.exec(model.requests[0].instructions)[1];
  expect(JSON.parse(catalog)).toHaveLength(401);
  expect(Buffer.byteLength(catalog)).toBeLessThan(32 * 1024);
  expect(eventsOf("tool_result")[0].output).toMatch(/^\{"name":"s399".*Feeds zebras/);
  expect(eventsOf("tool_result")[1].output).toContain("Step 399.");
});

test("a skill swapped for a link to a secret is not read", async () => {
  const result = await viewAfter((cwd) => {
    writeFiles(cwd, { [FILE]: null, ".env": "TOKEN=made-up" });
    symlinkSync(join(cwd, ".env"), join(cwd, FILE));
  });
  expect(result).toMatchObject({
    status: "failed",
    output: `Cannot read ${FILE}: It leads to a protected path.`,
  });
});

test("an unknown skill is answered with the known ones", async () => {
  expect(await useTool("skill_view", { name: "../x" })).toMatchObject({
    status: "invalid_arguments",
    output: expect.stringContaining("create-subagent"),
  });
});

test("the built-in skill has no directory, and its example is a role that loads", async () => {
  const { output } = await useTool("skill_view", { name: "create-subagent" });
  const example = output.split(/```\w*\n/)[1].replace(/^ {3}/gm, "");
  const cwd = project({ ".agents/agents/test-finder.md": example });

  expect(output).toMatch(/^Skill: "create-subagent"\nDirectory: none\n.*\n--- SKILL.md ---\n/);
  expect(await listAgents({ cwd })).toMatchObject({ agents: [{ name: "test-finder" }], skipped: [] });
});

test("a project skill replaces the built-in one, with a notice", async () => {
  const cwd = project({ ".agents/skills/create-subagent/SKILL.md": skill("Ours.") });
  const { session, eventsOf } = await start(["Done."], { cwd });
  await session.run("Hi.");

  expect(session.skills).toEqual([
    { name: "create-subagent", description: "Cuts a release.", builtin: false },
  ]);
  expect(eventsOf("notice")).toMatchObject([{ message: expect.stringContaining("replaces the built-in") }]);
});
