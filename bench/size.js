// What `npm install` of the packed package puts in an empty project, zod included.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const cwd = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));
const npm = (...args) => execFileSync("npm", [...args, "--ignore-scripts", "--silent"], { cwd });

npm("pack", join(import.meta.dirname, ".."));
const [archive] = readdirSync(cwd);
writeFileSync(join(cwd, "package.json"), "{}");
npm("install", `./${archive}`);

function mebibytes(folder) {
  const files = readdirSync(join(cwd, folder), { recursive: true }).map((name) =>
    lstatSync(join(cwd, folder, name)),
  );
  return (files.filter((file) => file.isFile()).reduce((sum, { size }) => sum + size, 0) / 2 ** 20).toFixed(
    1,
  );
}

const packages = Object.keys(JSON.parse(readFileSync(join(cwd, "package-lock.json"))).packages).filter(
  Boolean,
);
console.log(`       ${mebibytes("node_modules")} MiB in ${packages.length} packages`);
for (const path of packages)
  console.log(`       ${mebibytes(path).padStart(5)} ${path.replace("node_modules/", "")}`);
