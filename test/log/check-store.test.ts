import { checkStore } from "mino-sdk/testing";
import { expect, test } from "vitest";
import { fileStore } from "../../src/sdk/log/file-store.js";

/** A sound store in memory, with the methods that `change` replaces. */
function storeWith(change = (_sound, _logs) => ({})) {
  const logs = new Map();
  const sound = {
    async append(id, after, lines) {
      const before = logs.get(id) ?? [];
      if (before.length === after) logs.set(id, [...before, ...lines]);
      return before.length === after;
    },
    read: async (id, limit) => logs.get(id)?.slice(0, limit) ?? [],
    list: async (prefix) =>
      [...logs.keys()].filter((id) => id.startsWith(prefix)).map((id) => ({ id, updatedAt: new Date() })),
    remove: async (id) => void logs.delete(id),
  };
  return { store: { ...sound, ...change(sound, logs) }, logs };
}

const anyLock = { async [Symbol.asyncDispose]() {} };

test("the file store keeps the contract, and the check removes only its own logs", async () => {
  const store = fileStore(process.env.MINO_HOME);
  await store.append("mine", 0, ["{}"]);

  await checkStore(store);

  expect(await store.list("")).toMatchObject([{ id: "mine" }]);
});

test("a store needs no lock", async () => {
  await expect(checkStore(storeWith().store)).resolves.toBeUndefined();
});

test.each([
  ["does not exist reads as empty", (_, logs) => ({ read: async (id) => logs.get(id) })],
  ["in the order", (sound) => ({ read: async (id) => (await sound.read(id)).sort() })],
  [
    "exactly as it was given",
    (sound) => ({
      read: async (id) => (await sound.read(id)).map((line) => JSON.stringify(JSON.parse(line))),
    }),
  ],
  ["first `limit` lines", (sound) => ({ read: (id) => sound.read(id) })],
  [
    "exactly `after` lines",
    (sound, logs) => ({ append: (id, _, lines) => sound.append(id, logs.get(id)?.length ?? 0, lines) }),
  ],
  [
    "appends that race",
    (sound, logs) => ({
      async append(id, after, lines) {
        const before = await sound.read(id);
        return before.length === after && Boolean(logs.set(id, [...before, ...lines]));
      },
    }),
  ],
  ["starts with the prefix", (sound) => ({ list: (prefix) => sound.list(prefix.replace("_", ".")) })],
  [
    "`updatedAt` is the Date",
    (sound) => ({ list: async (prefix) => JSON.parse(JSON.stringify(await sound.list(prefix))) }),
  ],
  [
    "removes that log alone",
    (sound) => ({ remove: async (id) => (await sound.list(id)).map((log) => sound.remove(log.id)) }),
  ],
  ["one holder", () => ({ lock: async () => anyLock })],
  [
    "until it is disposed",
    (_, __, held = new Set()) => ({
      lock: async (id) => (held.has(id) ? undefined : held.add(id) && anyLock),
    }),
  ],
])("a broken store is rejected by the rule: %s", async (rule, change) => {
  const { store, logs } = storeWith(change);

  const error = await checkStore(store).catch((error) => error);

  expect(error.code).toBe("storage_failed");
  expect(/^The store breaks the rule "(.+?)": /.exec(error.message)[1]).toContain(rule);
  expect(logs.size).toBe(0);
});
