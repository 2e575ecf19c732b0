import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, start, useTool } from "../support/session.js";
import { bash, hasSandbox, newHome, outputOf, removeSandbox, runHost, SECRET, setEnv } from "./support.js";

/** What `approve` is asked in accept-edits or `mode`, and the result once it agrees. */
async function attempt(input, options) {
  const asked = [];
  const approve = (request) => asked.push(request) > 0;
  const result = await useTool(
    "bash",
    { command: "true", ...input },
    { mode: "accept-edits", approve, ...options },
  );
  return { ...result, request: asked[0] };
}

describe.each(hasSandbox ? ["required", "off"] : ["off"])("with the sandbox %s", (sandbox) => {
  test.each([
    ["echo a; echo b >&2; echo c >/dev/stderr; printf d", "completed", "a\nb\nc\nd\nExit code: 0"],
    ["echo no; exit 3", "failed", "no\nExit code: 3"],
    ["kill -KILL $$", "failed", "Exit code: 137"],
    ["cat; read line || echo no input", "completed", "no input\nExit code: 0"],
    ["printf 'a\\xff\\xc3'; printf '\\xa9'", "completed", "a\ufffdé\nExit code: 0"],
    ["sleep 0 & wait", "completed", "Exit code: 0"],
  ])("%s is %s", async (command, status, output) => {
    expect(await bash(command, { sandbox })).toMatchObject({ status, output });
  });

  test("a flood keeps its start, its end and its exit code, and counts what it drops", async () => {
    const { output } = await bash("echo start; yes € | head -c 20000000; echo end", { sandbox });
    const [, head, dropped, tail] =
      /^(start\n[€\n]+)\n\[truncated (\d+) bytes]\n([€\n]+end\n)Exit code: 0$/.exec(output);
    expect(Buffer.byteLength(head + tail) + Number(dropped)).toBe(20_000_010);
    expect(Buffer.byteLength(output)).toBeLessThanOrEqual(65_536);
  });

  test("a command starts in the project with no profile, no key, and the variables that were listed", async () => {
    newHome({ ".bashrc": "echo profile", ".bash_profile": "echo profile" });
    setEnv("MINO_API_KEY", SECRET);
    const cwd = project();
    const options = { cwd, mode: "manual", sandbox: { use: sandbox, env: { GIVEN: "a b" } } };
    const { output, request } = await attempt({ command: "env" }, options);
    const names = output.match(/^\w+(?==)/gm).filter((name) => !["PWD", "SHLVL", "_"].includes(name));
    const listed = sandbox === "off" ? "yours without Mino's keys, GIVEN" : names.sort().join(", ");
    expect(request.fields[2].value).toBe(listed);
    expect(output.split("\n")).toEqual(expect.arrayContaining([`PWD=${cwd}`, "GIVEN=a b"]));
    expect(output).not.toMatch(new RegExp(`profile|${SECRET}`));
  });
});

test("an unconfined command has the user's variables, but no key of Mino's under any name", async () => {
  const own = { SSH_AUTH_SOCK: "/made/up", JAVA_HOME: "/made/up", VIRTUAL_ENV: "/made/up", NPM_TOKEN: "x" };
  const keys = { OPENAI_API_KEY: SECRET, COPY: `Bearer ${SECRET}`, GITHUB_TOKEN: "x", BASH_ENV: "/made/up" };
  for (const [name, value] of Object.entries({ ...own, ...keys })) setEnv(name, value);
  const names = (await outputOf("compgen -e", { sandbox: "off" })).split("\n");
  expect(Object.keys({ ...own, ...keys }).filter((name) => names.includes(name))).toEqual(Object.keys(own));
});

test.each([
  [{ command: "" }, "command"],
  [{ command: "a\0b" }, "NUL"],
  [{ command: "#".repeat(131_072) }, "script file"],
  [{ command: "true", timeout_seconds: 601 }, "600"],
  [{ command: "true", cwd: "/" }, "cwd"],
])("bad arguments %# come back with their cause", async (input, cause) => {
  expect(await useTool("bash", input)).toMatchObject({
    status: "invalid_arguments",
    output: expect.stringContaining(cause),
  });
});

test("the longest command allowed runs", async () => {
  expect(await outputOf("echo long #".padEnd(131_071, "x"), { sandbox: "off" })).toBe("long");
});

describe.runIf(hasSandbox)("with a sandbox on the machine", () => {
  test("a question shows what will run, and what a yes covers", async () => {
    const cwd = project();
    const { request } = await attempt({ timeout_seconds: 5 }, { cwd, mode: "manual" });
    expect(request).toMatchObject({ sandboxed: true, warning: expect.stringContaining("does not stop") });
    expect(request.fields).toEqual([
      { kind: "command", label: "Command", value: "true" },
      { kind: "setting", label: "Working directory", value: cwd },
      { kind: "setting", label: "Environment", value: expect.stringContaining("PATH") },
      { kind: "setting", label: "Limits", value: "5 s, 64 KiB of output" },
      { kind: "setting", label: "Sandbox", brief: "on", value: expect.stringMatching(/^on: .*no network$/) },
    ]);
  });

  test.each([
    ["required", undefined, "completed", false],
    ["required", null, "completed", false],
    ["required", false, "denied", false],
    ["preferred", undefined, "completed", false],
    ["preferred", false, "completed", true],
    ["off", true, "completed", true],
  ])("%s, with sandbox: %s, is %s; unconfined and asked: %s", async (use, sandbox, status, unconfined) => {
    const outside = join(project(), "reached");
    const result = await attempt({ command: `touch ${outside}; true`, sandbox }, { sandbox: use });
    expect(result.status).toBe(status);
    expect(result.request?.sandboxed).toBe(unconfined ? false : undefined);
    expect(existsSync(outside)).toBe(unconfined);
  });

  test.each(["required", "preferred", "off"])(
    "%s offers the way out only if it is preferred",
    async (sandbox) => {
      const { session, model } = await start(["Hello."], { sandbox });
      await session.run("Go.");
      const { parameters } = model.requests[0].tools.find((tool) => tool.name === "bash");
      expect("sandbox" in parameters.properties).toBe(sandbox === "preferred");
    },
  );

  test("where user namespaces are forbidden, the refusal has bubblewrap's words and the fix", async () => {
    const forbid = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"];
    const output = await runHost({ cwd: project(), tool: "bash", input: { command: "true" } }, forbid);
    expect(output).toMatch(/^Blocked by policy: .*bwrap: .*namespace.*sysctl/s);
  });

  test("a sandbox that is lost after the question fails the call, and runs no bare shell", async () => {
    const cwd = project();
    const approve = () => removeSandbox() ?? true;
    const options = { cwd, approve, mode: "manual", sandbox: "preferred" };
    const { session, eventsOf } = await start([call("bash", { command: ": > ran" }), "Done."], options);
    await session.run("Go.");
    expect(eventsOf("tool_result")[0].status).toBe("failed");
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });
});

describe.runIf(process.platform === "linux")("with no sandbox on the machine", () => {
  test("checkSandbox and a refused command both give the line that installs one", async () => {
    removeSandbox();
    const install = "sudo apt-get install bubblewrap";
    expect(await checkSandbox()).toEqual({ available: false, reason: expect.stringContaining(install) });
    expect(await bash("true")).toMatchObject({ status: "denied", output: expect.stringContaining(install) });
  });

  test("preferred asks, says why, and runs unconfined", async () => {
    removeSandbox();
    const { status, request } = await attempt({}, { sandbox: "preferred" });
    expect(status).toBe("completed");
    expect(request).toMatchObject({ sandboxed: false, warning: expect.stringContaining("No sandbox") });
    expect(request.fields.at(-1).value).toMatch(/^off: bubblewrap is not installed/);
  });
});
