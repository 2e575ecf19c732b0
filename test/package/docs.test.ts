import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../scripts/api/declarations.js";
import { examplePrograms, importsWorker } from "../../scripts/api/surface.js";

const manual = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  "examples/README.md",
  ...manual,
].map((path) => ({
  path,
  text: readFileSync(path, "utf8"),
}));

test("every code example compiles against the built package", () => {
  const programs = examplePrograms(".").filter(({ code }) => !importsWorker(code));
  const examples = new Map(programs.map(({ name, code }) => [resolve(name), code]));

  expect(examples.size).toBeGreaterThan(10);
  expect(compile(examples.keys(), examples).errors()).toBe("");
});

test("every link leads to a file and a heading that exist", () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)]
      .map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      )
      .map((anchor, index, all) => {
        const repeats = all.slice(0, index).filter((earlier) => earlier === anchor).length;
        return repeats > 0 ? `${anchor}-${repeats}` : anchor;
      });
  const broken = pages.flatMap(({ path, text }) =>
    [...text.replace(/^(`{3,}).*?^\1/gms, "").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(path), file) : path;
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${path}: ${link}`),
  );

  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(manual.filter((path) => !pages[0].text.includes(`(${path})`))).toEqual([]);
});
