import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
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
async function serve(flags = [], env = {}) {
  const tmp = project();
  const client = new Client({ name: "host", version: "1" });
  const args = [CLI, "mcp", "serve", ...flags];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: { ...process.env, TMPDIR: tmp, ...env },
    }),
  );
  onTestFinished(() => client.close());
  async function call(name, input) {
    const result = await client.callTool({ name, arguments: input });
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
  return { client, call, use, whole, start, tmp };
}

describe.runIf(hasSandbox)("with a sandbox", () => {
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
    writeFiles(repo, { ".git/objects/info/alternates": `${secrets}\n` });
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

  test("a host that leaves in the middle of a command leaves no process or folder", async () => {
    const { client, use, start, tmp } = await serve();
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
    await client.close();

    await expect.poll(() => [isRunning(), readdirSync(tmp)]).toEqual([false, []]);
  });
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
  git(join(own, "elsewhere"), "config", "core.worktree", other);
  writeFiles(own, { "points/.git": `gitdir: ${other}/.git\n` });
  const { start } = await serve(["--root", join(own, "sub")]);

  for (const repo of [other, join(own, "borrows"), join(own, "points")])
    await expect(start(repo)).rejects.toThrow("is outside");
  await expect(start(join(own, "elsewhere"))).rejects.toThrow("core.worktree");
  expect((await start(own)).role).toBe("reviewer");
  expect(await mino(["mcp", "serve", "--root=missing"])).toMatchObject({ code: 2, stdout: "" });
});

test("a git folder that would have git read or wait on another file is refused", async () => {
  const [repo, other] = [broken(), broken()];
  link(other, join(repo, ".git/hooks/pre-commit"));
  const { start } = await serve(["--root", repo]);

  for (const name of ["shallow", "packed-refs", "objects/pack/.#a.pack", "modules/a/objects"]) {
    link(join(other, "a.sh"), join(repo, ".git", name));
    await expect(start(repo)).rejects.toThrow(`${name} is a link or a pipe`);
    rmSync(join(repo, ".git", name));
  }
  writeFiles(repo, { ".git/modules/a/objects/info/alternates": `${other}/.git/objects\n` });
  await expect(start(repo)).rejects.toThrow("is outside");
  rmSync(join(repo, ".git/modules"), { recursive: true });
  git(repo, "config", "core.attributesFile", join(other, "a.sh"));
  await expect(start(repo)).rejects.toThrow("Unset its core.attributesFile");
  git(repo, "config", "--unset", "core.attributesFile");
  expect((await start(repo)).role).toBe("reviewer");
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
