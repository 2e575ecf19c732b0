import type { Scope } from "../agent/agent.js";
import { reportSkipped } from "./catalogs.js";
import type { CheckedOptions } from "./options.js";

/** Makes the function that puts the memory index, as it is now, before each request of a scope. */
export function memoryPreface({ memory, home }: CheckedOptions): (scope: Scope) => Promise<void> {
  const reported = new Set<string>();
  return async (scope) => {
    if (!memory) return;
    const { readMemoryIndex } = await import("../catalog/memory.js");
    const { text, skipped } = await readMemoryIndex(home);
    const unreported = skipped.filter(({ path }) => !reported.has(path));
    reportSkipped(unreported, (message) => scope.emit({ type: "notice", message }));
    for (const { path } of skipped) reported.add(path);
    if (text) scope.preface = [{ role: "user", text }];
  };
}
