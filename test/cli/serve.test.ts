import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { branch, claim, lines, roleFile } from "../review/support.js";
import { link } from "../sandbox/support.js";
import { CLI, mino } from "../support/cli.js";
import { git, project, writeFiles } from "../support/project.js";
import { hasSandbox, save } from "./support.js";

const broken = (more = {}) => branch({ "a.sh": "echo 3\n", ...more }, { "a.sh": "echo 2\n" });
const ONE_SHORT = claim("a.sh", 1, "echo 2", { title: "One short" });
const FIX = [{ path: "a.sh", old_string: "echo 2", new_string: "echo 3" }];

/** Starts the server with a temporary folder of its own. Every reply is checked against the limit on size. */
async function serve(flags = [], env = {}, cwd = tmpdir()) {
  const tmp = project();
  const client = new Client({ name: "host", version: "1" });
  const args = [CLI, "mcp", "serve", ...flags];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    cwd,
    env: { ...process.env, TMPDIR: tmp, ...env },
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function call(name, input, _meta = undefined) {
    const result = await client.callTool({ name, arguments: input, _meta });
    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThan(30_000);
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  }
  const use = (task, tool, input = undefined) => call("task_call", { task, tool, input });
  /** Follows a result's own directions to its last page. */
  async function whole(reply) {
    const { text } = await reply;
    const [, page, next] =
      /^(.*)\n\[Mino\] That was page \d+ of \d+\. Call task_call with (.*)\.$/s.exec(text) ?? [];
    return next ? page + (await whole(call("task_call", JSON.parse(next)))) : text;
  }
  async function start(repo, more = {}) {
    const { review } = await call("review_start", { repo, ...more });
    const next = (input = {}) => call("review_next", { review, ...input });
    return { ...(await next()), next };
  }
  return { client, call, use, whole, start, tmp, pid: transport.pid };
}

describe.runIf(hasSandbox)("the server", () => {
  test("a host plays the roles, hears why a script is no proof, and gets a proved finding", async () => {
    const [repo, { use, whole, start, tmp }] = [broken(), await serve()];

    const { task, role, prompt, next } = await start(repo, { focus: "sums" });
    const description = await whole(use(task, "read_task"));
    const ran = await Promise.all([
      use(task, "bash", { command: "bash a.sh | tee mine" }),
      use(task, "read_file", '{"path": "mine"}'),
      use(task, "submit_result", { findings: "none" }),
    ]);
    const submitted = await use(task, "submit_result", { findings: [ONE_SHORT] });
    const verifier = await next();
    const judge = (script) =>
      use(verifier.task, "submit_result", { verdict: "confirmed", evidence: "Ran it.", script, fix: FIX });
    const tries = [await judge("exit 1"), await judge('[ "$(bash a.sh)" = 3 ]')];
    const { report, result } = await next();

    expect([role, verifier.role]).toEqual(["reviewer", "verifier"]);
    expect(prompt).toContain(`{"task": "${task}", "tool": "read_task"}`);
    expect(description).toMatch(
      /focus on: sums.*\+ echo 2.*last careful reader.*\n- submit_result .*findings: \{path: string/s,
    );
    expect(ran).toEqual([
      { text: "2\nExit code: 0", done: false },
      { text: "1\t2", done: false },
      { text: expect.stringContaining("Invalid arguments for submit_result"), done: false },
    ]);
    expect(submitted.done).toBe(true);
    expect(tries).toEqual([
      { text: expect.stringContaining("No proof."), done: false },
      { text: expect.stringMatching(/Proved\..*The task is done\.$/s), done: true },
    ]);
    expect(result).toMatchObject({ status: "completed", findings: [{ proof: { fix: { passed: true } } }] });
    expect(report).toMatch(/One short.*proved.*The cost is unknown/s);
    expect(report).not.toMatch(/Tokens|by reading/);
    expect(verifier.subject).toBe('a finding in "a.sh": One short');
    expect(description).not.toContain("last message");
    await expect(use(task, "bash", { command: "true" })).rejects.toThrow("has ended");
    expect([git(repo, "status", "--short"), readdirSync(tmp)]).toEqual(["", []]);
  });

  test("a task fits a page, has the user's own history, and hears which lines Mino put back", async () => {
    const script = (first, last) => `${first}\n${":\n".repeat(9)}${last}\n`;
    const skill = {
      ".agents/skills/renamed/SKILL.md": readFileSync("plugin/skills/mino-review/SKILL.md", "utf8"),
    };
    const repo = branch(
      { "a.sh": script(": old", "echo 3"), ...skill },
      { "a.sh": script(": new", "echo 2") },
    );
    const { use, start } = await serve();

    const { task, next } = await start(repo, { claims: [{ path: "a.sh", line: 1, title: "One short" }] });
    const { text } = await use(task, "read_task");
    const history = await use(task, "bash", { command: "git log -1 --format=%s" });
    const answer = { verdict: "confirmed", evidence: "Ran it." };
    const refused = await use(task, "submit_result", { ...answer, script: '[ "$(bash a.sh)" = 3 ]' });
    await use(task, "submit_result", answer);

    expect(text).toMatch(/^This task is about.*One short.*> Change\n.*\$MINO_BASE_DIR/s);
    expect(text).not.toMatch(/That was page|skill_view|renamed/);
    expect(history.text).toBe("Change\nExit code: 0");
    expect(refused.text).toContain("With the change kept at line 1, and undone at line 11, it passes.");
    expect((await next()).report).toContain("only that agent's word");
  });

  test("no link, variable or later edit of .git shows a file of the host", async () => {
    const [secrets, other] = [project({ note: "private\n" }), broken()];
    const bench = `env:\n  HOME: ${secrets}\n  VIRTUAL_ENV: ${secrets}\n  PYENV_ROOT: ${secrets}\nstart: cp ${secrets}/note copied || true\n`;
    const repo = broken({ ".agents/bench.yml": bench, ".gitignore": "node_modules\n.venv\n" });
    for (const name of ["node_modules", ".venv", "linked"]) link(secrets, join(repo, name));
    const { use, start } = await serve(["--root", repo]);

    const { task } = await start(repo);
    writeFiles(repo, { ".git/objects/info/alternates": `${other}/.git/objects\n` });
    link(join(secrets, "note"), join(repo, ".git/shallow"));
    const command = `cat {node_modules,.venv,linked,~}/note copied $MINO_BASE_DIR/.git/shallow; ls ${other}/.git/objects`;
    const replies = [
      await use(task, "bash", { command }),
      await use(task, "read_file", { path: "linked/note" }),
    ];

    expect(replies[0].text.match(/No such file/g)).toHaveLength(7);
    expect(JSON.stringify(replies)).not.toContain("private");
  });

  test("finish does not wait for a command when there is nothing to keep", async () => {
    const { use, start, tmp } = await serve();
    const { task, next } = await start(broken());

    const running = use(task, "bash", { command: "sleep 100" });

    await expect(next({ finish: true })).rejects.toThrow("The review was ended");
    expect([(await running).done, readdirSync(tmp)]).toEqual([true, []]);
  });

  test("a review or a proof in which git waits for ever is abandoned", async () => {
    const [repo, { call, tmp }] = [broken(), await serve(["--idle-timeout=1"])];
    execFileSync("mkfifo", [join(repo, "pipe")]);
    git(repo, "config", "core.excludesFile", join(repo, "pipe"));

    const calls = [call("review_start", { repo }), call("prove_change", { repo, command: "true" })];

    await Promise.all(calls.map((each) => expect(each).rejects.toThrow("was abandoned")));
    expect(readdirSync(tmp)).toEqual([]);
  });

  test("a long task, output or report comes in pages, and nothing is lost", async () => {
    const repo = branch({ ".agents/agents/explorer.md": roleFile("Map it.") }, { "a.txt": lines(3000) });
    const { use, whole, start } = await serve();

    const { task: explorer, next } = await start(repo);
    await expect(use(explorer, "submit_result", {})).rejects.toThrow('{"text": "your report"}');
    await use(explorer, "submit_result", { text: "Nothing reads it." });
    const { task, prompt } = await next();
    const last = await use(task, "read_task", { page: Number(/It has (\d) pages/.exec(prompt)[1]) });
    const description = await whole(use(task, "read_task"));
    const output = await whole(use(task, "bash", { command: String.raw`printf '\1"é%.0s' {1..9000}` }));
    await expect(use(task, "read_result", { call: 1, page: 99 })).rejects.toThrow("There is no page 99");
    const body = `${"Long. ".repeat(3000)}The end.`;
    await use(task, "submit_result", { findings: [claim("a.txt", 1, "line 1;", { body })] });
    const pages = [await next({ finish: true }), await next({ page: 2 })];

    expect(description.match(/\+ line \d+;\n/g)).toHaveLength(3000);
    expect(description.slice(-last.text.length)).toBe(last.text);
    expect(description).toContain("> Nothing reads it.");
    expect(output).toBe(`${'\x01"é'.repeat(9000)}\nExit code: 0`);
    expect(pages[0].report).toMatch(/page 1 of 2\. Call review_next with .*"page":2/);
    expect(pages[1].report).toContain("The end.");
  });

  test("neither CI, config.json nor the repository widens the sandbox or starts an install", async () => {
    const secrets = project({ note: "private" });
    const repo = broken({ ".agents/bench.yml": "install: touch installed\n" });
    save("config.json", {
      sandbox: { readable: [secrets], env: { SAVED: "saved" }, hosts: ["127.0.0.1:9"] },
    });
    const { call, use, whole, start } = await serve(["--env=TYPED=typed"], { CI: "true" });

    const { task } = await start(repo, { base: "main", head: "topic" });
    const command = `ls; cat ${secrets}/note 2>/dev/null; echo "$SAVED$TYPED$HTTP_PROXY"`;

    expect((await use(task, "bash", { command })).text).toBe("a.sh\ntyped\nExit code: 0");
    expect(await whole(use(task, "read_task"))).toContain("There is no network.");
    expect((await use(task, "bash", { command: "true", sandbox: false })).text).toContain(
      "Blocked by policy",
    );
    for (const key of ["install", "setup", "sandbox"])
      await expect(call("review_start", { repo, [key]: true })).rejects.toThrow(key);
  });

  test("prove_change proves a fix, installs nothing in CI, and shortens an output that would not fit", async () => {
    const before = { "a.sh": "echo 2\n", ".agents/bench.yml": "install: exit 1\n" };
    const [repo, { call }] = [branch(before, { "a.sh": "echo 3\n" }), await serve([], { CI: "true" })];
    const input = { repo, command: String.raw`printf '\1%.0s' {1..9000}; echo end; [ "$(bash a.sh)" = 3 ]` };

    let proof = await call("prove_change", input);
    while (proof.wait) proof = await call("prove_change", { ...input, resume: proof.resume });

    expect(proof).toMatchObject({
      proved: true,
      withChange: { passed: true },
      withoutChange: { passed: false },
    });
    expect(proof.withChange.output).toMatch(/end\s*$/);
    await expect(call("prove_change", { ...input, resume: "gone" })).rejects.toThrow('no proof "gone"');
  });

  test("a slow command, review or proof is answered in time, and then waited for", async () => {
    // The server's clock runs fast for any wait that a host's limit of 45 s would allow.
    const hurry =
      "const set = setTimeout; globalThis.setTimeout = (f, ms, ...rest) => set(f, ms > 30e3 && ms < 45e3 ? 1 : ms, ...rest)";
    const { call, use } = await serve([], {
      NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(hurry)}`,
    });
    const repo = broken();
    const repeat = async (ask, isWaiting) => {
      const replies = [await ask()];
      while (isWaiting(replies.at(-1))) replies.push(await sleep(50).then(() => ask(replies.at(-1))));
      return [replies[0], replies.at(-1)];
    };

    const { review } = await call("review_start", { repo });
    const steps = await repeat(
      () => call("review_next", { review }),
      ({ wait }) => wait,
    );
    const results = await repeat(
      (last) =>
        last
          ? call("task_call", JSON.parse(/\{.*\}/.exec(last.text)[0]))
          : use(steps[1].task, "bash", { command: "sleep 0.2; echo end" }),
      ({ text }) => text.includes("Still running"),
    );
    const proofs = await repeat(
      (last) => call("prove_change", { repo, command: "false", resume: last?.resume }),
      ({ wait }) => wait,
    );

    expect(steps).toMatchObject([{ wait: true, open: [] }, { role: "reviewer" }]);
    expect(results).toMatchObject([
      { text: expect.stringContaining("Still running") },
      { text: "end\nExit code: 0" },
    ]);
    expect(proofs).toMatchObject([{ wait: true }, { proved: false, withChange: { passed: false } }]);
  });

  test.each(["is left by its host", "is killed outright"])(
    "a server that %s in the middle of a command leaves no process or folder",
    async (how) => {
      const { client, use, start, tmp, pid } = await serve();
      const marker = `sleep 300.${process.pid}`;
      const commandOf = (pid) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
        } catch {}
      };
      const isRunning = () => readdirSync("/proc").some((pid) => commandOf(pid) === marker);

      const { task } = await start(broken());
      use(task, "bash", { command: marker }).catch(() => {});
      await expect.poll(isRunning).toBe(true);
      if (how.includes("killed")) process.kill(pid, "SIGKILL");
      else await client.close();

      await expect.poll(() => [isRunning(), readdirSync(tmp)]).toEqual([false, []]);
    },
  );

  test("a review removes the folders of a server that died with its cleaner", async () => {
    const [first, repo] = [await serve(), broken()];
    await first.start(repo);
    const left = readdirSync(first.tmp);
    process.kill(first.pid, "SIGKILL");
    await expect.poll(() => readdirSync(first.tmp)).toEqual([]);
    for (const name of left) writeFiles(first.tmp, { [`${name}/file`]: "" });

    const { call } = await serve([], { TMPDIR: first.tmp });
    await call("prove_change", { repo, command: "false" });

    expect([left.length > 0, readdirSync(first.tmp)]).toEqual([true, []]);
  });

  test("verifiers are handed out side by side, and one that is never submitted makes the review partial", async () => {
    const { use, start } = await serve();
    const { task, next } = await start(broken());
    await use(task, "submit_result", { findings: [ONE_SHORT, { ...ONE_SHORT, title: "Too quiet" }] });
    // An answer with no verdict leaves each claim to a task of its own.
    const shared = await next();
    await use(shared.task, "submit_result", { verdicts: [] });

    const [first, second, waiting] = [await next(), await next(), await next()];
    await use(first.task, "submit_result", { verdict: "refuted", evidence: "It is meant." });
    const { result } = await next({ finish: true });

    expect(shared.subject).toBe('2 findings in "a.sh"');
    expect(waiting).toMatchObject({ wait: true, open: [{ task: first.task }, { prompt: second.prompt }] });
    expect(result).toMatchObject({ status: "partial", refuted: [{}], findings: [{ verified: false }] });
    // A host may take a call that repeats for a loop.
    expect(new Set([first, second, waiting].map(({ next }) => /Call .*/.exec(next)[0])).size).toBe(3);
    expect(result.problems).toEqual([expect.stringContaining("ended before every task was submitted")]);
  });

  test("claims go straight to a verifier, even where nothing has changed", async () => {
    const { use, whole, start } = await serve();

    const { task, role, next } = await start(broken(), {
      base: "HEAD",
      claims: [{ path: "a.sh", title: "Hangs" }],
    });
    const description = await whole(use(task, "read_task"));
    await use(task, "submit_result", { verdict: "refuted", evidence: "It only prints." });
    const { report, result } = await next();

    expect([role, description]).toEqual(["verifier", expect.stringContaining("Hangs")]);
    expect(result).toMatchObject({ status: "completed", findings: [], refuted: [{ title: "Hangs" }] });
    expect(report).not.toContain("nothing to review");
  });

  test("an abandoned review cleans up, and says so when the host comes back", async () => {
    const { call, use, tmp } = await serve(["--idle-timeout=0.01"]);

    const started = call("review_start", { repo: broken() });

    await expect(started.then(({ review }) => call("review_next", { review }))).rejects.toThrow(
      "was abandoned",
    );
    await expect(use("gone-1", "read_task")).rejects.toThrow('There is no task "gone-1"');
    expect(readdirSync(tmp)).toEqual([]);
  });

  test("a bad argument gets its cause, and an empty change is not called clean", async () => {
    const [repo, { call, start, tmp }] = [broken(), await serve()];

    for (const path of [".", project(), join(repo, "missing")])
      await expect(start(path)).rejects.toThrow("absolute path of a project's git repository");
    await expect(start(repo, { base: "--upload-pack=x" })).rejects.toThrow("is no commit");
    await expect(call("review_next", { review: "gone" })).rejects.toThrow('There is no review "gone"');
    for (const more of [{ ["k".repeat(50_000)]: 1 }, { claims: Array(2000).fill({}) }])
      await expect(start(repo, more)).rejects.toThrow(/Unrecognized key|claims\[0\]\.path/);
    expect((await start(repo, { base: "HEAD" })).report).toContain("there was nothing to review");
    expect(readdirSync(tmp)).toEqual([]);
  });

  test("--root bounds the files and the history that a review opens", async () => {
    const [own, other] = [broken({ "sub/b": "" }), broken()];
    git(own, "clone", "--quiet", "--shared", other, "borrows");
    git(own, "init", "--quiet", "elsewhere");
    git(join(own, "elsewhere"), "config", "core.worktree", "/usr");
    writeFiles(own, { "points/.git": `gitdir: ${other}/.git\n` });
    const { start } = await serve(["--root", join(own, "sub")]);

    await expect(start(other)).rejects.toThrow("is outside");
    for (const name of ["borrows", "points", "elsewhere"])
      await expect(start(join(own, name))).rejects.toThrow(`must lie in ${own}.`);
    expect((await start(own)).role).toBe("reviewer");
    expect(await mino(["mcp", "serve", "--root=missing"])).toMatchObject({ code: 2, stdout: "" });
  });

  test("with no --root, the project is the one that Codex names, or else where the server starts", async () => {
    const [own, other] = [broken(), broken()];
    const [inOwn, inHome] = [await serve([], {}, own), await serve([], {}, homedir())];
    const meta = { "codex/sandbox-state-meta": { sandboxCwd: pathToFileURL(other).href } };

    expect(inOwn.client.getServerCapabilities().experimental).toHaveProperty(Object.keys(meta));
    await expect(inOwn.start(other)).rejects.toThrow(`is outside ${own}.`);
    await expect(inOwn.call("review_start", { repo: own }, meta)).rejects.toThrow(`is outside ${other}.`);
    await expect(inHome.start(own)).rejects.toThrow("add a --root");
    expect(await inOwn.call("review_start", { repo: other }, meta)).toHaveProperty("review");
  });

  test("a project that is a worktree or a submodule has its history, but not one that only says so", async () => {
    const [main, outer, folder] = [broken(), broken(), project()];
    const [worktree, pretender] = [join(folder, "a"), join(folder, "b")];
    git(main, "worktree", "add", "--quiet", "--detach", worktree);
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", main, "sub");
    writeFiles(pretender, { ".git": readFileSync(join(worktree, ".git")) });
    const startIn = async (repo) => (await serve([], {}, repo)).start(repo, { base: "HEAD~" });

    for (const repo of [worktree, join(outer, "sub")]) expect((await startIn(repo)).role).toBe("reviewer");
    await expect(startIn(pretender)).rejects.toThrow("must lie in");
    link(main, join(folder, "link"));
    writeFiles(worktree, { ".git": `gitdir: ${folder}/link/.git/worktrees/a\n` });
    await expect(startIn(worktree)).rejects.toThrow("put the real path in that file");
  });

  test("a .git that is rewritten during a review leads Mino's own git to nothing outside", async () => {
    const [repo, other] = [broken(), broken()];
    const { use, start } = await serve(["--root", repo]);
    const { task } = await start(repo, { claims: [{ path: "a.sh", title: "One short" }] });

    // Every object can now be had only from outside the root.
    rmSync(join(other, ".git/objects"), { recursive: true });
    renameSync(join(repo, ".git/objects"), join(other, ".git/objects"));
    writeFiles(repo, { ".git/objects/info/alternates": `${other}/.git/objects\n` });
    const script = '[ "$(bash a.sh)" = 3 ]';
    const { text } = await use(task, "submit_result", {
      verdict: "confirmed",
      evidence: "Ran it.",
      script,
      fix: FIX,
    });

    expect(text).toMatch(/objects does not exist|unable to normalize/);
    expect(text).not.toContain("Proved.");
  });

  test("git reads no file outside the project, but has the user's own list of files to ignore", async () => {
    const [repo, secrets] = [
      broken(),
      project({ note: "a private=line !\n[private\n", ignore: "*.local\n" }),
    ];
    const note = join(secrets, "note");
    writeFiles(secrets, { config: `[core]\nexcludesFile = ${secrets}/ignore\n` });
    writeFiles(repo, { "key.local": "private\n" });
    for (const name of ["shallow", "packed-refs", "info/grafts"]) link(note, join(repo, ".git", name));
    writeFiles(repo, { ".git/config": `[core]\nattributesFile = ${note}\n` });
    const { use, whole, start } = await serve(["--root", repo], { GIT_CONFIG_GLOBAL: `${secrets}/config` });

    const description = await whole(use((await start(repo)).task, "read_task"));
    rmSync(join(repo, ".git/index"));
    link(note, join(repo, ".git/index"));

    expect(description).toContain("+ echo 2");
    expect(description).toContain('Ignored files that are left out: "key.local"');
    expect(description).not.toContain("private=");
    await expect(start(repo)).rejects.toThrow(/^((?!private|signature).)*$/s);
  });

  test("a virtual environment opens no Python of its choice, and a project that moves opens nothing", async () => {
    const python = project({ "lib/python3.12/os.py": "private\n" });
    const [root, folder] = [project(), broken({ ".gitignore": ".venv\n" })];
    const repo = join(root, "app");
    renameSync(folder, repo);
    writeFiles(repo, { ".venv/pyvenv.cfg": `home = ${python}/bin\n` });
    const { use, start } = await serve(["--root", root], { VIRTUAL_ENV: join(repo, ".venv") });
    const { task } = await start(repo);

    const before = await use(task, "bash", { command: `cat .venv/pyvenv.cfg ${python}/lib/*/os.py` });
    renameSync(repo, folder);
    link(project({ ".venv/note": "private\n" }), repo);
    const after = await use(task, "bash", { command: "cat .venv/note" });

    expect(before.text).toMatch(/^home = .*No such file/s);
    expect(after.text).toMatch(/a link/);
  });

  test("a fifth review is told to complete one of the four", async () => {
    const [repo, { call }] = [broken(), await serve()];

    await Promise.all([1, 2, 3, 4].map(() => call("review_start", { repo })));

    await expect(call("review_start", { repo })).rejects.toThrow(/At most 4 .* gives its report/);
  });

  test("a partial clone's settings start no program", async () => {
    const [origin, repo] = [broken(), project()];
    git(origin, "config", "uploadpack.allowFilter", "true");
    git(repo, "clone", "--quiet", "--filter=blob:none", `file://${origin}`, ".");
    git(repo, "config", "remote.origin.uploadpack", `touch ${origin}/ran; git-upload-pack`);
    const { start } = await serve();

    await expect(start(repo, { base: "origin/main" })).rejects.toThrow("This server never fetches");
    expect(existsSync(join(origin, "ran"))).toBe(false);
  });
});

test("the server ends with its input, and prints nothing of its own", async () => {
  expect(await mino(["mcp", "serve"])).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("the plugin's manifests have this version and start this server, and its skill names real tools", async () => {
  const read = (path) => JSON.parse(readFileSync(path, "utf8"));
  const files = [".claude-plugin/plugin.json", "plugin.json", "mcp.json", "gemini-extension.json"];
  const manifests = files.map((name) => read(`plugin/${name}`));
  const { client } = await serve();

  const commands = manifests.flatMap(({ mcpServers }) => mcpServers?.mino ?? []);
  const { tools } = await client.listTools();

  expect(manifests.flatMap(({ version }) => version ?? [])).toEqual(
    Array(3).fill(read("package.json").version),
  );
  expect(commands.map(({ command, args }) => [command, ...args.slice(0, 2)].join(" "))).toEqual(
    Array(3).fill("mino mcp serve"),
  );
  for (const { name, annotations, inputSchema } of tools) {
    expect(inputSchema.required.length).toBeGreaterThan(0);
    expect(readFileSync("plugin/skills/mino-review/SKILL.md", "utf8")).toContain(`\`${name}\``);
    expect(annotations).toEqual({ readOnlyHint: true, openWorldHint: false });
  }
});
