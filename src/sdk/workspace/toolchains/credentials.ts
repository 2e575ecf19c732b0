import { existsSync } from "node:fs";
import { readRegular } from "../open.js";
import type { Mount } from "../plan.js";
import { expandAll } from "./expand.js";
import { managedEnvironments } from "./python.js";
import { column } from "./table.js";

const ABSOLUTE = column("credentials").filter((path) => /^[$~]/.test(path));
const RELATIVE = column("credentials").filter((path) => !ABSOLUTE.includes(path));

/** The credentials that exist: at their usual places, where variables have moved them, and in `folders`. */
export function findCredentials(folders: string[], home: string): string[] {
  const named = new Set([...expandAll(ABSOLUTE, home), ...expandAll(ABSOLUTE, home, {})]);
  const inFolder = (folder: string) => RELATIVE.map((path) => `${folder}/${path}`);
  return [...named, ...[...folders, ...managedEnvironments(home)].flatMap(inFolder)].filter(existsSync);
}

/** Maven fails if it cannot read its installation's settings, so it gets a copy with no server and no proxy. */
export function cleanMavenSettings(folder: string): Mount[] {
  const target = `${folder}/conf/settings.xml`;
  const text = readRegular(target)?.toString("latin1") ?? "";
  const clean = text.replace(/<!--.*?-->|<(servers|proxies)>.*?<\/\1>/gs, "");
  return clean === text ? [] : [{ kind: "copy", content: Buffer.from(clean, "latin1"), target }];
}
