// Starts Temporal and PostgreSQL on loopback, with their default limits and no data.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "@temporalio/client";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
const PASSWORD = "made-up-password";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Tries `work` for a minute, since a server takes a while to listen. */
export async function whenUp(work) {
  for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

function programFolder(name, advice) {
  const inDebian = existsSync(DEBIAN)
    ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin"))
    : [];
  const found = [...process.env.PATH.split(delimiter), ...inDebian].find((path) =>
    existsSync(join(path, name)),
  );
  if (!found) throw new Error(`This needs the program ${name}. ${advice}`);
  return found;
}

export async function startServers() {
  const postgres = programFolder("initdb", "Install PostgreSQL.");
  const temporal = programFolder("temporal", "Install Temporal's command, and add it to PATH.");
  const cwd = mkdtempSync("/tmp/mino-fleet-servers-");
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
  if (user.uid) chownSync(cwd, user.uid, user.gid);
  const options = { cwd, stdio: "ignore" };
  const initdb = `echo ${PASSWORD} >password && "$0" --pwfile=password -U mino -A scram-sha-256 -E UTF8 --no-locale --no-sync data`;
  execFileSync("sh", ["-c", initdb, join(postgres, "initdb")], { ...options, ...user });

  const [postgresPort, temporalPort] = [await freePort(), await freePort()];
  const children = [
    spawn(join(postgres, "postgres"), ["-D", "data", "-h", "127.0.0.1", "-p", `${postgresPort}`, "-k", ""], {
      ...options,
      ...user,
    }),
    spawn(
      join(temporal, "temporal"),
      ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", `${temporalPort}`],
      options,
    ),
  ];
  const exits = children.map((child) => once(child, "exit"));
  async function stop() {
    for (const child of children) child.kill("SIGQUIT");
    await Promise.all(exits);
    rmSync(cwd, { recursive: true, force: true });
  }

  const address = `127.0.0.1:${temporalPort}`;
  const databaseUrl = `postgres://mino:${PASSWORD}@127.0.0.1:${postgresPort}/postgres`;
  const [connection, pool] = [Connection.lazy({ address }), new pg.Pool({ connectionString: databaseUrl })];
  try {
    await whenUp(() => pool.query("SELECT 1"));
    await whenUp(() => connection.workflowService.describeNamespace({ namespace: "default" }));
  } catch (error) {
    await stop();
    throw error;
  } finally {
    await Promise.all([connection.close(), pool.end()]);
  }
  return { address, databaseUrl, stop };
}
