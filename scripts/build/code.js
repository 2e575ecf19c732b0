// Builds the library, the command and the Action into dist/.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { define } from "../price-table.js";
import { LIBRARY } from "./entries.js";
import { lazyBuiltins } from "./lazy-builtins.js";
import { asciiCore, lazyPicomatch, licences, rawText } from "./plugins.js";

// Development packages are built in. So is zod, whose hundred files take longer to load than all of Mino.
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const installed = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => name !== "zod");
const external = installed.map((name) => new RegExp(`^${name}(/|$)`));
const { "temporal-workflows": workflows, ...library } = LIBRARY;

const shared = {
  platform: "node",
  transform: { target: "node20", define },
  checks: { ineffectiveDynamicImport: false, pluginTimings: false },
};
const output = { dir: "dist", comments: { jsdoc: false } };

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    // The entry points share chunks, so there is one MinoError.
    input: { ...library, cli: "src/cli/main.ts" },
    external,
    plugins: [rawText, lazyBuiltins, lazyPicomatch, asciiCore, licences],
    // Each file costs a millisecond to load, so all that the main entry imports goes into one.
    output: { ...output, codeSplitting: { groups: [{ name: "core", test: /src.sdk.index\.ts$/ }] } },
  }),
  // A workflow runs without Node's modules, so it can share no chunk.
  build({ ...shared, input: { "temporal-workflows": workflows }, external, output }),
  build({
    ...shared,
    input: { action: "src/action/main.ts" },
    plugins: [rawText],
    output: { ...output, codeSplitting: false },
  }),
]);

// The output of `mino help` replaces a placeholder in src/cli/main.ts, so that printing it loads no other code.
const cli = "dist/cli.js";
const help = JSON.stringify(execFileSync(process.execPath, [cli, "help"], { encoding: "utf8" }).trimEnd());
const withHelp = readFileSync(cli, "utf8").replace('"HELP_FROM_THE_BUILD"', () => help);
rmSync(cli);
writeFileSync(cli, withHelp, { mode: 0o755 });
