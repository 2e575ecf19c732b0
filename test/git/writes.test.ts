import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { allowCommands, allowTools } from "mino-sdk";
import { describe, expect, test } from "vitest";
import {
  appears,
  bash,
  hasSandbox,
  newHome,
  outputOf,
  runHost,
  SECRET,
  setEnv,
  startHost,
} from "../sandbox/support.js";
import { commit, git, project, repository, writeFiles } from "../support/project.js";
import { call, start, useTool } from "../support/session.js";

const COMMIT = `git add -A && git commit -qm "$(cat <<'EOF'\nFix it (really)\n\nIt's "done"; $HOME \`id\`\nEOF\n)"`;

function usersRepository(files = { "a.txt": "old\n" }) {
  const cwd = repository(files);
  git(cwd, "config", "user.name", 'Ada "A" Löwe');
  git(cwd, "config", "user.email", "ada@example.invalid");
  return cwd;
}

function addHook(cwd, path, script) {
  writeFiles(cwd, { [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(cwd, path), 0o755);
}

const textOf = (cwd, path) => readFileSync(join(cwd, path), "utf8");
const status = (cwd) => git(cwd, "status", "--short");
const committed = (cwd) => git(cwd, "show", "--format=", "--name-status");

/** A repository on `main`, whose a.txt conflicts with that of `other`. */
function diverged() {
  const cwd = usersRepository();
  git(cwd, "switch", "-qc", "other");
  commit(cwd, { "a.txt": "other\n" }, "Other");
  git(cwd, "switch", "-q", "main");
  commit(cwd, { "a.txt": "main\n" }, "Main");
  commit(cwd, { "b.txt": "b\n" }, "B");
  return cwd;
}

function cloned() {
  const cwd = project();
  git(cwd, "clone", "-q", usersRepository(), ".");
  return cwd;
}

describe.runIf(hasSandbox)("a git command that writes", () => {
  test("asks in accept-edits, however it is written, and one that reads does not", async () => {
    const writers = [
      COMMIT,
      "cd sub && git add .",
      "git -C sub -c a.b=c commit -m x",
      "if true; then (A=b git stash); fi",
      "git tag v1",
      "git branch -d x",
    ];
    const readers = ["git stash list; git branch -a; git tag -l 'v*'; git log --grep commit; echo git add"];
    const asked = [];
    const calls = [...writers, ...readers].map((command) => call("bash", { command }));
    const { session } = await start([...calls, "Done."], {
      cwd: usersRepository({ "sub/a": "" }),
      mode: "accept-edits",
      approve: [allowTools("bash"), (request) => void asked.push(request)],
    });
    await session.run("Go.");
    expect(asked.map(({ input }) => input.command)).toEqual(writers);
    expect(asked[0]).toMatchObject({ sandboxed: true, writesGit: true });
  });

  test("commits as the user, with their ignore rules and hooks, once allowCommands allows it", async () => {
    newHome({ ".config/git/ignore": "*.swp\n", ".gitconfig": "[user]\nname = Not this\n" });
    setEnv("GIT_CONFIG_GLOBAL", undefined);
    const cwd = usersRepository();
    addHook(cwd, ".git/hooks/commit-msg", 'echo Hooked >> "$1"');
    writeFiles(cwd, { "a.txt": "new\n", "b.txt": "b", "b.swp": "" });
    const approve = allowCommands("git switch -c *", "git add *", "git commit *", "git tag *");
    const command = `git switch -c fix/a && ${COMMIT} && git tag -am One v1`;

    await outputOf(command, { cwd, mode: "manual", approve });

    expect(git(cwd, "log", "-1", "--format=%an <%ae>%d%n%B")).toBe(
      'Ada "A" Löwe <ada@example.invalid> (HEAD -> fix/a, tag: v1)\nFix it (really)\n\nIt\'s "done"; $HOME `id`\nHooked',
    );
    expect(committed(cwd)).toBe("M\ta.txt\nA\tb.txt");
    expect(git(cwd, "diff-files")).toBe("");
    expect(git(cwd, "fsck", "--strict")).toBe("");
    expect(readdirSync(join(cwd, ".git")).filter((name) => /mino|lock/.test(name))).toEqual([]);
  });

  test.each([
    ["merge other", "commit --no-edit"],
    ["rebase other", "rebase --continue"],
    ["cherry-pick other main~2", "cherry-pick --quit && git commit -m x"],
  ])("git %s stops at a conflict, and a later command goes on", async (begin, goOn) => {
    const cwd = diverged();
    expect((await bash(`git ${begin}`, { cwd })).output).not.toContain("kept");
    expect(status(cwd)).toBe("UU a.txt");
    await outputOf(`echo both > a.txt && git add a.txt && git ${goOn}`, { cwd });
    expect(git(cwd, "status")).toBe("On branch main\nnothing to commit, working tree clean");
    expect(git(cwd, "show", "HEAD:a.txt")).toBe("both");
  });

  test("leaves hidden and read-only files out of commits and stashes, and as they are", async () => {
    const cwd = usersRepository({ "a.txt": "old\n", ".npmrc": "a", "k.pem": "a", ".husky/pre-push": "a" });
    git(cwd, "config", "core.hooksPath", ".husky");
    git(cwd, "init", "-q", "nested");
    const own = { ".env": SECRET, "k.pem": SECRET, ".husky/pre-push": "edited" };
    writeFiles(cwd, { ...own, "a.txt": "new\n", "b.txt": "" });
    const before = status(cwd);

    await outputOf("git stash -u", { cwd });
    expect(textOf(cwd, "a.txt")).toBe("old\n");
    await outputOf("git stash pop", { cwd });
    expect([status(cwd), git(cwd, "stash", "list")]).toEqual([before, ""]);
    const output = await outputOf(COMMIT, { cwd });

    expect(output).toContain('neither stages nor updates them: ".env", ".husky/pre-push", "k.pem".');
    expect(committed(cwd)).toBe("M\ta.txt\nA\tb.txt");
    expect(status(cwd)).toBe(" M .husky/pre-push\n M k.pem\n?? .env\n?? nested/");
    for (const [path, text] of Object.entries(own)) expect(textOf(cwd, path)).toBe(text);
  });

  test.each([".npmrc", ".husky/pre-push"])("does not begin a switch that would change %s", async (path) => {
    const cwd = usersRepository({ "a.txt": "old\n", [path]: "old" });
    git(cwd, "config", "core.hooksPath", ".husky");
    git(cwd, "branch", "old");
    commit(cwd, { "a.txt": "new\n", [path]: "new" });
    const { output } = await bash("git switch old", { cwd });
    expect(output).toContain("cannot change a protected file");
    expect(git(cwd, "status", "--short", "--branch")).toBe("## main");
  });

  test("commits the deletion of a protected file only if the user staged it", async () => {
    const cwd = usersRepository({ "a.txt": "old\n", ".npmrc": "a", ".husky/pre-push": "a" });
    git(cwd, "config", "core.hooksPath", ".husky");
    git(cwd, "switch", "-qc", "other");
    commit(cwd, { ".husky/pre-rebase": "cannot be made" });
    git(cwd, "switch", "-q", "main");
    expect((await bash(`git switch other && ${COMMIT}`, { cwd })).output).toContain("which is protected");
    expect(git(cwd, "show", "other:.husky/pre-rebase")).toBe("cannot be made");

    git(cwd, "rm", "--cached", ".npmrc");
    await outputOf(COMMIT, { cwd });
    expect(committed(cwd)).toBe("D\t.npmrc");
  });

  test("keeps a sparse checkout whole", async () => {
    const cwd = usersRepository({ "in/a": "", "out/a": "" });
    git(cwd, "switch", "-qc", "other");
    commit(cwd, { "out/b": "" });
    git(cwd, "switch", "-q", "main");
    git(cwd, "sparse-checkout", "set", "--sparse-index", "in");
    await outputOf(`git switch other && echo new > in/a && ${COMMIT}`, { cwd });
    expect([committed(cwd), git(cwd, "ls-files", "-t")]).toEqual(["M\tin/a", "H in/a\nS out/a\nS out/b"]);
  });

  test("keeps nothing that a hook writes for git to obey", async () => {
    const cwd = usersRepository();
    git(cwd, "remote", "add", "origin", `https://x:${SECRET}@example.invalid/a.git`);
    git(
      cwd,
      "update-ref",
      "-m",
      `pull https://x:${SECRET}@example.invalid`,
      "HEAD",
      commit(cwd, {}).concat("~"),
    );
    const planted = [
      ...["config.worktree", "commondir", "info/attributes", "objects/info/alternates", "hooks/post-merge"],
      ...[
        "modules/x/config",
        "worktrees/x/commondir",
        "rebase-merge/strategy",
        "rebase-apply/0001",
        "refs/heads/x",
      ],
    ];
    const script = `cd .git; grep -rs ${SECRET} .; git config a.b c; mv hooks old; mv ../.git ../old; rm -rf objects-before/*
      ln -s ../../../config logs/refs/heads/link; mkdir -p refs/replace; cp refs/heads/main refs/replace/x
      for f in ${planted.join(" ")}; do mkdir -p $(dirname $f); echo 'ref: config' > $f; done; : > HEAD`;
    addHook(cwd, ".git/hooks/post-commit", script);
    const config = textOf(cwd, ".git/config");

    const { output } = await bash("git commit --allow-empty -m Kept", { cwd });

    expect(output).not.toContain("example.invalid/a.git");
    const absent = [...planted, "old", "logs/refs/heads/link", "refs/replace"];
    expect(absent.filter((path) => existsSync(join(cwd, ".git", path)))).toEqual([]);
    expect(textOf(cwd, ".git/config")).toBe(config);
    expect(textOf(cwd, ".git/logs/HEAD")).toContain(SECRET);
    expect(git(cwd, "log", "--format=%s")).toBe("Kept\nStart");
  });

  test("runs hooks from outside the project, but cannot read the secrets beside them", async () => {
    const cwd = usersRepository();
    const hooks = project({ ".env": SECRET, ".git/config": SECRET });
    addHook(hooks, "commit-msg", `cat ${hooks}/.env ${hooks}/.git/config >> "$1"; echo Hooked >> "$1"`);
    git(cwd, "config", "core.hooksPath", hooks);
    await outputOf("git commit --allow-empty -m x", { cwd });
    expect(git(cwd, "log", "-1", "--format=%B")).toBe("x\nHooked");
  });

  test("leaves no exec in a rebase that stops", async () => {
    const cwd = diverged();
    const { output } = await bash("git rebase --exec 'touch ran' other", { cwd });
    expect(output).toContain("rebase-merge/git-rebase-todo");
    git(cwd, "rebase", "--skip");
    expect([git(cwd, "log", "--format=%s"), status(cwd)]).toEqual(["B\nOther\nStart", ""]);
  });

  const NESTED = "git init -q n && git -C n -c user.name=a -c user.email=a@b commit -q --allow-empty -m x";
  const stage = (path) =>
    `git update-index --add --cacheinfo 100755,$(echo x | git hash-object -w --stdin),${path}`;
  test.each([
    ["a nested repository in the index", `${NESTED} && git add n`],
    [
      "one on another branch",
      `${NESTED} && git switch -c x && git add n && git commit -m x && git switch main`,
    ],
    ["a hook in a commit", `${stage(".husky/pre-push")} && git commit -m x && git reset -q HEAD~`],
    ["a secret file, which tracking would open", `${stage("secrets.yml")} && git add a.txt`],
    ["an index that is cut short", "git add a.txt; truncate -s 20 .git/index"],
    ["a split index", "git add a.txt; git update-index --split-index"],
    ["the removal of its folder", "git add a.txt; rm -rf .git"],
  ])("refuses %s", async (_, command) => {
    const cwd = usersRepository();
    git(cwd, "config", "core.hooksPath", ".husky");
    writeFiles(cwd, { "secrets.yml": SECRET });
    const state = () => [git(cwd, "ls-files", "-s"), git(cwd, "show-ref"), git(cwd, "reflog")];
    const before = state();
    const result = await bash(command, { cwd });
    expect(result).toMatchObject({
      status: "failed",
      output: expect.stringContaining("Nothing that the command did"),
    });
    expect(state()).toEqual(before);
  });

  test.each([
    ["signs", "commit.gpgSign", "true", "Do not turn signing off"],
    ["filters files", "filter.crypt.clean", "cat", "filters do not run"],
  ])("makes no commit where the user's git %s", async (_, key, value, hint) => {
    const cwd = usersRepository({ ".gitattributes": "*.txt filter=crypt" });
    git(cwd, "config", key, value);
    writeFiles(cwd, { "a.txt": "plain" });
    expect((await bash(COMMIT, { cwd })).output).toContain(hint);
    expect(git(cwd, "log", "--format=%s")).toBe("Start");
  });

  test("works in a linked worktree, and leaves the others alone", async () => {
    const main = usersRepository();
    const cwd = join(project(), "tree");
    git(main, "worktree", "add", "-q", cwd);
    writeFiles(cwd, { "a.txt": "new\n" });
    const { output } = await bash(`${COMMIT}; git switch main; echo x > ${main}/.git/HEAD`, { cwd });
    expect(output).toMatch(/'main' is already (checked out|used)/);
    expect(git(main, "show", "tree:a.txt")).toBe("new");
    expect([status(cwd), git(main, "status", "-sb")]).toEqual(["", "## main"]);
  });

  test("commits in a submodule and then in the project, but not in another nested repository", async () => {
    const cwd = usersRepository();
    git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", repository({ "s.txt": "old" }), "sub");
    commit(cwd, {});
    setEnv("GIT_AUTHOR_NAME", "From the shell");
    for (const key of ["user.name", "user.email"]) git(join(cwd, "sub"), "config", key, "x");
    writeFiles(cwd, { "sub/s.txt": "new" });
    await outputOf("git -C sub commit -am Inner && git add sub && git commit -m Outer", { cwd });
    expect([status(cwd), committed(cwd)]).toEqual(["", "M\tsub"]);
    expect(git(join(cwd, "sub"), "log", "-1", "--format=%s %an")).toBe("Inner From the shell");

    git(cwd, "init", "-q", "nested");
    writeFiles(cwd, { "nested/a": "" });
    expect((await bash("cd nested && git add a", { cwd })).output).toContain("Git's folder is read-only");
  });

  test("keeps a stash through an abort, and through the death of Mino", async () => {
    const cwd = usersRepository();
    const command = "git stash && touch stashed && sleep 60";
    writeFiles(cwd, { "a.txt": "new\n" });
    const stopped = new AbortController();
    const { session } = await start([], { cwd });
    const running = session.exec(command, { signal: stopped.signal }).catch(() => {});
    await appears(cwd, "stashed");
    stopped.abort();
    await running;
    git(cwd, "stash", "pop");
    rmSync(join(cwd, "stashed"));

    const host = startHost({ tool: "bash", input: { command }, cwd });
    await appears(cwd, "stashed");
    await new Promise((resolve) => host.once("exit", resolve).kill("SIGKILL"));
    expect(await outputOf("git stash list", { cwd })).toContain("stash@{0}");
    git(cwd, "stash", "pop");
    expect(textOf(cwd, "a.txt")).toBe("new\n");
  });

  test("does not overwrite a branch that the user has moved meanwhile", async () => {
    const cwd = diverged();
    const command =
      "git commit --allow-empty -m Mine && touch made && until [ -e moved ]; do sleep 0.01; done";
    const running = bash(command, { cwd });
    await appears(cwd, "made");
    git(cwd, "update-ref", "refs/heads/main", "other");
    writeFiles(cwd, { moved: "" });
    expect((await running).output).toMatch(/another git changed .*for git unpack-objects.*main at \w{40}/s);
    expect(git(cwd, "log", "-1", "--format=%s")).toBe("Other");
  });

  test("saves a stash although another object is broken", async () => {
    const cwd = usersRepository();
    writeFiles(cwd, { "a.txt": "new\n" });
    const broken = `mkdir -p .git/objects/ab; touch .git/objects/ab/${"c".repeat(38)}`;
    const { output } = await bash(`git stash; ${broken}`, { cwd });
    const [, folder, id] = /objects are in (\S+), unchecked.*stash at (\w+)/s.exec(output) ?? [];
    writeFiles(cwd, { ".git/objects/info/alternates": folder });
    expect(git(cwd, "show", `${id}:a.txt`)).toBe("new");
  });

  test("deletes no branch after Mino was killed while it removed its copy", async () => {
    const cwd = diverged();
    const refs = git(cwd, "show-ref", "--heads");
    const dying = `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
      const { rm } = fs.promises;
      fs.promises.rm = async (path, options) => {
        if (!fs.existsSync(path + "/copy/refs/tags/v1")) return rm(path, options);
        await rm(path + "/copy/refs/heads/other");
        process.kill(process.pid, "SIGKILL");
      };
      syncBuiltinESMExports();`;
    const wrapper = ["env", `NODE_OPTIONS=--import=${project({ "dying.mjs": dying })}/dying.mjs`];
    const host = runHost({ tool: "bash", input: { command: "git tag v1" }, cwd }, wrapper);
    await expect(host).rejects.toMatchObject({ signal: "SIGKILL" });
    expect(await outputOf("git tag", { cwd })).toBe("v1");
    expect(git(cwd, "show-ref", "--heads")).toBe(refs);
  });

  test("knows a hook and a replacement in any letter case, where the disk does", async () => {
    const cwd = usersRepository();
    git(cwd, "config", "core.hooksPath", ".husky");
    git(cwd, "config", "core.ignoreCase", "true");
    const { output } = await bash(`${stage(".HUSKY/pre-push")} && git commit -m x`, { cwd });
    expect(output).toContain("which is protected");
    await outputOf("git add a.txt; git update-ref refs/Replace/x HEAD", { cwd });
    expect(git(cwd, "show-ref")).not.toContain("Replace");
  });

  test("undo takes back a turn after a commit, and leaves committed work", async () => {
    const cwd = usersRepository();
    const turns = [`echo fixed > a.txt; git switch -c fix; ${COMMIT}`, "echo later > a.txt"];
    const script = turns.flatMap((command) => [call("bash", { command }), "Done."]);
    const { session } = await start(script, { cwd, mode: "bypass", checkpoints: true });
    for (const _ of turns) await session.run("Go.");
    expect(await session.undo()).toMatchObject({ restored: ["a.txt"] });
    expect((await session.undo()).reasons["a.txt"]).toContain("git has moved");
    expect([textOf(cwd, "a.txt"), status(cwd)]).toEqual(["fixed\n", ""]);
  });

  test("has the user's global ignore file even when it only reads or cleans", async () => {
    newHome({ ".config/git/ignore": "*.notes\n" });
    const cwd = usersRepository();
    writeFiles(cwd, { "my.notes": "", junk: "" });
    expect(await outputOf("git status -s; git clean -fdq; ls", { cwd })).toBe("?? junk\na.txt\nmy.notes");
  });

  test("keeps upstreams through a rename and a new branch, and no other setting", async () => {
    const cwd = cloned();
    const others = "git config branch.fix.remote planted; git config branch.fix.mergeOptions -splanted";
    await outputOf("git branch -m trunk && git switch -qc new origin/main", { cwd });
    expect(await outputOf(`git branch fix; ${others}`, { cwd })).toContain("lasted only for this command");
    expect(git(cwd, "branch", "--format=%(refname:short)>%(upstream:short)")).toBe(
      "fix>\nnew>origin/main\ntrunk>origin/main",
    );
    expect(textOf(cwd, ".git/config")).not.toMatch(/planted|"main"/);
    expect(await outputOf("git status -sb", { cwd })).toBe("## new...origin/main");
  });

  test.each(["git fetch && git rebase origin/main", "git pull", "git push"])(
    "%s fails, and names the way out",
    async (command) => {
      expect(await bash(command, { cwd: cloned() })).toMatchObject({
        status: "failed",
        output: expect.stringContaining("neither the user's remotes nor"),
      });
    },
  );

  test("keeps git add -N, also the user's of a protected file", async () => {
    const cwd = usersRepository();
    writeFiles(cwd, { ".env": SECRET, "b*": "b", bb: "" });
    git(cwd, "add", "-N", ".env");
    await outputOf("git add bb && git add -N 'b\\*'", { cwd });
    expect(git(cwd, "status", "-sb")).toBe("## main\n A .env\n A b*\nA  bb");
  });

  test("loses no ref through git gc, and keeps none whose commit is gone", async () => {
    const cwd = diverged();
    git(cwd, "replace", "other", "main");
    const refs = git(cwd, "show-ref");
    await outputOf("git add a.txt && git gc --prune=now", { cwd });
    const { output } = await bash("git commit --allow-empty -m x; rm -rf .git/objects/??", { cwd });
    expect([output, git(cwd, "show-ref")]).toEqual([expect.stringContaining("which is missing"), refs]);
  });

  test("commits in a submodule and in the project when a subshell hides where it is", async () => {
    const cwd = usersRepository();
    git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", repository({ s: "" }), "sub");
    await outputOf("(cd sub && git switch -c inner) && git commit -m Outer", { cwd });
    expect(status(cwd)).toBe("");
  });

  describe("in a package of a monorepo", () => {
    const sandbox = { readable: ["../.."] };

    function monorepo() {
      const top = usersRepository({ ".gitignore": "dist", "p/mine/a": "old", "p/other/a": "old" });
      return { top, cwd: join(top, "p/mine") };
    }

    test("commits and stashes the package alone, with the top's ignore rules and hooks", async () => {
      const { top, cwd } = monorepo();
      addHook(
        top,
        ".husky/commit-msg",
        '(cat p/other/a .env; echo; git ls-files -t .gitignore) >> "$1"; ! touch p/other/b',
      );
      git(top, "config", "core.hooksPath", ".husky");
      writeFiles(top, { ".npmrc": "" });
      chmodSync(join(top, ".npmrc"), 0o755);
      git(top, "add", ".npmrc");
      git(top, "-c", "core.hooksPath=none", "commit", "-m", "A copy of it would look changed");
      const outside = { ".env": SECRET, "p/other/a": "theirs", "p/new": "" };
      writeFiles(top, { ...outside, "p/mine/a": "new", "p/mine/b": "", "p/mine/dist": "" });

      expect(await outputOf("git status -s .", { cwd, sandbox })).toBe(" M a\n?? b");
      await outputOf("git stash -u && git stash pop", { cwd, sandbox });
      await outputOf("git add -A && git commit -am Mine", { cwd, sandbox });

      expect(committed(top)).toBe("M\tp/mine/a\nA\tp/mine/b");
      expect(git(top, "log", "-1", "--format=%B")).toBe("Mine\ntheirs\nH .gitignore");
      expect(git(top, "status", "-sb")).toBe("## main\n M p/other/a\n?? .env\n?? .husky/\n?? p/new");
    });

    test("undo takes back a stash, and leaves a commit", async () => {
      const { top, cwd } = monorepo();
      const script = ["echo fixed > a; git commit -am x", "git stash"].flatMap((command) => [
        call("bash", { command }),
        "Done.",
      ]);
      const { session } = await start(script, { cwd, sandbox, mode: "bypass", checkpoints: true });
      await session.run("Go.");
      writeFiles(cwd, { a: "by hand" });
      await session.run("Go.");
      await session.undo();
      expect(textOf(cwd, "a")).toBe("by hand");
      git(top, "restore", ".");
      await session.undo();
      expect([textOf(cwd, "a"), status(top)]).toEqual(["fixed\n", ""]);
    });

    test("leaves the packages that a sparse checkout lacks skipped, and not deleted", async () => {
      const { top, cwd } = monorepo();
      git(top, "switch", "-qc", "other");
      commit(top, { "p/other/a": "new", "p/other/b": "" });
      git(top, "switch", "-q", "main");
      git(top, "sparse-checkout", "set", "p/mine");
      await outputOf("git switch other", { cwd, sandbox });
      expect(git(top, "status", "-sb")).toBe("## other");
    });

    test("changes nothing outside the package, in the files or in a commit", async () => {
      const { top, cwd } = monorepo();
      git(top, "branch", "old");
      const head = commit(top, { "p/mine/a": "new", "p/other/a": "new" });
      expect((await bash("git switch old", { cwd, sandbox })).output).toContain("outside the project");
      const planting = `${stage("lefthook-local.yml")} && git commit -m x`;
      expect((await bash(planting, { cwd, sandbox })).output).toContain("Nothing that the command did");
      expect([git(top, "rev-parse", "HEAD"), status(top)]).toEqual([head, ""]);
    });
  });

  test("a failure in .git does not blame a toolchain's", async () => {
    const home = newHome({ ".pyenv/.git/HEAD": "", ".pyenv/bin/pyenv": "" });
    setEnv("PATH", `${home}/.pyenv/bin:${process.env.PATH}`);
    const { output } = await useTool("bash", { command: "touch .git/x" }, { cwd: repository() });
    expect(output).not.toContain("pyenv");
    expect((await bash("cat ~/.pyenv/.git/HEAD")).output).toContain(`"${home}/.pyenv/.git"`);
  });
});
