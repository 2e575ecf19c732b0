import * as z from "zod";
import { matcher, permissionMatcher } from "../../util/globs.js";
import { checkOptions } from "../check.js";
import { neverWaits } from "./gate.js";
import type { Policy } from "./request.js";

export const globs = z.array(z.string().min(1));

/** Approves tools whose name matches a glob, except a command that would run unconfined or write to git. */
export function allowTools(...names: string[]): Policy {
  const matches = matcher(checkOptions(globs, names, "allowTools"));
  return neverWaits(
    ({ tool, sandboxed, writesGit }) =>
      (matches(tool) && (tool !== "bash" || sandboxed) && !writesGit) || undefined,
  );
}

/** Approves `write_file` and `edit_file` on paths that match a glob. */
export function allowEdits(...paths: string[]): Policy {
  // An exception that no path can match would look right, and protect nothing.
  const glob = z
    .string()
    .regex(/[^!\s]/, "It is empty")
    .refine(
      (text) => !/^[!\s]*(\/|~\/|\.\.(\/|$))|\\\w/.test(text),
      'Expected a glob from the root of the project, with forward slashes, such as "src/**" or "!src/generated"',
    );
  const matches = permissionMatcher(checkOptions(z.array(glob), paths, "allowEdits"));
  return neverWaits(({ tool, path }) => {
    const edits = tool === "write_file" || tool === "edit_file";
    return (edits && path !== undefined && matches(path)) || undefined;
  });
}
