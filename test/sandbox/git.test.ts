import { existsSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commit, git, project, repository, writeFiles } from "../support/project.js";
import { call, start } from "../support/session.js";
import { appears, hasSandbox, link, outputOf, SECRET, thoseThatWork } from "./support.js";

// A script that itself names `git add` may write, so here another program starts it.
const WRITES = [
  "git config a.b c",
  "sh -c 'git add a.txt'",
  "sh -c 'git commit -am x'",
  "mv .git old",
  "rm -r .git",
];
const HOOK = 'echo x > "$(git rev-parse --git-common-dir)/hooks/pre-commit"';
const READS = [
  "git diff | grep +new",
  "git log | grep Start",
  "git status -s | grep a.txt",
  "git blame a.txt",
];

function worktreeOf(main) {
  const cwd = join(project(), "tree");
  git(main, "worktree", "add", "--quiet", cwd);
  return cwd;
}

function addTokens(cwd) {
  git(cwd, "config", "http.https://example.invalid/.extraheader", `AUTHORIZATION: basic ${SECRET}`);
  git(cwd, "config", "remote.origin.url", `https://x:${SECRET}@example.invalid/a.git`);
  git(cwd, "config", "core.sshCommand", `sshpass -p ${SECRET} ssh`);
}

describe.runIf(hasSandbox)("git", () => {
  test.each([
    ["a repository", (main) => main],
    ["a worktree", worktreeOf],
  ])("in %s it reads, cannot write, and shows no token", async (_, enter) => {
    const main = repository({ "a.txt": "old\n", ".npmrc": "tracked" });
    addTokens(main);
    const cwd = enter(main);
    writeFiles(cwd, { "a.txt": "new\n" });
    const leaks = [`git config --list | grep ${SECRET}`, `grep -R ${SECRET} ${main}/.git | grep .`];

    expect(await thoseThatWork([HOOK, ...WRITES, ...leaks, ...READS], { cwd })).toEqual(READS);
    expect(git(cwd, "status", "--short")).toBe(" M a.txt");
  });

  test("submodules and nested repositories are read-only and clean too", async () => {
    const cwd = repository();
    git(
      cwd,
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      repository({ ".npmrc": "a" }),
      "libs/one",
    );
    git(cwd, "init", "--quiet", "deep/nested");
    for (const path of ["libs/one", "deep/nested"]) addTokens(join(cwd, path));
    const refused = [
      `grep -Rs ${SECRET} . | grep .`,
      "git -C deep/nested config a.b c",
      "rm libs/one/.git",
      "mv deep x",
    ];
    const allowed = ["git -C libs/one diff --exit-code", "git status"];
    expect(await thoseThatWork([...refused, ...allowed], { cwd })).toEqual(allowed);
  });

  test.each([
    ["sha1", 2],
    ["sha1", 4],
    ["sha256", 2],
  ])("diff passes over tracked protected files, with %s and index version %i", async (format, version) => {
    const cwd = project();
    git(cwd, "init", "--quiet", `--object-format=${format}`);
    commit(cwd, {
      ".npmrc": "a",
      [`d/${"long".repeat(50)}`]: "",
      "d/é.pem": "b",
      "z.key": "c",
      "z.txt": "d",
    });
    git(cwd, "update-index", `--index-version=${version}`);
    writeFiles(cwd, { "z.key": SECRET, "z.txt": "new", "added.txt": "new" });
    git(cwd, "add", "--intent-to-add", "added.txt");
    const index = readFileSync(join(cwd, ".git/index"));

    expect(await outputOf("git diff >/dev/null && git diff --name-only", { cwd })).toBe("added.txt\nz.txt");
    expect(readFileSync(join(cwd, ".git/index"))).toEqual(index);
  });

  test("an edit of the same size, in the second in which the index was written, still shows", async () => {
    const cwd = repository({ ".npmrc": "a", "a.txt": "old" });
    const backdate = (name) => utimesSync(join(cwd, name), 1e9, 1e9);
    backdate("a.txt");
    git(cwd, "add", "a.txt");
    writeFiles(cwd, { "a.txt": "new" });
    for (const name of ["a.txt", ".git/index"]) backdate(name);
    expect(await outputOf("git -c core.trustctime=false diff --name-only", { cwd })).toBe("a.txt");
  });

  test("a .git that points at another repository does not open it", async () => {
    const other = repository({ ".npmrc": "a" });
    const tree = worktreeOf(other);
    const pointer = readFileSync(join(tree, ".git"));
    const cwd = project({ ".git": pointer, "nested/.git": pointer, "linked/.npmrc": "b" });
    link(join(other, ".git/index"), join(cwd, "linked/.git/index"));
    expect(await thoseThatWork([`ls ${other}/.git`, "cat linked/.git/index"], { cwd })).toEqual([]);
  });

  test("with no repository, none can be made, and the stand-in stays until the last command ends", async () => {
    const cwd = project();
    const slow = thoseThatWork(["touch started; until [ -e go ]; do sleep 0.01; done; git init"], { cwd });
    await appears(cwd, "started");
    expect(await thoseThatWork(["git init", "rmdir .git"], { cwd })).toEqual([]);
    writeFiles(cwd, { go: "" });
    expect(await slow).toEqual([]);
    expect(existsSync(join(cwd, ".git"))).toBe(false);
  });

  test("a stand-in left by a crash is removed by the next command", async () => {
    const cwd = project();
    mkdirSync(join(cwd, ".git"));
    await outputOf("true", { cwd });
    expect(existsSync(join(cwd, ".git"))).toBe(false);
  });

  test("a throw-away checkout has its history, fixtures and dependencies, and nothing else of the project", async () => {
    const cwd = repository({ ".gitignore": "node_modules\n", "fixture.pem": "fixture\n" });
    writeFiles(cwd, { ".env": SECRET, "node_modules/lib/index.js": "library\n" });
    const command = `git log --format=%s | tail -1; cat fixture.pem node_modules/lib/index.js
      mkdir -p node_modules/.cache && touch node_modules/.cache/a && echo cached
      { cat .env ${cwd}/.env; touch node_modules/lib/a; git config a.b c && echo wrote; } 2>/dev/null; true`;
    const { session, eventsOf } = await start([call("bash", { command }), "Done."], { cwd, mode: "bypass" });
    await session.spawn([{ task: "Go.", isolated: true }]);
    expect(eventsOf("tool_result")[0].output).toBe("Start\nfixture\nlibrary\ncached\nExit code: 0");
    for (const path of [".cache/a", "lib/a"]) expect(existsSync(join(cwd, "node_modules", path))).toBe(false);
  });
});
