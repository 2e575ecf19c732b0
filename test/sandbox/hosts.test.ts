// Every server is the test's own, on loopback, and every name is looked up in a table.
import dns from "node:dns/promises";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect as connectMcp } from "../mcp/support.js";
import { project } from "../support/project.js";
import { call, forever, resultsOf, start } from "../support/session.js";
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
} from "./support.js";

async function listen(server) {
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Answers with the request's method, path and body. */
async function site() {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    response.write(`${request.method} ${request.url} `);
    request.pipe(response);
  });
  return { port: await listen(server), requests };
}

function names(table = {}) {
  const lookup = vi.spyOn(dns, "lookup").mockImplementation(async (name) => {
    if (!table[name]) throw new Error(`getaddrinfo ENOTFOUND ${name}`);
    return [table[name]].flat().map((address) => ({ address }));
  });
  onTestFinished(() => lookup.mockRestore());
  return lookup;
}

/** Sends bytes to a port of the sandbox's loopback, and prints the answer. */
const send = (port, text) => `exec 7<>/dev/tcp/127.0.0.1/${port}; printf '${text}' >&7; cat <&7; echo\n`;
const PROXY = `\${HTTP_PROXY##*:}`;
const GET = "GET /in HTTP/1.0\\r\\n\\r\\n";
const get = (url) => send(PROXY, `GET ${url} HTTP/1.0\\r\\n\\r\\n`);
const tunnel = (target) => send(PROXY, `CONNECT ${target} HTTP/1.1\\r\\n\\r\\n${GET}`);
const allow = (...hosts) => ({ sandbox: { hosts } });

describe.runIf(hasSandbox)("a host that is not listed", () => {
  /** The word is what makes a script seem to download. */
  const download = (url) => call("bash", { command: `: curl; ${get(url)}` });
  const textsOf = (session) => resultsOf(session).map(({ text }) => text);

  test.each([
    ["", []],
    [", beside a job", [call("bash", { command: "sleep 60", background: true, timeout_seconds: 0.01 })]],
  ])("is named, offered, and reached once it is allowed%s", async (_, first) => {
    const { port } = await site();
    names({ "a.test": "127.0.0.1" });
    const asked = [];
    const approveHost = ({ host }) => asked.push(host) > 0 && host === "a.test";
    const steps = ["a", "a", "b"].map((name) => download(`http://${name}.test:${port}/in`));
    const options = { mode: "bypass", approveHost, ...allow(`127.0.0.1:${port}`) };
    const { session } = await start([...first, ...steps, "Done."], options);

    await session.run("Go.");

    expect(textsOf(session).slice(-3)).toEqual([
      expect.stringMatching(/refused a\.test.*has now allowed a\.test/s),
      expect.stringContaining("GET /in"),
      expect.stringContaining("did not allow b.test"),
    ]);
    expect(asked).toEqual(["a.test", "b.test"]);
  });

  test("is named with none listed, and no mode or policy allows it", async () => {
    const lookup = names();
    const steps = [download("http://a.test/"), download("http://a.test/"), "Done."];
    const { session } = await start(steps, { mode: "bypass", approve: () => true });
    await session.run("Go.");
    expect(textsOf(session)).toEqual(Array(2).fill(expect.stringContaining("refused a.test:80")));
    expect(lookup).not.toHaveBeenCalled();
  });

  test("is never offered if it is this machine", async () => {
    const { port, requests } = await site();
    names({ "a.test": "127.0.0.1" });
    const approveHost = vi.fn(() => true);
    const script = ["a.test", "127.0.0.1", "localhost"]
      .map((host) => get(`http://${host}:${port}/`))
      .join("");
    await bash(script, { approveHost, ...allow("a.test") });
    expect([approveHost.mock.calls, requests]).toEqual([[], []]);
  });

  test("is learnt at the second run of a script that did not seem to download", async () => {
    const { session } = await start([]);
    const script = `[ -n "$HTTP_PROXY" ] || { echo EAI_AGAIN; exit 1; }; ${get("http://a.test/")}`;
    expect((await session.exec(script)).output).toContain("Run the same command again");
    expect((await session.exec(script)).output).toContain("refused a.test:80");
  });

  test("is the user's own registry, whose credentials stay closed", async () => {
    newHome({
      ".npmrc": `registry=https://mirror.test/npm/\r\n//mirror.test/:_authToken=${SECRET}\r\n@a:registry=https://me:${SECRET}@a.test/`,
      ".config/pip/pip.conf": "[global]\nindex-url = https://mirror.test/simple\n",
    });
    for (const name of ["npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL"])
      setEnv(name, undefined);
    const script = ": npm install; cat ~/.npmrc 2>/dev/null; echo $PIP_INDEX_URL";
    expect(await outputOf(script)).toBe("registry=https://mirror.test/npm/\nhttps://mirror.test/simple");
    expect(await outputOf(script, allow("*"))).toBe("");
  });
});

describe.runIf(hasSandbox)("sandbox.hosts", () => {
  test("a listed host is reached by HTTP and by CONNECT, with one lookup each", async () => {
    const { port, requests } = await site();
    const lookup = names({ "a.test": "127.0.0.1" });
    const headers = "Host: b.test\\r\\nProxy-Authorization: x\\r\\nContent-Length: 4";
    const post = send(PROXY, `POST http://A.test:${port}/up?q=1 HTTP/1.0\\r\\n${headers}\\r\\n\\r\\nbody`);
    const output = await outputOf(
      post + tunnel(`a.test:${port}`),
      allow("https://A.test/", `127.0.0.1:${port}`),
    );
    expect(output).toMatch(/\n\nPOST \/up\?q=1 body\n.*Connection Established.*GET \/in/s);
    expect(requests[0].headers).toEqual({
      host: `a.test:${port}`,
      "content-length": "4",
      connection: "close",
    });
    expect(lookup).toHaveBeenCalledTimes(2);
  });

  test("another host is not even looked up, and the result names the setting once", async () => {
    const lookup = names();
    const script = `{ ${tunnel("b.test:443")}${tunnel("b.test:443")} } >/dev/null; printf end; exit 3`;
    expect((await bash(script, allow("a.test"))).output).toBe(
      `end\nMino's sandbox refused b.test:443: it is not listed. To allow it, add "b.test" to sandbox.hosts (--allow-host, or allow_hosts in the Action).\nExit code: 3`,
    );
    expect(lookup).not.toHaveBeenCalled();
  });

  test("neither a name nor * leads to loopback, and nothing gets past the proxy", async () => {
    const { port, requests } = await site();
    names({ "a.test": "127.0.0.1", "b.test": "::ffff:127.0.0.1", localhost: "127.0.0.1" });
    const targets = ["a.test", "b.test", "localhost", "0x7f.1", "[::ffff:7f00:1]"].map(
      (host) => `${host}:${port}`,
    );
    const script = targets.map((target) => get(`http://${target}/`) + tunnel(target)).join("");
    const sandbox = { hosts: ["*", "a.test"], network: true };
    const output = await outputOf(`${script}(: </dev/tcp/127.0.0.1/${port}) 2>&1; true`, { sandbox });
    expect(output.match(/403 Forbidden/g)).toHaveLength(10);
    expect(output).toContain(`127.0.0.1 is not a public address. To allow it, add "127.0.0.1:${port}"`);
    expect(output).toContain("Connection refused");
    expect(requests).toEqual([]);
  });

  test("a listed loopback port is forwarded whole, also after the client has finished writing", async () => {
    const count = (socket) => {
      socket.on("data", () => {}).on("end", () => socket.end(`${socket.bytesRead} bytes`));
    };
    const port = await listen(createTcpServer({ allowHalfOpen: true }, count));
    names({ localhost: "127.0.0.1" });
    const client = `require("net").connect(${port}, "127.0.0.1").end(Buffer.alloc(5e6)).pipe(process.stdout)`;
    expect(await outputOf(`node -e '${client}'`, allow(`127.0.0.1:${port}`, `localhost:${port}`))).toBe(
      "5000000 bytes",
    );
  });

  test("bad requests and bad answers are errors of the command, not of Mino", async () => {
    const answer = (text) => listen(createTcpServer((socket) => socket.resume().end(text)));
    const ports = [await answer("HTTP/1.1 042 Odd\r\n\r\n"), await answer("no HTTP"), await answer("")];
    ports.push(await answer("HTTP/1.1 200 OK\r\nTrailer: x\r\nContent-Length: 0\r\n\r\n"));
    names();
    const script = [
      ...ports.map((port) => get(`http://127.0.0.1:${port}/`)),
      tunnel("a.test:443"),
      ...[get("/"), tunnel("a.test"), send(PROXY, "nonsense\\r\\n\\r\\n")],
    ].join("");
    const output = await outputOf(script, allow("a.test", ...ports.map((port) => `127.0.0.1:${port}`)));
    expect(output.match(/(?<=^HTTP\/1.1 )\d+/gm).join(" ")).toBe("502 502 502 200 502 400 400 400");
    expect(output).toMatch(/could not reach a.test:443: getaddrinfo ENOTFOUND a.test$/);
  });

  test("requests that do not wait for each other cannot use up Mino's connections", async () => {
    names().mockImplementation(forever);
    const flood = `printf 'GET http://a.test/ HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n%.0s' {1..600}`;
    const probe = `until { ${tunnel("b.test:443")} } | grep -q 502; do :; done`;
    const script = `exec 8<>/dev/tcp/127.0.0.1/${PROXY}; ${flood} >&8; ${probe}`;
    expect(await outputOf(script, allow("a.test"))).toContain("a.test:80: over 512 connections are open");
  });

  test("Mino's own proxy is used, under the same rules, and its password stays outside", async () => {
    const { port } = await site();
    const asked = [];
    const upstream = createServer().on("connect", ({ url, headers }, client) => {
      asked.push(`${url} ${atob(headers["proxy-authorization"].slice(6))}`);
      if (url.startsWith("denied")) return client.end(`HTTP/1.1 407 No\r\n\r\n${SECRET}`);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(connect(port, "127.0.0.1")).pipe(client);
    });
    setEnv("ALL_PROXY", `http://me:${SECRET}%40@127.0.0.1:${await listen(upstream)}`);
    names({ "inner.test": "127.0.0.1" });
    const targets = ["a.test:443", "denied.test:443", "unknown.test:443", `inner.test:${port}`];
    const output = await outputOf(
      `env; ${get("http://a.test/plain")}${targets.map(tunnel).join("")}`,
      allow("a.test", "denied.test", "inner.test", "*"),
    );
    expect(asked).toEqual(
      ["a.test:80", "a.test:443", "denied.test:443"].map((url) => `${url} me:${SECRET}@`),
    );
    expect(output).toMatch(/GET \/plain.*GET \/in.*answered 407.*add "unknown.test".*not a public address/s);
    expect(output).not.toContain(SECRET);
  });

  test("programs are pointed at the proxy and at visible certificates, and inherit no channel", async () => {
    const cwd = project({ "ca.crt": "" });
    setEnv("SSL_CERT_FILE", join(cwd, "ca.crt"));
    setEnv("PIP_CERT", join(project({ "ca.crt": "" }), "ca.crt"));
    const sandbox = { hosts: ["a.test"], env: { JAVA_TOOL_OPTIONS: "-Xmx1g" } };
    const output = await outputOf("env; ls -l /proc/[0-9]*/fd/ 2>&1; true", { cwd, sandbox });
    expect(output).toMatch(/^https_proxy=http:\/\/127.0.0.1:\d+$/m);
    expect(output).toMatch(/^NO_PROXY=localhost,127.0.0.1,::1$/m);
    expect(output).toMatch(/^JAVA_TOOL_OPTIONS=.*-Dhttps.proxyHost=127.0.0.1 .* -Xmx1g$/m);
    expect(output).toContain(`SSL_CERT_FILE=${cwd}/ca.crt`);
    expect(output).not.toMatch(/PIP_CERT|NODE_CHANNEL|socket:/);
  });

  test("the model and the approver are told the hosts", async () => {
    const approve = vi.fn(() => ({ approved: false }));
    const script = [call("bash", { command: "true" }), "Done."];
    const { session, model } = await start(script, { approve, ...allow("A.test", "*") });
    await session.run("Go.");
    const told = "reaches only a.test, any public address";
    expect(model.requests[0].tools.find(({ name }) => name === "bash").description).toContain(told);
    expect(JSON.stringify(approve.mock.calls[0][0].fields)).toContain(told);
  });

  test("a sandboxed MCP server reaches the hosts and no others", async () => {
    const [listed, other] = [await site(), await site()];
    const script = `: </dev/tcp/127.0.0.1/${other.port} && exit 1; { ${send(listed.port, GET)} } >&2; exit 42`;
    const boxed = { command: "bash", args: ["-c", script], sandbox: true };
    const { notices } = await connectMcp({ boxed }, allow(`127.0.0.1:${listed.port}`));
    expect(notices()).toEqual([expect.stringMatching(/exit code 42.*GET \/in/s)]);
  });

  test("the built package ends by itself, and leaves no file or connection when it is killed", async () => {
    const { port } = await site();
    const job = { tool: "bash", cwd: project(), persist: false };
    const input = { command: send(port, GET) };
    expect(await runHost({ ...job, input, ...allow(`127.0.0.1:${port}`) })).toContain("GET /in");

    const server = createTcpServer();
    const held = await listen(server);
    const closed = once(server, "connection").then(([socket]) => once(socket.resume(), "close"));
    const before = readdirSync(tmpdir());
    const command = `exec 7<>/dev/tcp/127.0.0.1/${held}; touch started; sleep 60`;
    const host = startHost({ ...job, input: { command }, ...allow(`127.0.0.1:${held}`) });
    await Promise.all([once(server, "connection"), appears(job.cwd, "started")]);
    host.kill("SIGKILL");
    await closed;
    await expect.poll(() => readdirSync(tmpdir()), { timeout: 10_000 }).toEqual(before);
  });
});
