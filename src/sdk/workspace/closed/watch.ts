import { setMaxListeners } from "node:events";
import { watch } from "node:fs";
import { attempt } from "../../../util/paths.js";
import type { Plan } from "../plan.js";
import { isProtectedName, isSecretUnlessTracked } from "../protected.js";
import { rememberedTree } from "./listing.js";

/** The user's editor and the job itself draw on the same few thousand watches. */
const MAX_WATCHED = 500;

/** A look at a large project takes time, so the wait is never less than this many times the last look. */
const WAIT_FACTOR = 50;
const MIN_WAIT_MS = 1000;

/** Calls `look` at once when a protected name changes in the folders nearest the top, and now and then for all others. */
export function watchProtected({ cwd }: Plan, look: (signal: AbortSignal) => Promise<void>): Disposable {
  const stopped = new AbortController();
  const { signal } = stopped;
  setMaxListeners(0, signal);
  let timer: NodeJS.Timeout | undefined;
  function lookIn(ms: number): void {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      if (signal.aborted) return;
      timer = undefined;
      const start = performance.now();
      await look(signal).catch(() => {});
      if (!timer) lookIn(Math.max(MIN_WAIT_MS, WAIT_FACTOR * (performance.now() - start)));
    }, ms).unref();
  }
  const onChange = (event: string, name: string | null) => {
    if (event === "rename" && name && (isProtectedName(name) || isSecretUnlessTracked(name))) lookIn(0);
  };
  const folders = [rememberedTree(cwd)];
  for (const { path, subfolders } of folders) {
    attempt(() => watch(path, { signal, persistent: false }, onChange).on("error", () => {}));
    folders.push(...subfolders.slice(0, MAX_WATCHED - folders.length));
  }
  lookIn(MIN_WAIT_MS);
  return { [Symbol.dispose]: () => stopped.abort() };
}
