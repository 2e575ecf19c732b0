import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

const manual = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const pages = ["README.md", "examples/README.md", ...manual].map((path) => ({
  path,
  text: readFileSync(path, "utf8"),
}));

test("every code example compiles against the built package", () => {
  const examples = new Map(
    pages.flatMap(({ path, text }) =>
      [...text.matchAll(/^```(?:ts|js)\n(.*?)^```/gms)].map(([, code], index) => [
        resolve(`${path}.${index + 1}.ts`),
        code,
      ]),
    ),
  );
  const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: ["node"] };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => examples.get(name) ?? ts.sys.readFile(name);
  const program = ts.createProgram([...examples.keys()], options, host);

  expect(examples.size).toBeGreaterThan(10);
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host)).toBe("");
});

test("every link leads to a file and a heading that exist", () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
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
