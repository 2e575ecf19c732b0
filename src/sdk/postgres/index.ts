import * as z from "zod";
import { hasCode } from "../../util/errors.js";
import { memoize } from "../../util/once.js";
import { checkOptions } from "../check.js";
import type { SessionStore } from "../log/store.js";
import { ignore, liveConnection } from "./connection.js";
import { Locks } from "./locks.js";
import type { Pool } from "./pool.js";

const UNIQUE_VIOLATION = "23505";

const argumentsSchema = z.object({
  pool: z
    .custom<Pool>((pool) => typeof Object(pool).totalCount === "number", "Pass a Pool of the pg package")
    .refine((pool) => pool.options?.max !== 1, "Set its max to 2 or more, since locks keep one connection"),
  options: z.strictObject({
    table: z
      .string()
      .regex(/^([a-z_]\w{0,62}\.)?[a-z_]\w{0,62}$/i, 'Expected a name such as "logs" or "agents.logs"')
      .default("mino_logs"),
  }),
});

/** A service may make a store for each request, and all of them must share the pool's one connection for locks. */
const locksOf = memoize((pool: Pool) => {
  // A pool reports the end of an idle connection as an `error` event, which ends the process if nobody listens.
  pool.on("error", ignore);
  return new Locks(pool);
}, new WeakMap());

/** Keeps sessions in PostgreSQL. `pool` is a `pg` Pool. Creates its table, by default `mino_logs`, on first use. */
export function postgresStore(pool: Pool, options: { table?: string | undefined } = {}): SessionStore {
  const checked = checkOptions(argumentsSchema, { pool, options }, "postgresStore");
  const table = checked.options.table.toLowerCase().replace(/\w+/g, '"$&"');
  const locks = locksOf(pool);
  let created: Promise<void> | undefined;

  async function query(text: string, values: unknown[]) {
    created ??= createTable(pool, table).catch((error) => {
      created = undefined;
      throw error;
    });
    await created;
    using connection = await liveConnection(pool);
    return await connection.query(text, values);
  }

  return {
    async append(id, after, lines) {
      // One statement is one transaction. Of two that see the same last line, the primary key refuses one.
      const insert = `
        WITH at_end AS (SELECT FROM ${table} WHERE id = $1 HAVING coalesce(max(seq), 0) = $2),
        added AS (
          INSERT INTO ${table} (id, seq, line)
          SELECT $1, $2 + place, line FROM at_end, unnest($3::text[]) WITH ORDINALITY AS given (line, place)
        )
        SELECT 1 FROM at_end`;
      try {
        return (await query(insert, [id, after, lines])).length > 0;
      } catch (error) {
        if (hasCode(error, UNIQUE_VIOLATION)) return false;
        throw error;
      }
    },
    async read(id, limit) {
      const select = `SELECT line FROM ${table} WHERE id = $1 ORDER BY seq LIMIT $2`;
      const rows = await query(select, [id, Number.isFinite(limit) ? limit : null]);
      return rows.map(({ line }) => String(line));
    },
    async list(prefix) {
      // The time comes as a number, since an application may have changed how `pg` parses dates.
      const select = `
        SELECT id, (
          SELECT extract(epoch FROM written_at) FROM ${table} WHERE id = log.id ORDER BY seq DESC LIMIT 1
        ) AS seconds
        FROM ${table} AS log WHERE seq = 1 AND id LIKE $1`;
      const rows = await query(select, [`${prefix.replace(/[\\%_]/g, "\\$&")}%`]);
      return rows.map(({ id, seconds }) => ({ id: String(id), updatedAt: new Date(Number(seconds) * 1000) }));
    },
    async remove(id) {
      await query(`DELETE FROM ${table} WHERE id = $1`, [id]);
    },
    lock: (id) => locks.take(id),
  };
}

async function createTable(pool: Pool, table: string): Promise<void> {
  using connection = await liveConnection(pool);
  // A role that may not create tables is refused even IF NOT EXISTS.
  const rows = await connection.query("SELECT 1 WHERE to_regclass($1) IS NOT NULL", [table]);
  if (rows.length > 0) return;
  // The lock orders processes that start together. A line is text, since jsonb refuses the escape of a NUL.
  await connection.query(`
    SELECT pg_advisory_xact_lock(hashtextextended('mino tables', 0));
    CREATE TABLE IF NOT EXISTS ${table} (
      id text COLLATE "C",
      seq integer,
      line text NOT NULL,
      written_at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (id, seq)
    )`);
}
