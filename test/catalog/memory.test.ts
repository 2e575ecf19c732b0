import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/project.js";
import { call, start, useTool } from "../support/session.js";

const tabs = { name: "tabs", type: "user", summary: 'Indents: "tabs" # always', details: "---\nWidth 4." };
const folder = () => join(process.env.MINO_HOME, "memory");
const file = (summary) => `---\ntype: user\nsummary: ${summary}\n---\nMore.`;
const save = (mode, input = {}) => useTool("memory_save", { ...tabs, mode, ...input }, { memory: true });
const view = () => useTool("memory_view", { name: "tabs" }, { memory: true });

async function firstRequest(options = { memory: true }) {
  const { session, model } = await start(["Done."], options);
  await session.run("Hi.");
  return { session, ...model.requests[0] };
}

test("a saved memory is private, and reaches later sessions as a summary that is never logged", async () => {
  await save("create");
  const { session, messages } = await firstRequest();

  const { details, ...entry } = tabs;
  expect(messages.flatMap(({ text }) => text.split("\n"))).toContain(JSON.stringify(entry));
  expect(JSON.stringify(messages)).not.toContain("Width 4.");
  expect(readFileSync(join(folder(), `../sessions/${session.id}.jsonl`), "utf8")).not.toContain("Indents");
  expect(statSync(join(folder(), "tabs.md")).mode & 0o777).toBe(0o600);
  expect((await view()).output).toContain(details);
});

test("without the option there is no index and no memory tool", async () => {
  await save("create");
  const { messages, tools } = await firstRequest({});
  expect(JSON.stringify([messages, tools])).not.toMatch(/Indents|memory_(view|save)/);
});

test("create never replaces; update and delete need the memory to exist", async () => {
  expect((await save("update")).status).toBe("invalid_arguments");
  await save("create");
  expect((await save("create", { details: "Lost." })).status).toBe("invalid_arguments");
  await save("update", { details: "Width 8." });
  expect((await view()).output).toContain("Width 8.");
  await save("delete", { type: null, summary: null, details: null });
  expect(readdirSync(folder())).toEqual([]);
  expect((await view()).output).toContain('No memory is named "tabs"');
});

test("a memory made while the question was open is not overwritten", async () => {
  const approve = () => {
    writeFiles(folder(), { "tabs.md": file("First.") });
    return true;
  };
  const options = { memory: true, mode: "accept-edits", approve };

  expect((await useTool("memory_save", { ...tabs, mode: "create" }, options)).status).toBe("failed");
  expect((await view()).output).toContain("First.");
});

test.each([
  ["name", "../escape"],
  ["type", "secret"],
  ["summary", "Two\nlines"],
  ["summary", "é".repeat(101)],
  ["summary", null],
  ["details", "x".repeat(16 * 1024 + 1)],
])("a bad %s is refused by name (%#)", async (key, value) => {
  expect(await save("create", { [key]: value })).toMatchObject({
    status: "invalid_arguments",
    output: expect.stringContaining(`${key}: `),
  });
});

test("a file typed on Windows loads, and a broken one is reported once", async () => {
  const typed = "\uFEFF---\r\nType: User\r\nSummary: Editor: vim\r\n---\r\n";
  writeFiles(folder(), { "My_Editor.md": typed, "broken.md": "No front matter." });
  const { session, model, eventsOf } = await start(["One.", "Two."], { memory: true });
  await session.run("Hi.");
  await session.run("Again.");

  expect(model.requests[1].messages.map(({ text }) => text).join()).toContain(
    '{"name":"my-editor","type":"user","summary":"Editor: vim"}',
  );
  expect(eventsOf("notice")).toMatchObject([{ message: expect.stringContaining("broken.md") }]);
});

test("a save shows in the index of the next turn", async () => {
  const script = [call("memory_save", { ...tabs, mode: "create" }), "Saved.", "Done."];
  const { session, model } = await start(script, { memory: true, mode: "bypass" });
  await session.run("Remember.");
  await session.run("Again.");

  const hasIndex = ({ messages }) => messages.some(({ text }) => text.includes("Saved memories"));
  expect(model.requests.map(hasIndex)).toEqual([false, false, true]);
});

test("the index and the store stop at 200 memories", async () => {
  const files = Array.from({ length: 201 }, (_, index) => [`m${index}.md`, file("A fact.")]);
  writeFiles(folder(), Object.fromEntries(files));

  expect(JSON.stringify((await firstRequest()).messages).match(/A fact/g)).toHaveLength(200);
  expect(await save("create")).toMatchObject({ status: "failed", output: expect.stringContaining("full") });
});
