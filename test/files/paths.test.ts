import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { allowEdits } from "mino-sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { project } from "../support/project.js";
import { call, start } from "../support/session.js";
import {
  edit,
  ended,
  fifo,
  link,
  list,
  meanwhile,
  read,
  search,
  swapForLink,
  textOf,
  write,
} from "./support.js";

const tools = {
  read_file: (cwd, path, options?) => read(cwd, { path }, options),
  list_files: (cwd, path, options?) => list(cwd, { path }, options),
  search_files: (cwd, path, options?) => search(cwd, { path, pattern: "." }, options),
  write_file: (cwd, path, options?) => write(cwd, { path, content: "new", mode: "overwrite" }, options),
  edit_file: (cwd, path, options?) => edit(cwd, { path, old_string: "e", new_string: "E" }, options),
};

describe.each(Object.entries(tools))("%s", (_, use) => {
  test("refuses closed places even in bypass mode, and says why", async () => {
    const outside = project({ "a.txt": "secret" });
    const cwd = project({ ".env": "secret", "plain.txt": "secret", "home/memory/a.md": "secret" });
    link(cwd, "file-out", join(outside, "a.txt"));
    link(cwd, "folder-out", outside);
    link(cwd, "dangling-out", join(outside, "new.txt"));
    link(cwd, "innocent", ".env");
    link(cwd, "server.key", "plain.txt");
    link(cwd, "home-link", "home");
    fifo(cwd, "pipe");
    const reasons = {
      "is outside the project": [
        `../${basename(outside)}/a.txt`,
        join(outside, "a.txt"),
        join(outside, "a.txt/b"),
        `${cwd}-sibling/a.txt`,
        "file-out",
        "folder-out/a.txt",
        "folder-out/new/b.txt",
        "dangling-out",
      ],
      "is a protected path": [
        ".env",
        "x/../.ENV",
        "a/.env.local",
        ".Git/config",
        "id_rsa.pub",
        "innocent",
        "server.key",
      ],
      "is in the Mino home": ["home/memory/a.md", "home-link/new.md"],
      "is not a regular file": ["pipe"],
    };

    for (const [reason, paths] of Object.entries(reasons)) {
      for (const path of paths) {
        const output = `Blocked by policy: "${path}" ${reason}.`;
        expect(await use(cwd, path, { home: join(cwd, "home-link") })).toMatchObject({
          status: "denied",
          output,
        });
      }
    }
    expect(readdirSync(outside)).toEqual(["a.txt"]);
  });

  test.each([
    ".env.example",
    "keys.ts",
    ".agents/agents/a.md",
    "-n",
    ":(top)a",
    "[a]*?.txt",
    "é 日本.txt",
    "a\\b",
  ])("takes a file named %s", async (name) => {
    const result = await use(project({ [name]: "text" }), name);
    expect(result).toMatchObject(ended("completed", use === tools.read_file ? "text" : name));
  });

  test("explains a path that cannot work", async () => {
    const cwd = project({ "a.txt": "text" });
    link(cwd, "loop", "loop");
    expect(await use(cwd, "loop")).toMatchObject(ended("failed", "loop of links"));
    expect(await use(cwd, "a.txt/b")).toMatchObject(ended("failed", "a file where a folder should be"));
    expect(await use(cwd, "a\0b")).toMatchObject(ended("invalid_arguments", "NUL"));
    expect(await use(cwd, "a/".repeat(3000))).toMatchObject(ended("invalid_arguments", "Too long"));
  });

  test.each(["src", "src/a.txt"])(
    "gets nowhere when %s is swapped for a link after the check",
    async (name) => {
      const outside = project({ "src/a.txt": "secret", "src/secret.txt": "secret" });
      const cwd = project({ "src/a.txt": "text" });
      const swap = meanwhile(() => swapForLink(cwd, name, join(outside, name)));

      const { output } = await use(
        cwd,
        name === "src" && use === tools.list_files ? "src" : "src/a.txt",
        swap,
      );

      expect(output).toMatch(/^(Blocked by policy|No matches|No files found)/);
      expect(textOf(outside, "src/a.txt")).toBe("secret");
    },
  );
});

test("a file swapped for a FIFO does not hang a read", async () => {
  const cwd = project({ a: "text" });
  const swap = meanwhile(() => [rmSync(join(cwd, "a")), fifo(cwd, "a")]);
  expect(await read(cwd, { path: "a" }, swap)).toMatchObject(ended("denied", "not a regular file"));
});

test.runIf(process.platform === "linux")(
  "a process that keeps swapping a folder leaks no read or write",
  async () => {
    const outside = project({ "a.txt": "secret" });
    const cwd = project({ "real/a.txt": "text" });
    link(cwd, "link", outside);
    const loop = `console.log(); while (process.uptime() < 30) for (const name of ["real", "link"])
    try { fs.renameSync(name, "src"); fs.renameSync("src", name) }
    catch { try { fs.rmSync("src", { recursive: true }) } catch {} }`;
    const swapper = spawn(process.execPath, ["-e", loop], { cwd });
    onTestFinished(async () => void (swapper.kill() && (await once(swapper, "exit"))));
    await once(swapper.stdout, "data");
    const calls = Array.from({ length: 90 }, (_, n) => [
      { tool: "read_file", input: { path: "src/a.txt" } },
      { tool: "write_file", input: { path: `src/${n}/b.txt`, content: "", mode: "create" } },
    ]).flat();
    const { session, eventsOf } = await start([{ calls }, "Done."], { cwd, mode: "bypass", persist: false });

    await session.run("Go.");

    expect(JSON.stringify(eventsOf("tool_result"))).not.toContain("secret");
    expect(readdirSync(outside)).toEqual(["a.txt"]);
  },
);

test("an absolute path works inside the project, also through a link to it", async () => {
  const [cwd, other] = [project({ "a.txt": "text" }), project()];
  link(other, "alias", cwd);
  expect((await read(cwd, { path: join(cwd, "a.txt") })).output).toBe("1\ttext");
  expect((await read(cwd, { path: join(other, "alias/a.txt") })).output).toBe("1\ttext");
});

test("allowEdits judges where a path leads, not how it is spelled", async () => {
  const cwd = project({ "docs/a.md": "", "src/a.ts": "" });
  link(cwd, "docs/code", "../src");
  const create = (path) => call("write_file", { path, content: "", mode: "create" });
  const script = [
    create("docs/code/b.ts"),
    create("docs/../src/b.ts"),
    create("./src/../docs/b.md"),
    "Done.",
  ];
  const { session, eventsOf } = await start(script, { cwd, approve: allowEdits("docs/**") });

  await session.run("Go.");

  expect(eventsOf("tool_result").map(({ status }) => status)).toEqual(["denied", "denied", "completed"]);
  expect(existsSync(join(cwd, "src/b.ts"))).toBe(false);
});
