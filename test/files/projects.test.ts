// Projects as they lie on people's disks.
import { chmodSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { setEnv } from "../sandbox/support.js";
import { project, repository, writeFiles } from "../support/project.js";
import { call, start } from "../support/session.js";
import { edit, ended, link, list, meanwhile, read, search, textOf, write } from "./support.js";

function aliasOf(folder) {
  const other = project();
  link(other, "alias", folder);
  return join(other, "alias");
}

describe.each([
  ["reached through a link", (files) => aliasOf(repository(files))],
  [
    "in a subfolder of a repository",
    (files) => {
      const cwd = join(repository({ "beside.txt": "old" }), "packages/app");
      writeFiles(cwd, files);
      return cwd;
    },
  ],
])("a project %s", (_, make) => {
  test("has working file tools, which stay inside it", async () => {
    const cwd = make({ "a.txt": "old", ".env": "old" });
    await edit(cwd, { path: join(cwd, "a.txt"), old_string: "old", new_string: "new" });
    await write(cwd, { path: join(cwd, "src/b.txt"), content: "new", mode: "create" });

    expect((await read(cwd, { path: "a.txt" })).output).toBe("1\tnew");
    expect((await list(cwd, {})).output).toBe("a.txt\nsrc/b.txt");
    expect((await search(cwd, { pattern: "old|new" })).output).toBe("a.txt:1:new\nsrc/b.txt:1:new");
    expect(await read(cwd, { path: join(cwd, ".env") })).toMatchObject(ended("denied", "protected"));
    expect(await read(cwd, { path: "../../beside.txt" })).toMatchObject(ended("denied", "outside"));
  });

  test.each([false, true])(
    "never has its own git run, though it is on PATH (isolated: %s)",
    async (isolated) => {
      const ran = join(project(), "ran");
      const cwd = make({ ".venv/bin/git": `#!/bin/sh\ntouch ${ran}\n` });
      chmodSync(join(cwd, ".venv/bin/git"), 0o755);
      setEnv("PATH", `${cwd}/.venv/bin:${process.env.PATH}`);
      const { session, eventsOf } = await start([call("list_files"), "Done."], { cwd });

      await session.spawn([{ task: "Go.", isolated }]);

      expect(existsSync(ran)).toBe(false);
      expect(eventsOf("tool_result")).toMatchObject([{ output: ".venv/bin/git" }]);
    },
  );
});

test("the rules above a subfolder hold while it has the sandbox's empty .git", async () => {
  const cwd = join(repository({ ".gitignore": "*.log\n", "app/a": "", "app/a.log": "" }), "app");
  mkdirSync(join(cwd, ".git"));
  expect((await list(cwd, {})).output).toBe("a");
});

test("a project that the repository around it ignores keeps its own rules in every folder", async () => {
  const cwd = join(repository({ ".gitignore": "*\n" }), "app");
  writeFiles(cwd, { ".gitignore": "*.log\n", "src/a": "", "src/a.log": "" });
  expect((await list(cwd, { path: "src" })).output).toBe("src/a");
});

test("a write makes a folder again that was removed during the question, but never the project", async () => {
  const cwd = project({ "src/a": "" });
  const create = { path: "src/b", content: "new", mode: "create" };
  const removing = (path) => meanwhile(() => rmSync(path, { recursive: true }));

  await write(cwd, create, removing(join(cwd, "src")));
  expect(textOf(cwd, "src/b")).toBe("new");

  expect(await write(cwd, { ...create, path: "src/c" }, removing(cwd))).toMatchObject(
    ended("failed", "ENOENT"),
  );
  expect(existsSync(cwd)).toBe(false);
});
