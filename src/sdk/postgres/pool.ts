/** What Mino uses of a `pg` Pool. It is spelled out so that the declarations need no `@types/pg`. */
export interface Pool extends Queryable {
  connect(): Promise<Connection>;
  options?: { max?: number };
}

export interface Connection extends Queryable {
  on(event: "error", listener: () => void): unknown;
  release(destroy: boolean): void;
}

interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
}
