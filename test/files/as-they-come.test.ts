import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, writeFiles } from "../support/project.js";
import { call, start, statusesOf, useTool } from "../support/session.js";
import { edit, ended, link, list, read, search, textOf, write } from "./support.js";

const reading = call("read_file", { path: "a" });
const overwriting = call("write_file", { path: "a", content: "new\n", mode: "overwrite" });
const editing = (old_string) => call("edit_file", { path: "a", old_string, new_string: "x" });
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const bytesOf = (cwd) => readFileSync(join(cwd, "a"));

test("a file that changed since it was read is not overwritten until it is read again, even after a resume", async () => {
  const cwd = project({ a: "one\n" });
  const first = await start([reading, "Read."], { cwd });
  await first.session.run("Read it.");
  await first.session.close();
  writeFiles(cwd, { a: "one\nthe user's\n" });

  const script = [
    overwriting,
    editing("one"),
    overwriting,
    reading,
    editing("user"),
    overwriting,
    overwriting,
  ];
  const { session, eventsOf } = await start([...script, "Done."], {
    resume: first.session.id,
    mode: "bypass",
  });
  await session.run("Write it.");

  expect(eventsOf("tool_result")[0]).toMatchObject(ended("failed", "has changed since you last read it"));
  expect(statusesOf(session).slice(2)).toEqual(["completed", "failed", ...Array(4).fill("completed")]);
  expect(eventsOf("tool_result")[3].output).toBe("1\tx\n2\tthe user's");
});

test.each([
  ["CRLF and a mark", "\uFEFFa\r\nb\r\n", "\uFEFFa\r\nb\r\né\r\n"],
  ["mostly CRLF", "a\r\nb\nc\r\n", "a\r\nb\né\r\n"],
  ["mostly LF", "a\nb\r\nc\n", "a\nb\r\né\n"],
  ["UTF-16", utf16("a\r\n"), utf16("a\r\nb\r\né\r\n")],
  ["big-endian UTF-16", utf16("a\n").swap16(), utf16("a\nb\né\n").swap16()],
])("an overwrite keeps %s", async (_, before, after) => {
  const cwd = project({ a: before });
  await write(cwd, { path: "a", content: "a\nb\né\n", mode: "overwrite" });
  expect(bytesOf(cwd)).toEqual(Buffer.from(after));
});

test("a Latin-1 file that was read is not overwritten", async () => {
  const cwd = project({ a: Buffer.from("café", "latin1") });
  const { session, eventsOf } = await start([reading, overwriting, "Done."], { cwd, mode: "bypass" });
  await session.run("Go.");

  expect(eventsOf("tool_result")[1]).toMatchObject(ended("failed", "not UTF-8"));
  expect(bytesOf(cwd).toString("latin1")).toBe("café");
});

test("UTF-16 with its mark is read and edited", async () => {
  const cwd = project({ a: utf16(`é\r\n${"😀\r\n".repeat(40_000)}end`).swap16() });
  await edit(cwd, { path: "a", old_string: "end", new_string: "fin" });

  expect((await read(cwd, { path: "a", offset: 40_001 })).output).toBe("40001\t😀\n40002\tfin");
  expect(bytesOf(cwd).subarray(0, 4)).toEqual(utf16("é").swap16());
});

test.each(["~/notes.md", "$HOME/notes.md", "~root/notes.md", "C:\\notes.md"])(
  "%s is outside",
  async (path) => {
    const result = await write(project(), { path, content: "", mode: "create" });
    expect(result).toMatchObject(ended("denied", "outside the project"));
  },
);

test.each([
  ["ROOT/lib/*.ts", "lib/a.ts"],
  ["linked/*.ts", "lib/a.ts"],
  ["**/linked/*.ts", "lib/a.ts"],
  ["app/[id]/", "app/[id]/b.ts"],
  ["**/[[...all-of]]/*.[jt]s", "app/[[...all-of]]/c.ts"],
])("the glob %s finds %s", async (glob, file) => {
  const cwd = project({ "lib/a.ts": "", "app/[id]/b.ts": "", "app/[[...all-of]]/c.ts": "" });
  link(cwd, "linked", "lib");
  expect((await list(cwd, { glob: glob.replace("ROOT", cwd) })).output).toBe(file);
});

test.each([490, 3000, 300_000])("a match at column %i is shown with the text around it", async (column) => {
  const cwd = project({ a: `short\n${"é".repeat(column)}needle${"z".repeat(900)}\n` });
  expect((await search(cwd, { pattern: "needle" })).output).toMatch(/^a:2:…é{200}needlez{292}…$/);
});

test.each(["  say(“hi”)\n  stop()", '2\t\tsay("hi")\n3\t\tstop()', 'say("hi")\nhalt()'])(
  "an edit of %j is shown the nearest text",
  async (old_string) => {
    const a = 'start()\n\tsay("hi")  \n\tstop()\nend()\n';
    const cwd = project({ a });
    const { output } = await edit(cwd, { path: "a", old_string, new_string: "" });

    expect(output).toMatch(/0 matches.* line 2\..*:\n\tsay\("hi"\) {2}\n\tstop\(\)$/);
    expect(textOf(cwd, "a")).toBe(a);
  },
);

test("a glob with composed accents finds a name with decomposed ones", async () => {
  const name = "docs/café.md".normalize("NFD");
  const { output } = await useTool("list_files", { glob: "**/café*" }, { cwd: project({ [name]: "" }) });

  expect(output).toBe(name);
});
