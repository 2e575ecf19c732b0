import { inspect, isDeepStrictEqual } from "node:util";
import { abortable } from "../../util/abort.js";
import { awaitAll } from "../../util/await-all.js";
import { messageOf } from "../../util/errors.js";
import { MinoError } from "../core/errors.js";
import { newSessionId, subagentPrefix } from "../log/ids.js";
import type { SessionStore } from "../log/store.js";

const SECONDS_FOR_A_RULE = 30;
const MAX_CLOCK_SKEW_MS = 10 * 60_000;

/** `newId` makes an id whose log is removed afterwards: a session's, or one that starts with `prefix`. */
type Rule = (store: SessionStore, newId: (prefix?: string) => string) => Promise<void>;

const numbered = (count: number, writer = 0) =>
  Array.from({ length: count }, (_, index) => JSON.stringify({ writer, index }));

/** A JSON column would refuse the first two, and rewrite the third. */
const AWKWARD_LINES = [
  JSON.stringify({ text: "a\0b" }),
  JSON.stringify({ text: "\ud83d alone" }),
  '{"b": 1.0,  "a": 2}',
  JSON.stringify({ text: "é 語 😀 \u2028 \r\n \\ ' \" {,} NULL" }),
  JSON.stringify({ text: "long ".repeat(400_000) }),
];

const RULES: Record<string, Rule> = {
  async "A log that does not exist reads as empty"(store, newId) {
    expectEqual("read", await store.read(newId()), []);
  },
  async "Lines come back in the order in which they were appended"(store, newId) {
    const [id, lines] = [newId(), numbered(12)];
    expectEqual("the first append", await store.append(id, 0, lines.slice(0, 2)), true);
    expectEqual("the second append", await store.append(id, 2, lines.slice(2)), true);
    expectEqual("read", await store.read(id), lines);
  },
  async "A line comes back exactly as it was given"(store, newId) {
    const id = newId();
    await store.append(id, 0, AWKWARD_LINES);
    const lines = await store.read(id);
    for (const [index, line] of AWKWARD_LINES.entries()) expectEqual("read", lines[index], line);
  },
  async "`read` gives the first `limit` lines"(store, newId) {
    const id = newId();
    await store.append(id, 0, numbered(3));
    for (const limit of [1, 3, 5])
      expectEqual(`a limit of ${limit}`, await store.read(id, limit), numbered(3).slice(0, limit));
  },
  async "`append` writes nothing unless the log has exactly `after` lines"(store, newId) {
    const id = newId();
    expectEqual("appending after line 1 of none", await store.append(id, 1, numbered(1)), false);
    await store.append(id, 0, numbered(2));
    for (const after of [0, 1, 3])
      expectEqual(`appending after line ${after} of 2`, await store.append(id, after, numbered(3, 1)), false);
    expectEqual("read", await store.read(id), numbered(2));
  },
  async "Of appends that race, one writes all its lines and the others write none"(store, newId) {
    const id = newId();
    const expected: string[] = [];
    for (let round = 0; round < 3; round++) {
      const batches = Array.from({ length: 8 }, (_, writer) => numbered(writer + 2, writer));
      const results = await awaitAll(batches.map((lines) => store.append(id, expected.length, lines)));
      expectEqual("counting the winners", results.filter(Boolean).length, 1);
      expected.push(...(batches[results.indexOf(true)] ?? []));
      expectEqual("read", await store.read(id), expected);
    }
  },
  async "`list` gives each log whose id starts with the prefix, once"(store, newId) {
    const id = newId();
    const child = newId(subagentPrefix(id));
    for (const log of [id, child, newId()]) await store.append(log, 0, numbered(2));
    expectEqual("a session's id", await listed(store, id), [id, child]);
    expectEqual("its subagents' prefix", await listed(store, subagentPrefix(id)), [child]);
    expectEqual("the middle of an id", await listed(store, id.slice(1)), []);
    expectEqual("a prefix with a wildcard of SQL", await listed(store, `${id}_`), []);
    expectEqual("looking for it under the empty prefix", (await listed(store, "")).includes(id), true);
  },
  async "`updatedAt` is the Date of the last append"(store, newId) {
    const id = newId();
    await store.append(id, 0, numbered(1));
    const updatedAt = (await store.list(id))[0]?.updatedAt;
    if (updatedAt instanceof Date && Math.abs(updatedAt.getTime() - Date.now()) < MAX_CLOCK_SKEW_MS) return;
    throw new Error(`it is ${show(updatedAt)} for a log that was written just now`);
  },
  async "`remove` removes that log alone, and accepts one that does not exist"(store, newId) {
    const id = newId();
    const child = newId(subagentPrefix(id));
    for (const log of [id, child]) await store.append(log, 0, numbered(2));
    await store.remove(id);
    await store.remove(id);
    expectEqual("read", await store.read(id), []);
    expectEqual("list", await listed(store, id), [child]);
    expectEqual("starting the log again", await store.append(id, 0, numbered(1)), true);
  },
  async "A lock has one holder, until it is disposed"(store, newId) {
    if (!store.lock) return;
    const id = newId();
    for (const attempt of ["counting the holders", "counting the holders after a disposal"]) {
      const holders = (await awaitAll([store.lock(id), store.lock(id)])).filter(Boolean);
      for (const holder of holders) await holder?.[Symbol.asyncDispose]();
      expectEqual(attempt, holders.length, 1);
    }
  },
  async "A lock writes nothing, and stops neither its holder nor other sessions"(store, newId) {
    const [id, other] = [newId(), newId()];
    await using lock = await store.lock?.(id);
    await using otherLock = await store.lock?.(other);
    if (lock) expectEqual("locking another log", Boolean(otherLock), true);
    expectEqual("list", await listed(store, id), []);
    expectEqual("append", await store.append(id, 0, numbered(1)), true);
  },
};

/** Rejects, naming the rule, unless a store keeps the contract. Removes the logs that it made. */
export async function checkStore(store: SessionStore): Promise<void> {
  for (const [rule, check] of Object.entries(RULES)) {
    try {
      await abortable(runRule(store, check), AbortSignal.timeout(SECONDS_FOR_A_RULE * 1000));
    } catch (cause) {
      const message = `The store breaks the rule "${rule}": ${messageOf(cause)}`;
      throw new MinoError("storage_failed", message, { cause });
    }
  }
}

async function runRule(store: SessionStore, check: Rule): Promise<void> {
  const ids = new Set<string>();
  try {
    await check(store, (prefix = "") => {
      const id = prefix + newSessionId();
      ids.add(id);
      return id;
    });
  } finally {
    // `remove` has a rule of its own, and its failure here would hide this rule's.
    await Promise.allSettled([...ids].map(async (id) => store.remove(id)));
  }
}

const listed = async (store: SessionStore, prefix: string) =>
  (await store.list(prefix)).map(({ id }) => id).sort();

const show = (value: unknown) =>
  inspect(value, { maxStringLength: 60, maxArrayLength: 12, breakLength: Infinity, compact: true });

function expectEqual(action: string, actual: unknown, expected: unknown): void {
  if (!isDeepStrictEqual(actual, expected))
    throw new Error(`${action} gave ${show(actual)}, not ${show(expected)}`);
}
