import { readdir, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hasCode } from "../../util/errors.js";
import { statsOf } from "../../util/paths.js";
import { LogFile, readLines } from "./file.js";
import { tryLock } from "./lock.js";
import type { LogStore } from "./store.js";

const EXTENSION = ".jsonl";

/** Keeps each log in `<home>/sessions/<id>.jsonl`. A slash in an id makes a folder. */
export function fileStore(home: string): LogStore {
  const folder = join(home, "sessions");
  const locate = (id: string) => join(folder, id + EXTENSION);
  return {
    locate,
    openWriter: (id, notice) => new LogFile(locate(id), notice),
    read: (id, limit) => readLines(locate(id), limit).catch(noneIfMissing),
    list: (prefix) => logsIn(folder, prefix.slice(0, prefix.lastIndexOf("/") + 1), prefix),
    lock: (id) => tryLock(folder, `${id}.lock`),
    async append(id, after, lines) {
      if (after > 0 && !statsOf(locate(id))) return false;
      const file = new LogFile(locate(id));
      const appended = file.append(after, lines);
      await appended.then(() => file.sync()).finally(() => file.close());
      return appended;
    },
    async remove(id) {
      await rm(locate(id), { force: true });
      // The folder goes with its last log: until then, rmdir refuses.
      if (id.includes("/")) return rmdir(dirname(locate(id))).catch(() => {});
      const names = await readdir(folder).catch(noneIfMissing);
      for (const name of names) if (name.startsWith(`${id}${EXTENSION}.torn-`)) await rm(join(folder, name));
    },
  };
}

async function logsIn(root: string, subfolder: string, prefix: string): ReturnType<LogStore["list"]> {
  const logs = [];
  for (const name of await readdir(join(root, subfolder)).catch(noneIfMissing)) {
    const path = subfolder + name;
    const stats = path.startsWith(prefix) && statsOf(join(root, path));
    if (!stats) continue;
    if (path.endsWith(EXTENSION)) logs.push({ id: path.slice(0, -EXTENSION.length), updatedAt: stats.mtime });
    // A folder that cannot be read must not hide the logs beside it.
    else if (stats.isDirectory()) logs.push(await logsIn(root, `${path}/`, prefix).catch(() => []));
  }
  return logs.flat();
}

function noneIfMissing(error: unknown): never[] {
  if (hasCode(error, "ENOENT")) return [];
  throw error;
}
