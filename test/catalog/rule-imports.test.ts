import { expect, test } from "vitest";
import { RuleFiles } from "../../src/sdk/catalog/rule-files.js";
import { project, writeFiles } from "../support/project.js";

const NAMES = [
  "a.md",
  "a.md.txt",
  "b.md",
  "README",
  "docs/my_own notes.md",
  "文档/规范.md",
  "app/(shop)/c.md",
  "lib/@acme/d.md",
  "李",
];
const root = project(Object.fromEntries(NAMES.map((name) => [name, `Of ${name}.`])));

async function imported(text) {
  writeFiles(root, { "AGENTS.md": text });
  const files = new RuleFiles({ root });
  return [...(await files.general()).slice(1), ...files.skipped].map(({ path }) => path);
}

test.each([
  ...[
    "@a.md。然后提交",
    "请看@a.md了解详情",
    "詳細は「@a.md」を参照",
    "（@a.md）",
    "@a.md를 보세요",
    "见：＠a.md！",
  ],
  ...['"@a.md"', "«@a.md»", "@a.md's rules", "@a.md—always", "@a.md…", "@a.md....", "@a.md، ثم", "@a.md।"],
  ...["[@a.md](a.md)", "_@a.md_", "**@a.md**:", "|@a.md|", "<b>@a.md</b>", "@./a.md#top", "👉@a.md✅"],
])("%s imports a.md", async (text) => {
  expect(await imported(text)).toEqual(["a.md"]);
});

test.each([
  ["@a.md、@b.md，@READMEを読む", ["a.md", "b.md", "README"]],
  ["@a.md.txt。", ["a.md.txt"]],
  ["见@文档/规范.md的说明", ["文档/规范.md"]],
  ["(@app/(shop)/c.md), @lib/@acme/d.md", ["app/(shop)/c.md", "lib/@acme/d.md"]],
  ["@docs\\my\\_own\\ notes.md", ["docs/my_own notes.md"]],
  ["见@~/a.md。然后", ["~/a.md"]],
  ["@a.mdx @a.md.bak @a.md-old @README_2 @README/x @李明", []],
  ['me@a.md josé@a.md \\@a.md https://example.com/@a.md `@a.md。` "@/lib".', []],
])("%s names %j", async (text, paths) => {
  expect(await imported(text)).toEqual(paths);
});
