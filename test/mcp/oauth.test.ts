import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mcpLogin, mcpLogout } from "mino-sdk";
import { expect, test, vi } from "vitest";
import { logOf } from "../support/session.js";
import { protectedServer } from "./auth-server.js";
import { connect, fakeClock } from "./support.js";

const folder = () => join(process.env.MINO_HOME, "mcp-logins");
const savedFile = () => join(folder(), readdirSync(folder())[0]);
const ADVICE = 'run "mino mcp login s"';

/** Stands in for a browser whose user agrees at once. `change` edits the query that it comes back with. */
const browser =
  (change = (_query) => {}) =>
  async (page) => {
    const back = new URL((await fetch(page, { redirect: "manual" })).headers.get("location"));
    await change(back.searchParams, back);
    await fetch(back);
  };

async function loggedIn(options = {}) {
  const server = await protectedServer();
  await mcpLogin({ url: server.url, open: browser(), ...options });
  return { ...server, ...(await connect({ s: { url: server.url, ...options } })) };
}

test("without a login, a session says how to log in, and asks nothing of the issuer", async () => {
  const { url, requests } = await protectedServer();
  expect((await connect({ s: { url } })).notices()).toEqual([expect.stringContaining(ADVICE)]);
  expect(requests).toEqual([]);
});

test("a login is saved privately, and a session uses it without showing its token", async () => {
  const { use, session, issuer } = await loggedIn();
  expect((await use("mcp_s_t")).output).toBe("read: Bearer [redacted]");
  expect(readFileSync(logOf(session.id), "utf8")).not.toContain("made-up");
  expect([folder(), savedFile()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(JSON.parse(readFileSync(savedFile(), "utf8"))).toMatchObject({ issuer });
});

test("an expired token is refreshed once for all sessions, and the issuer never sees the server's headers", async () => {
  const { url, use, access, requests } = await loggedIn({ headers: { "X-Key": "for-the-server" } });
  const other = await connect({ s: { url } });
  for (const round of [1, 2]) {
    access.clear();
    const results = await Promise.all([use("mcp_s_t"), other.use("mcp_s_t")]);
    expect(results.map(({ output }) => output)).toEqual(Array(2).fill("read: Bearer [redacted]"));
    expect(requests.filter(({ path }) => path === "/token")).toHaveLength(1 + round);
  }
  expect(JSON.stringify(requests)).not.toContain("for-the-server");
});

test("when the login has ended, a call says so, and works again after a new one", async () => {
  const { url, use, access, refresh } = await loggedIn();
  access.clear();
  refresh.clear();
  expect((await use("mcp_s_t")).output).toMatch(/has expired.*mino mcp login s.*headers\.$/);
  await mcpLogin({ url, open: browser() });
  expect((await use("mcp_s_t")).status).toBe("completed");
});

test("a call that needs a wider scope names it, and a login can add it", async () => {
  const { url, use } = await loggedIn();
  expect((await use("mcp_s_write")).output).toContain("mino mcp login s --scope 'write'");
  await mcpLogin({ url, open: browser(), scope: "write" });
  expect((await use("mcp_s_write")).output).toContain("read write:");
});

test("a login serves only its own URL, gives way to a header, and counts as none if damaged", async () => {
  const { url } = await loggedIn();
  const { notices } = await connect({
    other: { url: `${url}?other` },
    own: { url, headers: { Authorization: "Bearer wrong" } },
  });
  expect(notices()).toEqual(Array(2).fill(expect.stringContaining("Status 401")));
  writeFileSync(savedFile(), "{");
  expect((await connect({ s: { url } })).notices()).toEqual([expect.stringContaining(ADVICE)]);
});

test("a logout forgets the login and revokes it", async () => {
  const { url, use, refresh } = await loggedIn();
  expect([await mcpLogout({ url }), await mcpLogout({ url })]).toEqual([true, false]);
  expect([readdirSync(folder()), refresh.size]).toEqual([[], 0]);
  expect((await use("mcp_s_t")).output).toContain(ADVICE);
});

test("a redirect with the wrong state is turned away, and the right one still counts", async () => {
  const statuses = [];
  const open = browser(async (_, { origin }) => {
    for (const query of ["code=other", "code=other&state=other"])
      statuses.push((await fetch(`${origin}/callback?${query}`)).status);
  });
  await mcpLogin({ url: (await protectedServer()).url, open });
  expect([statuses, readdirSync(folder()).length]).toEqual([[400, 400], 1]);
});

function deny(query) {
  query.delete("code");
  query.set("error", "access_denied");
}

test.each([
  ["the user declines", {}, deny, /access_denied/],
  ["another issuer answers", {}, (query) => query.set("iss", "http://127.0.0.1:9"), /issuer/i],
  ["the page is not on the web", { authorization_endpoint: "file:///login" }, undefined, /not an https URL/],
  ["clients cannot register", { registration_endpoint: undefined }, undefined, /token in its headers/],
])("a login fails, and saves nothing, when %s", async (_, metadata, change, message) => {
  const { url } = await protectedServer(metadata);
  const failure = { code: "login_failed", message: expect.stringMatching(message) };
  await expect(mcpLogin({ url, open: browser(change) })).rejects.toMatchObject(failure);
  expect(existsSync(folder())).toBe(false);
});

test("a login ends on an abort, or after five minutes", async () => {
  const { url } = await protectedServer();
  const controller = new AbortController();
  const aborted = mcpLogin({ url, signal: controller.signal, open: () => controller.abort() });
  await expect(aborted).rejects.toMatchObject({ code: "cancelled" });
  fakeClock();
  await expect(mcpLogin({ url, open: () => vi.advanceTimersByTime(300_000) })).rejects.toThrow("5 minutes");
});
