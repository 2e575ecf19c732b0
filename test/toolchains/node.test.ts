import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { project } from "../support/project.js";
import { addToPath, expectProof, hasSandbox, inHome, shell, useNewHomes, withDefect } from "./support.js";

const manifest = (name, more = {}) => JSON.stringify({ name, version: "1.0.0", type: "module", ...more });

/** A registry on loopback with one package, `five`, which exports that number. */
async function startRegistry() {
  const source = project({ "package.json": manifest("five"), "index.js": "export default 5;\n" });
  const tarball = readFileSync(join(source, await shell(source, "npm pack --silent")));
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const downloads = [];
  const server = createServer(({ url, headers }, response) => {
    if (url.endsWith(".tgz")) {
      downloads.push(url);
      return response.end(tarball);
    }
    const dist = { tarball: `http://${headers.host}/five/-/five-1.0.0.tgz`, integrity };
    const versions = { "1.0.0": { name: "five", version: "1.0.0", dist } };
    response.writeHead(url === "/five" ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify({ name: "five", "dist-tags": { latest: "1.0.0" }, versions }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, downloads };
}

const ADD = "export const add = (a, b) => a + b;\n";
const checkOf = (module) => `import assert from "node:assert";
import five from "five";
import { add } from "${module}";

assert.strictEqual(add(2, 3), five);
`;

useNewHomes();

describe.runIf(hasSandbox)("Node", () => {
  test("with npm, tsc before the tests, and vitest", async () => {
    const compilerOptions = {
      outDir: "dist",
      module: "nodenext",
      types: [],
      lib: ["es5"],
      skipLibCheck: true,
    };
    const files = {
      ".gitignore": "node_modules\ndist\n",
      "package.json": manifest("calc", {
        scripts: { pretest: "tsc", test: "vitest run" },
        devDependencies: { typescript: "~5.9.0", vite: "^6.0.0", vitest: "^3.2.0" },
      }),
      "tsconfig.json": JSON.stringify({ compilerOptions, include: ["src"] }),
      "src/add.ts": "export const add = (a: number, b: number) => a + b;\n",
      "add.test.js": `import { expect, test } from "vitest";
import { add } from "./dist/add.js";

test("adds", () => expect(add(2, 3)).toBe(5));
`,
    };
    const defect = await withDefect("src/add.ts", files, "npm install --no-audit --ignore-scripts; npm test");
    await expectProof(defect, "npm test", /expected -1 to be 5/);
  });

  test("in a pnpm workspace, where one package tests another", async () => {
    const { host } = await startRegistry();
    await shell(project(), "npm install --global --ignore-scripts --prefix ~/.npm-global pnpm@10");
    addToPath(inHome(".npm-global/bin"));
    const files = {
      ".gitignore": "node_modules\n",
      "package.json": manifest("workspace", { private: true }),
      "pnpm-workspace.yaml": "packages: [packages/*]\n",
      "packages/calc/package.json": manifest("calc", { main: "index.js" }),
      "packages/calc/index.js": ADD,
      "packages/app/package.json": manifest("app", {
        scripts: { test: "node check.js" },
        dependencies: { calc: "workspace:*", five: "1.0.0" },
      }),
      "packages/app/check.js": checkOf("calc"),
    };
    const defect = await withDefect(
      "packages/calc/index.js",
      files,
      `pnpm install --registry http://${host}`,
    );
    await expectProof(defect, "pnpm --recursive test", /-1 !== 5/);
  });

  test("in a bare checkout, whose set-up installs from a registry on loopback", async () => {
    const { host, downloads } = await startRegistry();
    const options = `--registry http://${host} --no-audit --no-update-notifier`;
    const files = {
      ".gitignore": "node_modules\n",
      "package.json": manifest("calc", { dependencies: { five: "1.0.0" } }),
      "index.js": ADD,
      "check.js": checkOf("./index.js"),
    };
    const defect = await withDefect("index.js", files, `npm install --package-lock-only ${options}`);

    await expectProof(defect, "node check.js", /-1 !== 5/, {
      setup: `npm ci ${options}`,
      sandbox: { hosts: [host] },
    });

    // Once for the head, and once for the base.
    expect(downloads).toHaveLength(2);
    expect(existsSync(join(defect.cwd, "node_modules"))).toBe(false);
  });
});
