import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { namesIn, realPathOf } from "../../../util/paths.js";
import { readRegular } from "../open.js";
import { expandAll } from "./expand.js";
import { column } from "./table.js";

const MAX_SETTINGS_BYTES = 16 * 1024;

/** Returns the installations that a virtual environment points to. It may lie, so check each with `holdsPython`. */
export function pythonsOf(environment: string): string[] {
  const file = join(realPathOf(environment) ?? environment, "pyvenv.cfg");
  if (!existsSync(file)) return [];
  const named = /^\uFEFF?home *= *(\/.*?) *$/im.exec(
    readRegular(file, MAX_SETTINGS_BYTES)?.toString() ?? "",
  )?.[1];
  const linked = realPathOf(join(environment, "bin/python"));
  const folders = [named, linked && dirname(linked)];
  return folders.flatMap((bin) => (bin ? resolve(bin, "..") : []));
}

/** Whether a folder has Python's standard library. */
export function holdsPython(prefix: string): boolean {
  const lib = join(prefix, "lib");
  return namesIn(lib).some((name) => /^(python|pypy)\d/.test(name) && existsSync(join(lib, name, "os.py")));
}

/** The parts of an installation that its Python needs. The rest may be anything of the user's. */
export function partsOfPython(prefix: string): string[] {
  const ofConda = existsSync(join(prefix, "conda-meta")) ? ["ssl", "share"] : [];
  // A framework build on macOS starts the program in Resources, which loads the library `Python`.
  const ofFramework = existsSync(join(prefix, "Resources/Python.app"))
    ? ["Python", "Resources", "Frameworks", "etc/openssl"]
    : [];
  return ["bin", "lib", "include", ...ofConda, ...ofFramework];
}

/** The virtual environments that tools such as Poetry keep outside their projects. */
export function managedEnvironments(home: string): string[] {
  return expandAll(column("managedEnvironments"), home)
    .filter(existsSync)
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
}
