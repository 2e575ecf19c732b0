import { spawn } from "node:child_process";
import { once } from "node:events";
import { postgresStore } from "mino-sdk/postgres";
import { checkStore } from "mino-sdk/testing";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasPostgres, poolFor, postgresServer } from "../support/postgres.js";

const dispose = (lock) => lock?.[Symbol.asyncDispose]();

async function canLock(store, id) {
  await using lock = await store.lock(id);
  return lock !== undefined;
}

describe.runIf(hasPostgres)("postgresStore", () => {
  const server = postgresServer();

  test("it keeps the contract, and the check leaves no row and no connection behind", async () => {
    const { pool } = await server.database();

    await checkStore(postgresStore(pool));

    expect((await pool.query("SELECT * FROM mino_logs")).rows).toEqual([]);
    expect(pool.idleCount).toBe(pool.totalCount);
  });

  test("processes that start together make one table, and one of them writes the first line", async () => {
    const { url, pool } = await server.database();
    await pool.query("CREATE SCHEMA agents");
    const stores = [1, 2, 3, 4].map(() => postgresStore(poolFor(url), { table: "Agents.Order" }));

    const results = await Promise.all(stores.map((store, index) => store.append("a", 0, [`${index}`])));

    expect(results.filter(Boolean)).toHaveLength(1);
    const { rows } = await pool.query("SELECT line FROM agents.order");
    expect(rows).toEqual([{ line: `${results.indexOf(true)}` }]);
  });

  test("a batch that the server refuses midway writes nothing", async () => {
    const store = postgresStore((await server.database()).pool);

    await expect(store.append("a", 0, ["1", null])).rejects.toThrow("not-null");

    expect(await store.read("a")).toEqual([]);
  });

  test("a role that may not create tables works once the table is there", async () => {
    const { url, pool } = await server.database();
    await pool.query("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE app");
    const store = postgresStore(poolFor(url, { options: "-c role=app" }));
    await expect(store.read("a")).rejects.toThrow("permission denied");

    await postgresStore(pool).read("a");
    await pool.query("GRANT SELECT, INSERT, DELETE ON mino_logs TO app");

    await expect(checkStore(store)).resolves.toBeUndefined();
  });

  test("more sessions than the pool has connections can be open, through any number of stores", async () => {
    const pool = poolFor((await server.database()).url, { max: 2 });
    const ids = Array.from({ length: 30 }, (_, index) => `session-${index}`);

    const locks = await Promise.all(ids.map((id) => postgresStore(pool).lock(id)));

    expect(locks).not.toContain(undefined);
    expect(await postgresStore(pool).append("session-0", 0, ["{}"])).toBe(true);
    expect(await canLock(postgresStore(pool), "session-0")).toBe(false);
    await Promise.all(locks.map(dispose));
  });

  test("disposing of a lock frees it for another process at once, and frees no other", async () => {
    const { url, pool } = await server.database();
    const [store, other] = [postgresStore(pool), postgresStore(poolFor(url))];
    await using _kept = await store.lock("kept");
    const first = await store.lock("a");

    await dispose(first);
    expect([await canLock(other, "a"), await canLock(other, "kept")]).toEqual([true, false]);

    await using _second = await store.lock("a");
    await dispose(first);
    expect(await canLock(other, "a")).toBe(false);
  });

  test("a lock dies with its process", async () => {
    const { url, pool } = await server.database();
    const program = `
      import pg from "pg";
      import { postgresStore } from "mino-sdk/postgres";
      console.log(Boolean(await postgresStore(new pg.Pool({ connectionString: "${url}" })).lock("a")));`;
    const holder = spawn(process.execPath, ["--input-type=module", "--eval", program]);
    onTestFinished(() => void holder.kill("SIGKILL"));
    expect(String(await once(holder.stdout, "data"))).toContain("true");
    expect(await canLock(postgresStore(pool), "a")).toBe(false);

    holder.kill("SIGKILL");

    await expect.poll(() => canLock(postgresStore(pool), "a")).toBe(true);
  });

  test("when the connection of the locks is cut, the process lives, and takes new locks", async () => {
    const { pool } = await server.database();
    const store = postgresStore(pool);
    const lost = await store.lock("a");
    const removed = once(pool, "remove");

    await pool.query("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
    await removed;

    expect(await canLock(store, "b")).toBe(true);
    await dispose(lost);
    expect(await canLock(store, "a")).toBe(true);
  });
});

test.each([
  ["postgres://127.0.0.1:9/db", {}, "Pass a Pool of the pg package"],
  [new pg.Client(), {}, "Pass a Pool of the pg package"],
  [new pg.Pool({ max: 1 }), {}, "Set its max to 2 or more"],
  [new pg.Pool(), { table: "my logs;" }, "options.table: Expected a name"],
  [new pg.Pool(), { tableName: "logs" }, "tableName"],
])("bad arguments are refused at once (%#)", (pool, options, message) => {
  expect(() => postgresStore(pool, options)).toThrow(message);
});
