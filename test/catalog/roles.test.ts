import { tool } from "mino-sdk";
import { expect, test } from "vitest";
import { z } from "zod";
import { project, writeFiles } from "../support/project.js";
import { start } from "../support/session.js";

const FILE = ".agents/agents/scout.md";
const role = (header, body = "Cite paths.") => `---\ndescription: Finds code.\n${header}\n---\n${body}\n`;
const task = [{ agent: "scout", task: "Look." }];
const tools = ["db_drop", "db_query"].map((name) =>
  tool({ name, description: name, input: z.object({}), execute: () => "" }),
);

async function offered(header) {
  const { session, model } = await start(["Done."], { cwd: project({ [FILE]: role(header) }), tools });
  await session.spawn(task);
  return model.requests[0].tools.map(({ name }) => name);
}

test.each([
  "Read, Bash(git diff:*)",
  "Read, Bash (git diff:*)",
  "[Read, Bash(git log, Write, x)]",
  "Read, Bash(echo $(a), Write, b)",
  "Read, anything but Bash",
  'Read, "*"',
])("tools: %s grants reading alone", async (list) => {
  expect(await offered(`tools: ${list}`)).toEqual(["read_file"]);
});

test.each([
  ["disallowedTools: Bash(rm:*)", ["bash"]],
  ["disallowed-tools: bash WRITE", ["bash", "write_file"]],
  ["disallowed_tools: [Edit|Write]", ["edit_file", "write_file"]],
  ["disallowedTools: db_*", ["db_drop", "db_query"]],
  ['disallowedTools: ["*_files", DB-Drop]', ["db_drop", "list_files", "search_files"]],
])("%s takes away %s and no more", async (header, gone) => {
  const [all, left] = [await offered(""), await offered(header)];
  expect(all.filter((name) => !left.includes(name)).sort()).toEqual(gone);
});

test.each([
  ["mcp__wiki", ["mcp_chat_post"]],
  ["mcp_wiki", ["mcp_chat_post"]],
  ["mcp__wiki__*", ["mcp_chat_post"]],
  ["mcp__wiki__get", ["mcp_wiki_get_all", "mcp_chat_post"]],
  ["mcp__*", []],
])("disallowing %s leaves %j", async (denied, left) => {
  const header = `tools: mcp__wiki__get, mcp__wiki__get_all, mcp__chat__post\ndisallowedTools: ${denied}`;
  const { session } = await start([], { cwd: project({ [FILE]: role(header) }) });
  expect(session.agents[0].tools).toEqual(left);
});

test("an MCP tool is still disallowed once its long name has been cut and hashed", async () => {
  const long = "x".repeat(70);
  const header = `tools: Read, mcp_wiki_${long.slice(0, 46)}_0123abcd\ndisallowedTools: mcp__wiki__${long}`;
  const { session } = await start([], { cwd: project({ [FILE]: role(header) }) });
  expect(session.agents[0].tools).toEqual(["read_file"]);
});

test("the parent sees the catalog as data, and never a role's text", async () => {
  const cwd = project({ [FILE]: role("tools: Read") });
  const { session, model } = await start(["Done."], { cwd });
  await session.run("Hi.");

  const entries = [{ name: "scout", description: "Finds code.", tools: ["read_file"] }];
  expect(model.requests[0].instructions).toContain(
    `Available project subagents (fixed for this session):\n${JSON.stringify({ root: cwd, entries })}\n`,
  );
  expect(JSON.stringify(model.requests[0])).not.toContain("Cite paths.");
});

test("an edit during the session changes a role's text, but not its tools", async () => {
  const cwd = project({ [FILE]: role("tools: Read") });
  const { session, model } = await start(["Done."], { cwd });
  writeFiles(cwd, { [FILE]: role("tools: Bash", "Be brief.") });
  await session.spawn(task);

  expect(model.requests[0].messages.at(-1).text).toContain("Be brief.");
  expect(model.requests[0].tools).toMatchObject([{ name: "read_file" }]);
});

test.each([null, "No front matter."])("a role file that became %j fails its task", async (content) => {
  const cwd = project({ [FILE]: role("") });
  const { session } = await start([], { cwd });
  writeFiles(cwd, { [FILE]: content });

  expect((await session.spawn(task)).results).toMatchObject([
    { error: { code: "agent_unavailable", message: expect.stringContaining(`Cannot read ${FILE}: `) } },
  ]);
});

test("a role in code replaces the project's", async () => {
  const agents = [{ name: "scout", description: "From code.", prompt: "Be quick." }];
  const { session, model } = await start(["Done."], { cwd: project({ [FILE]: role("") }), agents });
  await session.spawn(task);

  expect(session.agents).toEqual([{ name: "scout", description: "From code." }]);
  expect(model.requests[0].messages.at(-1).text).toContain("Be quick.");
});

test.each([{ name: "Not Valid" }, { description: " " }, { tools: ["spawn_agent"] }, { tool: [] }])(
  "a role in code with %j is refused",
  async (fault) => {
    const agents = [{ name: "scout", description: "From code.", ...fault }];
    await expect(start([], { agents })).rejects.toMatchObject({ code: "invalid_options" });
  },
);
