// `npm run api:freeze [-- FOLDER]`: records a built package as the release that later versions must not break.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { actionLines, commandLines, examplePrograms } from "./surface.js";

const RELEASED = "test/package/released";
const folder = process.argv[2] ?? ".";

const { name, version, type, exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const declarations = readdirSync(join(folder, "dist")).filter((file) => file.endsWith(".d.ts"));
const typed = Object.entries(exports).filter(([, { types }]) => types);
const entries = typed.map(([path, { types }]) => [path, { types: types.replace("dist", "types") }]);
const manifest = { name, version, type, exports: Object.fromEntries(entries) };
const files = [
  ["package/package.json", `${JSON.stringify(manifest, null, 2)}\n`],
  ["surface.txt", `${[...commandLines(folder), ...actionLines(folder)].join("\n")}\n`],
  ...examplePrograms(folder).map(({ name, code }) => [`programs/${name}`, code]),
];

rmSync(RELEASED, { recursive: true, force: true });
for (const [path, text] of files) {
  mkdirSync(dirname(join(RELEASED, path)), { recursive: true });
  writeFileSync(join(RELEASED, path), text);
}
for (const file of declarations) cpSync(join(folder, "dist", file), join(RELEASED, "package/types", file));
