import { Semaphore } from "../../util/semaphore.js";
import type { Connection, Pool } from "./pool.js";

const KEY = "hashtextextended('mino ' || $1, 0)";

/** By default, the server would take two hours to notice a machine that lost power, and free its locks. */
const SETTINGS = `
  SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
    ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3'),
    ('idle_session_timeout', '0')
  ) AS wanted (name, value) USING (name)`;

/**
 * A pool's advisory locks, which the server frees when their connection ends. They share one connection,
 * since one for each would leave none for queries once ten sessions were open.
 */
export class Locks {
  /** The server lets a connection take the same lock twice, so this process keeps its own count. */
  readonly #held = new Set<string>();
  readonly #queue = new Semaphore(1);
  #connection?: Connection;

  constructor(private readonly pool: Pool) {}

  take(id: string): Promise<AsyncDisposable | undefined> {
    return this.#inOrder(async () => {
      if (this.#held.has(id)) return undefined;
      const connection = this.#connection ?? (await this.#connect());
      const { rows } = await connection.query(`SELECT 1 WHERE pg_try_advisory_lock(${KEY})`, [id]);
      if (rows.length === 0) return undefined;
      this.#held.add(id);
      let freed: Promise<void> | undefined;
      return { [Symbol.asyncDispose]: () => (freed ??= this.#inOrder(() => this.#free(id, connection))) };
    });
  }

  async #free(id: string, connection: Connection): Promise<void> {
    this.#held.delete(id);
    // A connection that has broken holds no lock any more.
    await connection.query(`SELECT pg_advisory_unlock(${KEY})`, [id]).catch(() => {});
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue.use(new AbortController().signal, () =>
      work().finally(() => {
        if (this.#held.size === 0) this.#disconnect();
      }),
    );
  }

  async #connect(): Promise<Connection> {
    const connection = await this.pool.connect();
    this.#connection = connection;
    // Its locks are lost with it. `append` still refuses the second of two writers.
    connection.on("error", () => {
      if (this.#connection === connection) this.#disconnect();
    });
    await connection.query(SETTINGS);
    return connection;
  }

  /** The connection has settings of its own, so the pool must not lend it again. */
  #disconnect(): void {
    this.#connection?.release(true);
    this.#connection = undefined;
  }
}
