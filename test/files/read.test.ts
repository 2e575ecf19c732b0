import { appendFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, start } from "../support/session.js";
import { ended, read } from "./support.js";

const readContent = (content, input = {}) => read(project({ a: content }), { path: "a", ...input });

test.each(["one\n\né\n", "one\n\né", "one\r\n\r\né\r\n", "\uFEFFone\r\n\né\n"])(
  "%j reads as numbered lines",
  async (text) => {
    expect((await readContent(text)).output).toBe("1\tone\n2\t\n3\té");
  },
);

test.each([
  [{ offset: 2, limit: 1 }, "2\tb\n[More follows. Continue with offset=3.]"],
  [{ offset: 2, limit: 2 }, "2\tb\n3\tc"],
  [{ offset: null, limit: 1 }, "1\ta\n[More follows. Continue with offset=2.]"],
  [{ offset: 4 }, '"a" has only 3 lines. Use a smaller offset.'],
])("the page %j says where it stands", async (input, output) => {
  expect((await readContent("a\nb\nc\n", input)).output).toBe(output);
});

test("following the notes gives every line once, in results that fit", async () => {
  const lines = Array.from({ length: 3000 }, (_, n) => "é😀".repeat((n * 37) % 90));
  const cwd = project({ a: `${lines.join("\r\n")}\r\n` });
  const seen = [];
  for (let offset = 1; offset; ) {
    const { output } = await read(cwd, { path: "a", offset });
    expect(Buffer.byteLength(output)).toBeLessThanOrEqual(65536);
    seen.push(...output.split("\n").filter((line) => !line.startsWith("[")));
    offset = Number(/offset=(\d+)/.exec(output)?.[1]);
  }
  expect(seen).toEqual(lines.map((line, n) => `${n + 1}\t${line}`));
});

test.each([
  ["letters", Buffer.alloc(3e6, "x")],
  ["emoji", Buffer.alloc(3e6, "😀")],
  ["bytes that are not UTF-8", Buffer.alloc(3e6, 0xff)],
])("a huge line of %s is cut, and the next line follows", async (_, line) => {
  const { output } = await readContent(Buffer.concat([line, Buffer.from("\nnext\n")]));
  expect(output).toMatch(/^1\t.{20000,} \[truncated \d{7} bytes\] .*\n2\tnext$/);
  expect(Buffer.byteLength(output)).toBeLessThanOrEqual(65536);
});

test("Latin-1 text is readable, with a mark for each odd byte", async () => {
  expect((await readContent(Buffer.from("café", "latin1"))).output).toBe("1\tcaf\uFFFD");
});

test("what has no lines to show gets a short explanation", async () => {
  const cwd = project({ empty: "", "src/image": Buffer.from([137, 0, 1]) });
  expect(await read(cwd, { path: "empty" })).toMatchObject(ended("completed", "empty"));
  expect(await read(cwd, { path: "src/image" })).toMatchObject(ended("failed", "binary"));
  expect(await read(cwd, { path: "src" })).toMatchObject(ended("failed", "is a folder"));
  expect(await read(cwd, { path: "gone" })).toMatchObject(ended("failed", "does not exist"));
});

/** Takes no room on the disk. Line 5001 is the hole, and line 5002 is "end". */
function sparseProject(bytes) {
  const cwd = project({ a: "x\n".repeat(5000) });
  truncateSync(join(cwd, "a"), bytes);
  appendFileSync(join(cwd, "a"), "\nend\n");
  return cwd;
}

test("a file too large for a string can be read at its end", async () => {
  expect((await read(sparseProject(6e8), { path: "a", offset: 5002 })).output).toBe("5002\tend");
});

test("an abort ends a long read", async () => {
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "tool_start" && setImmediate(() => controller.abort());
  const script = [call("read_file", { path: "a", offset: 5002 })];
  const { session } = await start(script, { cwd: sparseProject(1e12), onEvent });

  await expect(session.run("Go.", { signal: controller.signal })).rejects.toMatchObject({
    code: "cancelled",
  });
  expect(session.messages.at(-1)).toMatchObject({ role: "tool", status: "cancelled" });
});
