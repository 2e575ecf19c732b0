// Runs a copy of the script that downloads from loopback, pins a made-up package and installs into a temporary folder.
import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { httpServer } from "../mcp/support.js";
import { needs } from "../support/needs.js";
import { project } from "../support/project.js";

const SCRIPT = readFileSync(new URL("../../scripts/install-bubblewrap.sh", import.meta.url), "utf8");

function programs(scripts, others = {}) {
  const files = Object.entries(scripts).map(([name, script]) => [name, `#!/bin/sh\n${script}\n`]);
  const folder = project({ ...Object.fromEntries(files), ...others });
  for (const [name] of files) chmodSync(join(folder, name), 0o755);
  return folder;
}

function debianPackage(bwrap) {
  const control = "Package: made-up\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n";
  const folder = programs({ "usr/bin/bwrap": bwrap }, { "DEBIAN/control": control });
  const file = join(project(), "made-up.deb");
  execFileSync("dpkg-deb", ["--nocheck", "-Zgzip", "--build", folder, file], { stdio: "pipe" });
  return readFileSync(file);
}

async function install({ system = "0.9.0", machine = "x86_64", bwrap = "echo bubblewrap 0.12.0", served }) {
  const pinned = debianPackage(bwrap);
  const asked = [];
  const url = await httpServer((request, response) => {
    const answer = served[asked.push(request.url) - 1];
    if (answer === "missing") response.writeHead(404).end();
    else response.end(answer === "pinned" ? pinned : debianPackage("echo bubblewrap 0.13.0"));
  });
  const [target, temp] = [project(), project()];
  const script = SCRIPT.replace(/https:\/\/[^/]+/g, url)
    .replace(/(?<=sha256=)\w+/g, createHash("sha256").update(pinned).digest("hex"))
    .replaceAll("/usr/local/bin", target);
  const bin = programs({
    bwrap: `echo bubblewrap ${system}`,
    uname: `echo ${machine}`,
    sudo: 'shift; exec "$@"',
    "apt-get": "exit 1",
  });
  const env = { PATH: `${target}:${bin}:/usr/bin:/bin`, TMPDIR: temp };
  const { stdout } = await promisify(execFile)("bash", ["--norc", "-c", script], { env });
  expect(readdirSync(temp)).toEqual([]);
  const version = execFileSync("bwrap", { env, encoding: "utf8" }).trim().split(" ")[1];
  return { version, asked, warned: stdout.includes("::warning::") };
}

describe.runIf(process.platform === "linux" && needs("dpkg-deb") && needs("curl"))(
  "the Action's bubblewrap",
  () => {
    test.each([
      ["replaces an old one", { served: ["pinned"] }, "0.12.0"],
      ["comes from the archive once its version is dropped", { served: ["missing", "pinned"] }, "0.12.0"],
      ["is not fetched beside a current one", { system: "1.0.0", served: [] }, "1.0.0"],
      ["is never a file with another checksum", { served: ["altered", "altered"] }, "0.9.0"],
      ["is left out if it does not run", { bwrap: "exit 127", served: ["pinned"] }, "0.9.0"],
      ["is the system's on another processor", { machine: "riscv64", served: [] }, "0.9.0"],
    ])("%s", async (_, machine, version) => {
      const { asked, ...result } = await install(machine);
      expect(result).toEqual({ version, warned: version === "0.9.0" });
      expect(asked).toHaveLength(machine.served.length);
    });

    test("is built for the runner's processor", async () => {
      const { asked } = await install({ machine: "aarch64", served: ["pinned"] });
      expect(asked).toEqual([expect.stringMatching(/_arm64\.deb$/)]);
    });
  },
);
