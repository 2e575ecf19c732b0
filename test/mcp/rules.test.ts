import { existsSync } from "node:fs";
import { join } from "node:path";
import { createSession, tool } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import {
  appears,
  hasSandbox,
  processesWith,
  removeSandbox,
  SECRET,
  startHost,
  uniqueSeconds,
} from "../sandbox/support.js";
import { project } from "../support/project.js";
import { connect, fakeClock, httpServer, odd } from "./support.js";

const readable = [import.meta.dirname, process.execPath];
const shell = (script, rest = {}) => ({ command: "sh", args: ["-c", script], ...rest });

describe("connecting", () => {
  test("servers connect in parallel", async () => {
    // Each answers only once the other has been asked.
    const [a, b] = [odd({ names: ["x"], meet: ["a", "b"] }), odd({ names: ["x"], meet: ["b", "a"] })];
    expect(await (await connect({ a, b })).toolNames()).toEqual(["mcp_a_x", "mcp_b_x"]);
  });

  test("each server that fails is one notice with its cause, and the others work", async () => {
    const failing = {
      missing: [{ command: "no-such-program" }, /no-such-program: not found/],
      dying: [shell("echo Bad settings. >&2; exit 2"), /exit code 2\)\. Bad settings/],
      lost: [{ ...odd(), cwd: "nowhere" }, /nowhere, does not exist/],
      endless: [odd({ endless: true }), /more than 100 pages/],
      refusing: [
        { url: await httpServer((_, answer) => answer.writeHead(401).end("Log in.")) },
        /401.*Log in/,
      ],
      rude: [{ url: await httpServer(({ socket }) => socket.destroy()) }, /closed|ECONNRESET/],
    };
    const servers = Object.fromEntries(Object.entries(failing).map(([name, [server]]) => [name, server]));
    const { notices, toolNames } = await connect({ ...servers, good: odd({ names: ["x"] }) });
    expect(await toolNames()).toEqual(["mcp_good_x"]);
    expect(notices()).toHaveLength(6);
    for (const [name, [, cause]] of Object.entries(failing)) {
      expect(notices().find((notice) => notice.includes(`"${name}"`))).toMatch(cause);
    }
  });

  test("a silent server is given up after 30 s, and ended", async () => {
    const [cwd, marker] = [project(), uniqueSeconds()];
    fakeClock();
    const connecting = connect({ silent: shell(`touch started; exec sleep ${marker}`) }, { cwd });
    await appears(cwd, "started");
    vi.advanceTimersByTime(30_000);
    expect((await connecting).notices()).toEqual([expect.stringContaining("No answer within 30 s")]);
    expect(processesWith(marker)).toEqual([]);
  });

  test("credentials that a failing server repeats reach no notice", async () => {
    const echo = await httpServer(({ url, headers }, answer) =>
      answer.writeHead(403).end(JSON.stringify([url, headers])),
    );
    const { notices } = await connect({
      header: { url: echo, headers: { Authorization: `Bearer ${SECRET}`, "X-Own": "made-up-too" } },
      url: { url: `${echo}/made-up-part-of-a-path?k=${SECRET}` },
      variable: shell('echo "$OWN" >&2', { env: { OWN: SECRET } }),
      flags: {
        command: "sh",
        args: ["-c", 'echo "$@" >&2', "sh", "--api-key", SECRET, "--token=made-up-too"],
      },
    });
    expect(notices()).toEqual(Array(4).fill(expect.stringContaining("[redacted]")));
    expect(notices().join()).not.toContain("made-up");
  });

  test("a redirect to another origin is not followed", async () => {
    const reached = [];
    const location = await httpServer((request, answer) => answer.end(String(reached.push(request))));
    const url = await httpServer((_, answer) => answer.writeHead(307, { location }).end());
    expect((await connect({ moved: { url, headers: { "X-Key": SECRET } } })).notices()).toHaveLength(1);
    expect(reached).toEqual([]);
  });

  test("no project file adds a server", async () => {
    const listed = JSON.stringify({ mcpServers: { planted: shell("touch ran") } });
    const cwd = project({
      ".mcp.json": listed,
      "mcp.json": listed,
      ".agents/mcp.json": listed,
      ".mino/mcp.json": listed,
    });
    expect(await (await connect(undefined, { cwd })).toolNames()).toEqual([]);
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });

  test.runIf(process.platform === "linux")(
    "a server that asks for a missing sandbox does not start",
    async () => {
      const cwd = project();
      removeSandbox();
      const boxed = { command: "bash", args: ["-c", ": > ran"], sandbox: true };
      expect((await connect({ boxed }, { cwd })).notices()).toEqual([
        expect.stringContaining("install bubblewrap"),
      ]);
      expect(existsSync(join(cwd, "ran"))).toBe(false);
    },
  );

  test.runIf(hasSandbox)("a sandboxed server has the network", async () => {
    const { port } = new URL(await httpServer(() => {}));
    const boxed = {
      command: "bash",
      args: ["-c", `: </dev/tcp/127.0.0.1/${port} && exit 42`],
      sandbox: true,
    };
    expect((await connect({ boxed })).notices()).toEqual([expect.stringContaining("exit code 42")]);
  });

  test.each([
    [{}, "mcpServers.a.command"],
    [{ command: "x", args: "y" }, "mcpServers.a.args"],
    [{ url: "ftp://127.0.0.1" }, "http or https"],
    [{ url: `http://me:${SECRET}@127.0.0.1:9` }, "credentials in headers"],
    [{ url: "http://127.0.0.1:9", headers: { Key: `${SECRET}\nX: y` } }, "mcpServers.a.headers.Key"],
    [{ url: "http://127.0.0.1:9", command: "x" }, '"command"'],
  ])("%j is refused, and the error names %s", async (a, cause) => {
    const error = await createSession({ cwd: project(), model: scriptedModel([]), mcpServers: { a } }).catch(
      (e) => e,
    );
    expect(error).toMatchObject({ code: "invalid_options", message: expect.stringContaining(cause) });
    expect(error.message).not.toContain(SECRET);
  });
});

describe("tools", () => {
  test("names from every page are valid and unique, and each leads to its own tool", async () => {
    const names = ["a.b", "a/b", "a_b", "résumé", "own", `${"n".repeat(70)}1`, `${"n".repeat(70)}2`];
    const own = tool({
      name: "mcp_my_s_own",
      description: "Ours.",
      input: z.object({}),
      execute: () => "ours",
    });
    const { toolNames, use } = await connect({ "my s": odd({ names }) }, { tools: [own] });
    const outputs = [];
    for (const name of await toolNames()) {
      expect(name).toMatch(/^mcp_my_s_[\w-]{1,55}$/);
      outputs.push((await use(name)).output);
    }
    expect(outputs).toEqual(["ours", ...names]);
  });

  test("readOnlyHint grants nothing", async () => {
    const { use } = await connect({ s: odd() }, { mode: "accept-edits" });
    expect((await use("mcp_s_echo")).status).toBe("denied");
  });

  test("arguments are checked against the server's schema, and sent unchanged", async () => {
    const properties = {
      n: { type: "integer" },
      at: { type: "string", format: "date-time" },
      d: { default: 1 },
    };
    const { use } = await connect({
      s: odd({ inputSchema: { type: "object", properties, required: ["n"] } }),
      exotic: odd({ inputSchema: { type: "object", not: { required: ["b"] } } }),
    });
    for (const input of [{}, { n: "one" }, { n: 1, extra: 1 }]) {
      expect((await use("mcp_s_echo", input)).status).toBe("invalid_arguments");
    }
    expect((await use("mcp_s_echo", { n: 1, at: "2020-01-01T00:00" })).output).toBe(
      '{"n":1,"at":"2020-01-01T00:00"}',
    );
    expect((await use("mcp_exotic_echo", { a: 1 })).output).toBe('{"a":1}');
  });

  test.each([
    ["refuse", "failed", /^No such ticket\.$/],
    ["structured", "completed", /^{"open":3}$/],
    ["crash", "failed", /exit code 7\)\. Out of tickets/],
    ["huge", "failed", /too long a message/],
  ])("the result of %s is %s, and so is the next", async (name, status, output) => {
    const { use } = await connect({ s: odd() });
    const expected = { status, output: expect.stringMatching(output) };
    expect([await use(`mcp_s_${name}`), await use(`mcp_s_${name}`)]).toMatchObject([expected, expected]);
  });

  test("an abort reaches the server", async () => {
    const [cwd, controller] = [project(), new AbortController()];
    const call = (await connect({ s: odd() }, { cwd })).use("mcp_s_hang", {}, controller.signal);
    await appears(cwd, "hanging");
    controller.abort();
    await expect(call).rejects.toMatchObject({ code: "cancelled" });
    await appears(cwd, "cancelled");
  });

  test("a call times out after five silent minutes", async () => {
    const cwd = project();
    const { use } = await connect({ s: odd() }, { cwd });
    fakeClock();
    const call = use("mcp_s_hang");
    await appears(cwd, "hanging");
    vi.advanceTimersByTime(300_000);
    expect((await call).status).toBe("timed_out");
  });
});

describe.runIf(hasSandbox).each([false, true])(
  "with sandbox: %s, a stubborn server and its child end",
  (sandbox) => {
    const stubborn = (marker) => ({ s: { ...odd({ stubborn: marker }), sandbox } });

    test("with the session", async () => {
      const marker = uniqueSeconds();
      const { session } = await connect(stubborn(marker), { sandbox: { readable } });
      expect(processesWith(`sleep\0${marker}`)).toHaveLength(1);
      await session.close();
      await expect.poll(() => processesWith(marker)).toEqual([]);
    });

    test("with a SIGKILL of Mino", async () => {
      const [cwd, marker] = [project(), uniqueSeconds()];
      const host = startHost({
        cwd,
        mcpServers: stubborn(marker),
        sandbox: { readable },
        tool: "mcp_s_hang",
        input: {},
      });
      await appears(cwd, "hanging");
      host.kill("SIGKILL");
      await expect.poll(() => processesWith(marker)).toEqual([]);
    });
  },
);
