import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { defineConfig, type Options } from "tsup";
import { define } from "./scripts/price-table.js";

const shared: Options = {
  format: "esm",
  target: "node20",
  define,
  loader: { ".md": "text", ".txt": "text", ".yml": "text" },
};

const library = {
  index: "src/sdk/index.ts",
  "ai-sdk": "src/sdk/models/ai-sdk/index.ts",
  review: "src/review/index.ts",
  testing: "src/sdk/testing/index.ts",
  postgres: "src/sdk/postgres/index.ts",
  temporal: "src/sdk/temporal/index.ts",
  "temporal-workflows": "src/sdk/temporal/workflows/index.ts",
};

/** Puts the output of `mino help` where src/cli/main.ts leaves room for it. */
async function writeHelp() {
  const cli = "dist/cli.js";
  const help = JSON.stringify(execFileSync(process.execPath, [cli, "help"], { encoding: "utf8" }).trimEnd());
  writeFileSync(
    cli,
    readFileSync(cli, "utf8").replace('"HELP_FROM_THE_BUILD"', () => help),
  );
}

export default defineConfig([
  {
    ...shared,
    entry: { ...library, cli: "src/cli/main.ts" },
    dts: { entry: library },
    // The entry points share chunks, so there is one MinoError.
    splitting: true,
    clean: ["!action.js"],
    onSuccess: writeHelp,
  },
  {
    ...shared,
    entry: { action: "src/action/main.ts" },
    splitting: false,
    noExternal: [/./],
    // The bundled CommonJS packages call require.
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  },
]);
