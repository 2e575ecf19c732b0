import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect as dial } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { appears, hasSandbox, runHost, setEnv } from "../sandbox/support.js";
import { needs } from "../support/needs.js";
import { project } from "../support/project.js";
import { newServer } from "./new-server.js";
import { connect, fakeClock, httpServer, odd, oldServer, textResult, webHandler } from "./support.js";

const newOverStdio = (...args) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "new-server.js"), ...args],
});
const newHandler = () => createMcpHandler(newServer, { legacy: "reject" }).fetch;
const overHttp = async (handle) => ({ url: await httpServer(webHandler(handle)) });
const stream = (body) => new Response(body, { headers: { "content-type": "text/event-stream" } });
const answer = (id, result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`;
const MAY_HAVE_RUN = "may have taken effect";

async function connectOld(settings = {}, options = {}) {
  const server = oldServer({ onCall: ({ params }) => textResult(params.name), ...settings });
  return { server, ...(await connect({ s: await overHttp(server.handle) }, options)) };
}

describe("the 2026 protocol", () => {
  test.each([
    ["stdio", newOverStdio],
    ["HTTP, where an argument must also be a header", () => overHttp(newHandler())],
  ])("a server that speaks nothing else works over %s", async (_, server) => {
    const { use, notices } = await connect({ s: await server() });
    expect((await use("mcp_s_where", { region: "north" })).output).toBe("north");
    for (const value of [0, false, null, [1]])
      expect((await use("mcp_s_value", { value })).output).toBe(JSON.stringify(value));
    expect(notices()).toEqual([]);
  });

  test("a new server that is slow to start is not lost", async () => {
    const cwd = project();
    fakeClock();
    const connecting = connect({ s: newOverStdio("slow") }, { cwd });
    await appears(cwd, "starting");
    vi.advanceTimersByTime(5000);
    writeFileSync(join(cwd, "go"), "");
    expect(await (await connecting).toolNames()).toEqual(["mcp_s_where", "mcp_s_value"]);
  });

  test("old servers that ignore the probe, die of it or answer it with 500 all work", async () => {
    const cwd = project();
    const { handle } = oldServer({ onCall: undefined });
    const c = await overHttp((request) =>
      request.headers.has("mcp-method") ? new Response(null, { status: 500 }) : handle(request),
    );
    const [a, b] = ["ignore", "exit"].map((onUnknown) => odd({ names: ["t"], onUnknown }));
    fakeClock();
    const connecting = connect({ a, b, c }, { cwd });
    await appears(cwd, "ignored");
    vi.advanceTimersByTime(5000);
    expect(await (await connecting).toolNames()).toEqual(["mcp_a_t", "mcp_b_t", "mcp_c_t"]);
  });

  test("a broken call is not sent again, and the model is told that it may have run", async () => {
    const handle = newHandler();
    let calls = 0;
    const s = await overHttp((request) =>
      request.headers.get("mcp-method") === "tools/call" && ++calls === 1 ? stream("") : handle(request),
    );
    const { use } = await connect({ s });
    const broken = await use("mcp_s_where", { region: "north" });
    expect([broken.status, broken.output, calls]).toEqual([
      "failed",
      expect.stringContaining(MAY_HAVE_RUN),
      1,
    ]);
    expect((await use("mcp_s_where", { region: "south" })).output).toBe("south");
  });

  test("a tool with a bad schema or a bad header is left out, with one notice", async () => {
    const handle = newHandler();
    const badHeader = { type: "object", properties: { a: { type: "string", "x-mcp-header": "a b" } } };
    const s = await overHttp(async (request) => {
      const response = await handle(request);
      if (request.headers.get("mcp-method") !== "tools/list") return response;
      const body = await response.json();
      body.result.tools.push({ name: "list", inputSchema: { type: "array" } });
      body.result.tools.push({ name: "header", inputSchema: badHeader });
      return Response.json(body);
    });
    const { toolNames, notices } = await connect({ s });
    await toolNames();
    expect(await toolNames()).toEqual(["mcp_s_where", "mcp_s_value"]);
    expect(notices()).toEqual([
      expect.stringMatching(/"list" is left out. inputSchema.type/),
      expect.stringMatching(/'header'.*x-mcp-header/),
    ]);
  });
});

describe("reconnecting", () => {
  test.each([404, 400])(
    "after %i for its session, a call connects anew and runs once",
    async (lostStatus) => {
      const onCall = vi.fn(() => textResult("Ran."));
      const { server, use } = await connectOld({ onCall, lostStatus });
      server.sessions.clear();
      expect((await use("mcp_s_t")).output).toBe("Ran.");
      expect([onCall.mock.calls.length, server.sessions.size]).toEqual([1, 1]);
    },
  );

  test("a call is sent again only once", async () => {
    const onCall = vi.fn(() => new Response("Gone.", { status: 404 }));
    const { output } = await (await connectOld({ onCall })).use("mcp_s_t");
    expect([output, onCall.mock.calls.length]).toEqual([expect.stringMatching(/Status 404.*Gone\.$/), 2]);
  });

  test("a stream that the server closes is resumed after its retry time, as often as it takes", async () => {
    const resumed = [];
    let [callId, closedAt] = [0, 0];
    const { use } = await connectOld({
      onCall({ id }) {
        [callId, closedAt] = [id, performance.now()];
        return stream("id: e1\nretry: 400\ndata:\n\n");
      },
      onResume(eventId) {
        resumed.push({ eventId, waited: performance.now() - closedAt > 350 });
        return stream(resumed.length === 1 ? "retry: 1\n\n" : answer(callId, textResult("Late.")));
      },
    });
    expect((await use("mcp_s_t")).output).toBe("Late.");
    expect(resumed).toEqual(Array(2).fill({ eventId: "e1", waited: true }));
  });

  test("a stream that cannot be resumed fails its call", async () => {
    const { use } = await connectOld({
      onCall: () => stream("id: e1\nretry: 1\ndata:\n\n"),
      onResume: () => new Response(null, { status: 500 }),
    });
    expect(await use("mcp_s_t")).toMatchObject({
      status: "failed",
      output: expect.stringContaining(MAY_HAVE_RUN),
    });
  });

  test("a dead stdio server is started at the next call, until three restarts bring no answer", async () => {
    const { use } = await connect({ s: odd() });
    expect((await use("mcp_s_crash")).output).toContain(MAY_HAVE_RUN);
    expect((await use("mcp_s_echo")).status).toBe("completed");
    for (let crash = 0; crash < 4; crash++) expect((await use("mcp_s_crash")).output).toContain(MAY_HAVE_RUN);
    expect((await use("mcp_s_echo")).output).toMatch(/Out of tickets.*not started again.*session\.$/s);
  });

  test.each([
    ["JSON", () => textResult("x".repeat(2 ** 24))],
    ["a stream", ({ id }) => stream(`id: e1\ndata:\n\n${answer(id, textResult("x".repeat(2 ** 24)))}`)],
  ])("a reply over 16 MiB, as %s, fails its call alone", async (_, huge) => {
    const onCall = vi.fn(() => textResult("Small.")).mockImplementationOnce(huge);
    const { use } = await connectOld({ onCall });
    expect(await use("mcp_s_t")).toMatchObject({
      status: "failed",
      output: expect.stringContaining("16 MiB"),
    });
    expect((await use("mcp_s_t")).output).toBe("Small.");
  });
});

test("a structured result is added unless the text holds it", async () => {
  const cases = [
    ["Three are open.", { open: 3 }, 'Three are open.\n{"open":3}'],
    ['{ "b": 2, "a": 1 }', { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
    ["A\nfile", { content: "A\nfile" }, "A\nfile"],
    ["Item 30", { result: 3 }, 'Item 30\n{"result":3}'],
  ];
  const results = cases.map(([text, structuredContent]) => ({ ...textResult(text), structuredContent }));
  const { use } = await connectOld({ onCall: () => results.shift() });
  for (const [, , output] of cases) expect((await use("mcp_s_t")).output).toBe(output);
});

describe("a changed tool list", () => {
  const listOf = (...names) => names.map((name) => ({ name, inputSchema: { type: "object" } }));

  test("holds from the next turn, within allowedTools, and a name never passes to another tool", async () => {
    const { server, toolNames, use, notices } = await connectOld(
      {},
      { allowedTools: ["mcp_s_t", "mcp_s_a*"] },
    );
    expect(await toolNames()).toEqual(["mcp_s_t"]);
    server.tools = listOf("a.b", "hidden");
    expect(await toolNames()).toEqual(["mcp_s_a_b"]);
    expect((await use("mcp_s_a_b")).output).toBe("a.b");
    server.tools = listOf("a/b");
    expect(await toolNames()).toEqual([expect.stringMatching(/^mcp_s_a_b_\w{8}$/)]);
    expect(notices()).toEqual([
      expect.stringContaining('"mcp_s_a*", which matches no tool'),
      ...Array(2).fill('MCP server "s" has changed its tools.'),
    ]);
  });

  test("changes nothing if it is only reordered, repeats a tool, or cannot be read", async () => {
    const { server, toolNames, notices } = await connectOld();
    await toolNames();
    for (const tools of [listOf("a", "b"), listOf("b", "a", "a"), "no list"]) {
      server.tools = tools;
      expect(await toolNames()).toEqual(["mcp_s_a", "mcp_s_b"]);
    }
    expect(notices()).toHaveLength(1);
  });
});

describe("proxies", () => {
  const script = 'echo "$https_proxy,$HTTP_PROXY,$http_proxy,$NO_PROXY,$NODE_EXTRA_CA_CERTS" >&2';
  const printing = { command: "sh", args: ["-c", script] };

  test("a stdio server inherits their variables unless it has its own, and their passwords are hidden", async () => {
    setEnv("https_proxy", "http://me:made-up%21@127.0.0.1:9");
    setEnv("http_proxy", "http://127.0.0.1:9");
    setEnv("NO_PROXY", "localhost");
    setEnv("NODE_EXTRA_CA_CERTS", "/ca.pem");
    const { notices } = await connect({ s: { ...printing, env: { HTTP_PROXY: "own" } } });
    expect(notices()[0]).toContain("http://me:[redacted]@127.0.0.1:9,own,,localhost,/ca.pem");
  });

  test.runIf(hasSandbox)(
    "a server that is held to hosts gets the sandbox's proxy, and not the user's",
    async () => {
      setEnv("https_proxy", "http://me:made-up@127.0.0.1:9");
      const sandbox = { hosts: [new URL(await httpServer(() => {})).host] };
      const { notices } = await connect({ s: { ...printing, sandbox: true } }, { sandbox });
      expect(notices()[0]).toMatch(/\)\. http:\/\/127\.0\.0\.1:\d\d+,/);
    },
  );

  test.runIf(needs("openssl"))(
    "an https server is reached through HTTPS_PROXY, by its private CA",
    async () => {
      const cwd = project();
      const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert";
      const names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
      execFileSync("openssl", [...flags.split(" "), ...names], { cwd, stdio: "pipe" });
      const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
      const server = createTlsServer({ key, cert }, webHandler(newHandler()));
      const tunnels = new Set();
      const proxy = createServer().on("connect", ({ url }, socket) => {
        tunnels.add(url);
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        pipeline(socket, dial(server.address().port, "127.0.0.1"), socket, () => {});
      });
      for (const listener of [server, proxy]) {
        await once(listener.listen(0, "127.0.0.1"), "listening");
        onTestFinished(() => void listener.close());
      }
      setEnv("HTTPS_PROXY", `http://127.0.0.1:${proxy.address().port}`);
      setEnv("NODE_EXTRA_CA_CERTS", join(cwd, "cert"));
      const host = `127.0.0.1:${server.address().port}`;

      const mcpServers = { s: { url: `https://${host}/mcp` } };
      expect(await runHost({ cwd, mcpServers, tool: "mcp_s_where", input: { region: "north" } })).toBe(
        "north\n",
      );
      expect([...tunnels]).toEqual([host]);
    },
  );
});
