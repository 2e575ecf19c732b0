// Writes the declarations of the entry points into dist/, with only the types that they reach.
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import ts from "typescript";
import { LIBRARY } from "./entries.js";

const SCRATCH = "dist/declarations";
const emitted = (source) => resolve(SCRATCH, source.replace(/\.ts$/, ".d.ts"));

// `npm run check` checks the types. Checking them here too would triple the time.
const overrides = { noEmit: false, emitDeclarationOnly: true, noCheck: true, rootDir: ".", outDir: SCRATCH };
const { options } = ts.getParsedCommandLineOfConfigFile("tsconfig.json", overrides, ts.sys);
// Comments are copied as text. Parsing those of Temporal's declarations would take seconds.
const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
const { diagnostics } = ts
  .createProgram([...Object.values(LIBRARY), "src/text-files.d.ts"], options, host)
  .emit();
if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, host));

const bundle = await rollup({
  input: Object.fromEntries(Object.entries(LIBRARY).map(([name, source]) => [name, emitted(source)])),
  external: /^[\w@][^:]|^node:/,
  treeshake: { moduleSideEffects: false },
  plugins: [dts()],
  // The plugin warns of a type that a user's own declarations could not name.
  onwarn({ message }) {
    throw new Error(message);
  },
});
await bundle.write({ dir: "dist", entryFileNames: "[name].d.ts", chunkFileNames: "types-[hash].d.ts" });
rmSync(SCRATCH, { recursive: true });
