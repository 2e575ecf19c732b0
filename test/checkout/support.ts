import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { git, project, writeFiles } from "../support/project.js";

/** Every file and folder, `.git` included, with a hash of each file. */
export function fingerprint(cwd) {
  return readdirSync(cwd, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [
      relative(cwd, path),
      entry.isFile() && createHash("sha1").update(readFileSync(path)).digest("hex"),
    ];
  });
}

/** A program that only notes that it ran. */
export function tripwire() {
  const folder = project();
  const [program, mark] = [join(folder, "post-index-change"), join(folder, "ran")];
  for (const name of ["post-index-change", "post-checkout", "reference-transaction", "git"]) {
    writeFiles(folder, { [name]: `#!/bin/sh\n: > '${mark}'\n` });
    chmodSync(join(folder, name), 0o755);
  }
  return { folder, program, ran: () => existsSync(mark) };
}

/** Has git run the tripwire wherever a repository's configuration can name a program. */
export function arm(cwd, { folder, program }) {
  const keys = ["core.fsmonitor", "diff.external", "diff.x.textconv", "diff.x.command"];
  for (const key of [...keys, "filter.x.clean", "filter.x.smudge", "filter.y=z.process"])
    git(cwd, "config", key, program);
  git(cwd, "config", "filter.x.required", "true");
  git(cwd, "config", "core.hooksPath", folder);
}
