import { existsSync } from "node:fs";
import { systemSettings } from "../system-settings.js";
import { expandAll } from "./expand.js";
import { column } from "./table.js";

const ABSOLUTE = column("credentials").filter((path) => /^[$~]/.test(path));
const RELATIVE = column("credentials").filter((path) => !ABSOLUTE.includes(path));

let inSystemSettings: string[] | undefined;

/** The credentials that exist: at their usual places, where variables have moved them, in `folders` and in /etc. */
export function findCredentials(folders: string[], home: string): string[] {
  inSystemSettings ??= foundIn(systemSettings());
  const named = new Set([...expandAll(ABSOLUTE, home), ...expandAll(ABSOLUTE, home, {})]);
  return [...[...named].filter(existsSync), ...foundIn(folders), ...inSystemSettings];
}

function foundIn(folders: string[]): string[] {
  return folders.flatMap((folder) => RELATIVE.map((path) => `${folder}/${path}`)).filter(existsSync);
}
