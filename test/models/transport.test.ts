import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { connect as dial } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { openaiModel } from "mino-sdk";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { needs } from "../support/needs.js";
import { project } from "../support/project.js";
import { chunk, connect, deltas, respond, wire } from "./support.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

const HELLO = JSON.stringify(chunk({ content: "Hé 😀" }, "stop"));

test.each([
  ["CRLF", `data: ${HELLO}\r\n\r\ndata: [DONE]\r\n\r\n`],
  ["no space after the colon", `data:${HELLO}\n\ndata:[DONE]\n\n`],
  ["comments and empty events", `: busy\n\ndata:\n\ndata: ${HELLO}\n\n: busy\n\ndata: [DONE]\n\n`],
  ["no blank line at its end", `data: ${HELLO}`],
  ["a byte-order mark", `\ufeffdata: ${HELLO}\n\n`],
  ["something after its last event", `data: ${HELLO}\n\ndata: [DONE]\n\ndata: junk\n\n`],
])("a stream with %s is read, whole or a byte at a time", async (_, body) => {
  const bytes = [...Buffer.from(body)].map((byte) => Uint8Array.of(byte));
  const trickle = async () => new Response(ReadableStream.from(bytes), wire(""));
  for (const fetch of [undefined, trickle]) {
    const { ask } = await connect([wire(body)], { fetch, maxRetries: 0 });
    expect((await ask()).text).toBe("Hé 😀");
  }
});

test("a service that ignores stream is understood", async () => {
  const { ask } = await connect([{ status: 200, body: { choices: [{ message: { content: "Hi." } }] } }]);
  expect((await ask()).text).toBe("Hi.");
});

test("a slow response is not silent while bytes come", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  let outgoing: ServerResponse;
  const say = (text) => outgoing.write(`data: ${JSON.stringify(chunk({ content: text }))}\n\n`);
  const raw = (response) => {
    outgoing = response.writeHead(200, wire("").headers);
    say("1");
  };
  const emit = ({ text }) => {
    vi.advanceTimersByTime(600);
    if (text === "3") outgoing.end("data: [DONE]\n\n");
    else say(`${Number(text) + 1}`);
  };
  const { ask } = await connect([{ raw }], { idleTimeoutMs: 1000, maxRetries: 0 });
  expect((await ask({ emit })).text).toBe("123");
});

test("requests share one connection", async () => {
  const { ask, server } = await connect(() => deltas([{ content: "Hi." }]));
  let connections = 0;
  server.on("connection", () => connections++);
  for (let round = 0; round < 3; round++) await ask();
  expect(connections).toBe(1);
});

/** A proxy on loopback. Its tunnels lead only to loopback. */
async function proxyServer(answer = "200 OK") {
  const tunnels = [];
  const server = createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push({ url, headers, socket });
    if (answer) socket.write(`HTTP/1.1 ${answer}\r\ncontent-length: 0\r\n\r\n`);
    if (answer === "200 OK") pipeline(socket, dial(url.split(":")[1], "127.0.0.1"), socket, () => {});
    else socket.resume();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://user:proxy-secret@127.0.0.1:${server.address().port}`, tunnels, server };
}

test("a plain loopback URL is never proxied", async () => {
  const proxy = await proxyServer();
  vi.stubEnv("HTTP_PROXY", proxy.url);
  expect((await (await connect(["Hi."])).ask()).text).toBe("Hi.");
  expect(proxy.tunnels).toEqual([]);
});

describe.runIf(needs("openssl"))("over TLS", () => {
  function certificate() {
    const cwd = project();
    const flags =
      "-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test";
    execFileSync("openssl", ["req", ...flags.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      cwd,
      stdio: "pipe",
    });
    const path = join(cwd, "cert");
    return { path, tls: { cert: readFileSync(path), key: readFileSync(join(cwd, "key")) } };
  }

  const SCRIPT = `
    import { createSession } from "mino-sdk";
    const session = await createSession({ cwd: process.env.HOME, model: "test-model", persist: false });
    console.log((await session.run("Hello?")).text);`;

  test.each([
    ["through HTTPS_PROXY, which never sees the key", {}, 1],
    ["directly when NO_PROXY lists it", { NO_PROXY: "127.0.0.1" }, 0],
  ])("a process reaches the service %s, and then ends by itself", async (_, settings, tunnels) => {
    const { path, tls } = certificate();
    const { url, server } = await connect(["Hi."], {}, { tls, key: "made-up-key" });
    server.keepAliveTimeout = 0;
    const proxy = await proxyServer();
    const env = {
      ...process.env,
      MINO_BASE_URL: url,
      MINO_API_KEY: "made-up-key",
      NODE_EXTRA_CA_CERTS: path,
      HTTPS_PROXY: proxy.url,
      ...settings,
    };

    const output = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", SCRIPT], {
      env,
    });

    expect(output).toEqual({ stdout: "Hi.\n", stderr: "" });
    const seen = { url: new URL(url).host, login: `Basic ${btoa("user:proxy-secret")}`, key: undefined };
    expect(
      proxy.tunnels.map(({ url, headers }) => ({
        url,
        login: headers["proxy-authorization"],
        key: headers.authorization,
      })),
    ).toEqual(Array(tunnels).fill(seen));
  });

  test("an unknown certificate is refused at once", async () => {
    const { failure, requests, retries } = await connect(["Hi."], {}, certificate());
    expect((await failure()).message).toMatch(/self-signed.*NODE_EXTRA_CA_CERTS/);
    expect([requests, retries()]).toEqual([[], []]);
  });

  test.each(["http", "socks5"])(
    "a proxy that cannot be used (%s) is named, without its password",
    async (scheme) => {
      vi.stubEnv("HTTPS_PROXY", (await proxyServer("407 Log in")).url.replace("http", scheme));
      const { message } = await (await connect([], {}, certificate())).failure();
      expect(message).toContain("Check HTTPS_PROXY");
      expect(message).not.toContain("proxy-secret");
    },
  );

  test("an abort closes a tunnel that is still being opened", async () => {
    const proxy = await proxyServer("");
    vi.stubEnv("HTTPS_PROXY", proxy.url);
    const stop = new AbortController();
    const ended = once(proxy.server, "connect").then(([, socket]) => {
      stop.abort();
      return once(socket, "end");
    });
    const { failure } = await connect([], {}, certificate());
    expect(await failure({ signal: stop.signal })).toMatchObject({ code: "cancelled" });
    await ended;
  });
});

test("a kept connection that the service has closed costs no retry, and a new one that it closes does", async () => {
  const used = new WeakSet();
  let closesAll = false;
  const server = createServer(({ socket }, response) => {
    if (closesAll || used.has(socket)) return socket.destroy();
    used.add(socket);
    response.end(JSON.stringify({ choices: [{ message: { content: "Hi." } }] }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const model = openaiModel({
    model: "m",
    baseURL: `http://127.0.0.1:${server.address().port}`,
    maxRetries: 0,
  });

  for (const _ of [1, 2, 3]) expect((await respond(model)).text).toBe("Hi.");
  closesAll = true;
  await expect(respond(model)).rejects.toThrow("socket hang up");
});

test("an abort whose reason looks like a closed connection sends nothing again", async () => {
  const controller = new AbortController();
  let requests = 0;
  const server = createServer((_, response) => {
    if (requests++ === 1) controller.abort(Object.assign(new Error("Gone."), { code: "ECONNRESET" }));
    else response.end(JSON.stringify({ choices: [{ message: { content: "Hi." } }] }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const model = openaiModel({ model: "m", baseURL: `http://127.0.0.1:${server.address().port}` });

  await respond(model);
  await expect(respond(model, { signal: controller.signal })).rejects.toMatchObject({ code: "cancelled" });
  expect([(await respond(model)).text, requests]).toEqual(["Hi.", 3]);
});

test("a stream that opens with a byte-order mark loses nothing", async () => {
  const events = `\ufeffdata: ${JSON.stringify(chunk({ content: "Hi." }))}\n\ndata: [DONE]\n\n`;
  const fetch = async () =>
    new Response(Buffer.from(events), { headers: { "content-type": "text/event-stream" } });

  expect((await respond(openaiModel({ model: "m", fetch }))).text).toBe("Hi.");
});
