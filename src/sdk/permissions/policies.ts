import picomatch from "picomatch";
import { z } from "zod";
import { checkOptions } from "../check.js";
import { neverWaits } from "./gate.js";
import type { Answer, CallRequest } from "./request.js";

type YesOrNo = Exclude<Answer, { input: unknown } | { defer: true }>;

/** Mino's own policies neither edit nor defer. */
export type StockPolicy = (request: CallRequest) => YesOrNo | Promise<YesOrNo>;

export const globs = z.array(z.string().min(1));

/** A name matches whether its accents are composed or not. */
export function matcher(given: readonly string[]): (name: string) => boolean {
  const patterns = given.map((pattern) => pattern.normalize());
  if (patterns.every((pattern) => /^\w+$/.test(pattern))) return (name) => patterns.includes(name);
  // In a list, picomatch reads "!a" as "anything but a", which would widen the rest. Here it excludes.
  const ignore = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  const matches = picomatch(
    patterns.filter((pattern) => !pattern.startsWith("!")),
    { dot: true, ignore },
  );
  return (name) => matches(name.normalize());
}

/** Approves tools whose name matches a glob, except a command that would run unconfined. */
export function allowTools(...names: string[]): StockPolicy {
  const matches = matcher(checkOptions(globs, names, "allowTools"));
  return neverWaits<StockPolicy>(
    ({ tool, sandboxed }) => (matches(tool) && (tool !== "bash" || sandboxed)) || undefined,
  );
}

/** Approves `write_file` and `edit_file` on paths that match a glob. */
export function allowEdits(...paths: string[]): StockPolicy {
  const patterns = checkOptions(globs, paths, "allowEdits");
  const matches = matcher(patterns.map((path) => (path.endsWith("/") ? `${path}**` : path)));
  return neverWaits<StockPolicy>(({ tool, path }) => {
    const edits = tool === "write_file" || tool === "edit_file";
    return (edits && path !== undefined && matches(path)) || undefined;
  });
}
