import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";
import { freePort } from "./free-port.js";
import { needs } from "./needs.js";

const DEBIAN = "/usr/lib/postgresql";
const PASSWORD = "made-up-password";

const inDebian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
const bin = [...process.env.PATH.split(delimiter), ...inDebian].find((folder) =>
  existsSync(join(folder, "initdb")),
);

/** For `describe.runIf`. */
export const hasPostgres = needs("PostgreSQL", bin !== undefined);

/**
 * A real server on loopback for the tests of one file or `describe`. `await server.database()` makes an empty
 * database, and gives its `url` and a `pool` that ends with the test.
 */
export function postgresServer() {
  let [folder, port, child, count] = ["", 0, undefined, 0];
  const urlOf = (name) => `postgres://mino:${PASSWORD}@127.0.0.1:${port}/${name}`;

  async function execute(statement) {
    const client = new pg.Client(urlOf("postgres"));
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }

  async function startServer() {
    const address = ["-h", "127.0.0.1", "-p", String(port), "-k", ""];
    const options = { cwd: folder, ...unprivilegedUser(), stdio: "ignore" };
    child = spawn(join(bin, "postgres"), ["-D", "data", "-F", ...address], options);
    await vi.waitFor(() => execute("SELECT 1"), { timeout: 50_000, interval: 100 });
  }

  beforeAll(async () => {
    // The tests' own temporary folder is closed to other users.
    folder = mkdtempSync("/tmp/mino-postgres-");
    const options = { cwd: folder, ...unprivilegedUser() };
    if (options.uid) chownSync(folder, options.uid, options.gid);
    const settings = "--username=mino --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync";
    const script = `echo ${PASSWORD} >password && "$0" --pwfile=password ${settings} data`;
    await promisify(execFile)("sh", ["-c", script, join(bin, "initdb")], options);
    port = await freePort();
    await startServer();
  }, 180_000);

  afterAll(async () => {
    if (child?.kill("SIGQUIT")) await once(child, "exit");
    rmSync(folder, { recursive: true, force: true });
  });

  return {
    async restart() {
      child.kill("SIGINT");
      await once(child, "exit");
      await startServer();
    },
    async database() {
      const name = `test_${++count}`;
      await execute(`CREATE DATABASE ${name}`);
      return { url: urlOf(name), pool: poolFor(urlOf(name)) };
    },
  };
}

/** A further pool, such as another process would have. It ends with the test. */
export function poolFor(url, options = {}) {
  const pool = new pg.Pool({ connectionString: url, ...options });
  // Some tests cut connections on purpose.
  pool.on("error", () => {});
  onTestFinished(() => pool.end());
  return pool;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}
