// Projects and homes as they lie on people's disks.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createSession } from "mino-sdk";
import { describe, expect, test } from "vitest";
import { commit, git, project, repository, writeFiles } from "../support/project.js";
import { hasSandbox, link, newHome, outputOf, runHost, SECRET, setEnv, thoseThatWork } from "./support.js";

describe.runIf(hasSandbox)("a project", () => {
  test("reached through a link is opened at its real path, with all that is closed in it", async () => {
    const real = repository({ "a.txt": "a" });
    writeFiles(real, { ".env": SECRET });
    const cwd = join(project(), "alias");
    link(real, cwd);
    const allowed = [`test "$PWD" = ${real}`, "echo b > b.txt", "git status"];
    const refused = ["cat .env", `cat ${cwd}/.env`, "touch .git/x"];

    expect(await thoseThatWork([...allowed, ...refused], { cwd })).toEqual(allowed);
    expect(readFileSync(join(real, "b.txt"), "utf8")).toBe("b\n");
  });

  test.each(["mino", "state/mino"])(
    "reached through a link cannot make a missing Mino home at %s",
    async (path) => {
      const cwd = join(project(), "alias");
      link(project(), cwd);
      const options = { cwd, home: join(cwd, path), persist: false };
      expect(await thoseThatWork([`mkdir -p ${path}; touch ${path}/config.json`], options)).toEqual([]);
    },
  );

  test("in a subfolder of a repository sees nothing above it, and leaves no .git behind", async () => {
    const top = repository({ "beside.txt": "", "app/a.txt": "" });
    const cwd = join(top, "app");
    const refused = ["cat ../beside.txt", "ls ../.git", "git show HEAD:beside.txt", "git init"];

    expect(await thoseThatWork(["touch b.txt", ...refused], { cwd })).toEqual(["touch b.txt"]);
    expect(await thoseThatWork([...refused, "git add b.txt"], { cwd })).toEqual([]);
    expect(readdirSync(cwd)).toEqual(["a.txt", "b.txt"]);
    expect(git(top, "status", "--short")).toBe("?? app/b.txt");
  });

  test("in a subfolder gets git once the repository's top is readable", async () => {
    const top = repository({ ".npmrc": "tracked", "app/a.txt": "" });
    git(top, "config", "remote.origin.url", `https://x:${SECRET}@example.invalid/a.git`);
    commit(top, { "test.pem": "committed" });
    writeFiles(top, { ".npmrc": SECRET });
    const options = { cwd: join(top, "app"), sandbox: { readable: [".."] } };
    const allowed = ["git log", "cat ../test.pem", "echo new > a.txt && git diff | grep +new"];
    const refused = ["touch ../.git/x", "cat ../.npmrc", `grep ${SECRET} ../.git/config`, "touch ../b"];
    expect(await thoseThatWork([...allowed, ...refused], options)).toEqual(allowed);
  });

  test("whose git folder lies in it under another name keeps it read-only and clean", async () => {
    const cwd = project();
    git(cwd, "init", "--quiet", "--separate-git-dir=.bare");
    git(cwd, "config", "remote.origin.url", `https://x:${SECRET}@example.invalid/a.git`);
    const refused = ["touch .bare/hooks/pre-commit", `grep ${SECRET} .bare/config`, "mv .bare old"];
    expect(await thoseThatWork(["git status", ...refused], { cwd })).toEqual(["git status"]);
  });

  test("that is a worktree inside a bare repository has git, and none of the other worktrees", async () => {
    const bare = project();
    git(bare, "clone", "--quiet", "--bare", repository({ ".npmrc": "tracked" }), ".");
    for (const name of ["one", "two"]) git(bare, "worktree", "add", "--quiet", name);
    writeFiles(bare, { "one/app/.env": SECRET, "two/.env": SECRET });
    const allowed = ["git log", "git diff", "git status", "touch a"];
    const refused = [
      "cat ../two/.env",
      "mv app node_modules",
      "git update-ref refs/x HEAD",
      "git config a.b c",
    ];

    expect(await thoseThatWork([...allowed, ...refused], { cwd: join(bare, "one") })).toEqual(allowed);
  });

  test("under /opt does not open its neighbours by way of the PATH that npm sets", async () => {
    const opt = project({ "apps/web/a": "", "apps/api/.env": SECRET, "tool/bin/a": "tool\n" });
    const added = ["apps/web/node_modules/.bin", "apps/node_modules/.bin", "apps/web/bin", "tool/bin"];
    setEnv("PATH", [...added.map((folder) => `/opt/${folder}`), process.env.PATH].join(":"));
    const node = ["--ro-bind", process.execPath, process.execPath];
    const asOpt = ["bwrap", "--dev-bind", "/", "/", "--bind", opt, "/opt", ...node];
    const input = { command: "cat /opt/tool/bin/a; ls /opt/apps" };

    expect(await runHost({ cwd: "/opt/apps/web", tool: "bash", input }, asOpt)).toBe(
      "tool\nweb\nExit code: 0\n",
    );
  });
});

describe.runIf(hasSandbox)("the user's home", () => {
  test.each(["/", ""])("may be %j, as for a container's user who has no account", async (home) => {
    setEnv("HOME", home);
    expect(await outputOf("touch ~/a ~/.cache/a && echo ran")).toBe("ran");
  });

  test("may be written as ~ in readable and writable", async () => {
    newHome({ ".volta/a": "found", "out/a": "" });
    const sandbox = { readable: ["~/.volta"], writable: ["~/out"] };
    expect(await outputOf("rm ~/out/a && cat ~/.volta/a", { sandbox })).toBe("found");
  });
});

test.each([{ "A=B": "c" }, { "": "c" }, { A: "b\0c" }])("sandbox.env %j is refused at once", async (env) => {
  await expect(createSession({ model: "scripted", sandbox: { env } })).rejects.toMatchObject({
    code: "invalid_options",
    message: expect.stringMatching(/sandbox\.env.*NUL/),
  });
});
