import { readFileSync } from "node:fs";
import ts from "typescript";
import { expect, test } from "vitest";

const entries = Object.entries(JSON.parse(readFileSync("package.json", "utf8")).exports).filter(
  ([, { types }]) => types,
);
const program = ts.createProgram(
  entries.map(([, { types }]) => types),
  { module: ts.ModuleKind.NodeNext, types: [] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const built = program.getSourceFiles().filter(({ fileName }) => !fileName.includes("node_modules"));

// Programs written against a release must keep working, so this snapshot may only grow.
test("the public declarations are those of the snapshot", async () => {
  const exported = entries.map(([name, { types }]) => {
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(types)));
    return `// mino-sdk${name.slice(1)}: ${symbols
      .map(({ name }) => name)
      .sort()
      .join(", ")}`;
  });
  const declarations = built.flatMap((file) =>
    file.statements
      .filter((node) => !ts.isImportDeclaration(node) && !ts.isExportDeclaration(node))
      .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, file)),
  );

  await expect(`${[...exported, ...declarations.sort()].join("\n\n")}\n`).toMatchFileSnapshot("api.txt");
});

test("the public declarations need no package but zod, and Temporal's in its own entry points", () => {
  const isTemporal = ({ fileName }) => /\/temporal[^/]*$/.test(fileName);
  const packagesOf = (files) => {
    const imported = files.flatMap(({ text }) =>
      ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName),
    );
    return [...new Set(imported.filter((name) => !name.startsWith(".")))].sort();
  };

  expect(packagesOf(built.filter((file) => !isTemporal(file)))).toEqual(["zod"]);
  expect(packagesOf(built.filter(isTemporal))).toEqual(["@temporalio/client", "@temporalio/workflow", "zod"]);
});
