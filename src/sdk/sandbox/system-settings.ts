import { existsSync, readdirSync } from "node:fs";
import { attempt } from "../../util/paths.js";
import { column } from "./toolchains/table.js";

/** Matches the system folders, which every sandboxed command sees. */
export const SYSTEM_FOLDERS = /^\/(usr|s?bin|lib(32|64|x32)?|etc\/alternatives)(\/|$)/;

let found: string[] | undefined;

/** What programs need of `/etc`, as far as this machine has it. It is looked up once per process. */
export function systemSettings(): string[] {
  found ??= column("etc")
    .flatMap((name) => (name.endsWith("*") ? namesStartingWith(name.slice(0, -1)) : name))
    .map((name) => `/etc/${name}`)
    .filter(existsSync);
  return found;
}

function namesStartingWith(start: string): string[] {
  return (attempt(() => readdirSync("/etc")) ?? []).filter((name) => name.startsWith(start));
}
