// A real Gitea on loopback, with its data in a temporary folder, and the people who use it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { freePort } from "../support/free-port.js";

const PASSWORD = "made-up-password-1";
const NOBODY = 65534;

const settings = (port) => `[database]
DB_TYPE=sqlite3
SQLITE_JOURNAL_MODE=WAL
[security]
INSTALL_LOCK=true
PASSWORD_HASH_ALGO=pbkdf2_v1
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT=${port}
ROOT_URL=http://127.0.0.1:${port}/
DISABLE_SSH=true
OFFLINE_MODE=true
[api]
MAX_RESPONSE_ITEMS=2
[cron.update_checker]
ENABLED=false
[log]
LEVEL=Error
`;

/** Its admin is `owner`. Its pages hold two items, so that every test needs more than one. */
export async function startGitea() {
  // Gitea refuses to run as root, and another user can reach neither root's programs nor its temporary folder.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const home = mkdtempSync("/tmp/mino-gitea-");
  const [program, config, port] = [join(home, "gitea"), join(home, "app.ini"), await freePort()];
  copyFileSync(execFileSync("sh", ["-c", "command -v gitea"], { encoding: "utf8" }).trim(), program);
  writeFileSync(config, settings(port));
  if (user.uid) for (const path of [home, config]) chownSync(path, NOBODY, NOBODY);
  const options = {
    ...user,
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, GITEA_WORK_DIR: home, USER: "gitea" },
  };
  const command = (line) => execFileSync(program, ["--config", config, ...line.split(" ")], options);
  command("migrate");
  command(`admin user create --admin --username owner --email owner@example.invalid --password ${PASSWORD}`);
  const child = spawn(program, ["--config", config, "web"], { ...options, stdio: "ignore" });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill("SIGKILL"));
  const url = `http://127.0.0.1:${port}`;
  await vi.waitFor(() => fetch(`${url}/api/healthz`), { timeout: 120_000, interval: 200 });

  const basic = (name) => `Basic ${btoa(`${name}:${PASSWORD}`)}`;

  /** Calls the API as this person. `line` is a method and a path. */
  async function api(name, line, body = undefined) {
    const [method, path] = line.split(" ");
    const headers = { authorization: basic(name), "content-type": "application/json" };
    const reply = await fetch(`${url}/api/v1${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${line}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Signs in and sends a form, for what only the web pages can do. */
  async function submitForm(name, path, fields) {
    const cookies = new Map();
    async function send(path, form) {
      const reply = await fetch(url + path, {
        method: form ? "POST" : "GET",
        headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
        body: form && new URLSearchParams({ ...form, _csrf: cookies.get("_csrf") }),
        redirect: "manual",
      });
      for (const cookie of reply.headers.getSetCookie()) cookies.set(...cookie.split(";")[0].split("="));
      if (reply.status >= 400) throw new Error(`${path}: ${reply.status}`);
    }
    await send("/user/login", { user_name: name, password: PASSWORD });
    await send("/user/settings");
    await send(path, fields);
  }

  return {
    url,
    api,
    submitForm,
    gitUrl: (name, repo) => `${url.replace("//", `//${name}:${PASSWORD}@`)}/${repo}.git`,
    addUser: (username) =>
      api("owner", "POST /admin/users", {
        username,
        email: `${username}@example.invalid`,
        password: PASSWORD,
        must_change_password: false,
      }),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
