import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Text or bytes by relative path; null removes the file. */
type Files = Record<string, string | Uint8Array | null>;

export function writeFiles(cwd: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(cwd, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else writeFileSync(path, content);
  }
}

/** A fresh folder, removed after the test file. */
export function project(files: Files = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "project-"));
  writeFiles(cwd, files);
  return cwd;
}

export function git(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  const options = { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 } as const;
  return execFileSync("git", [...identity, ...args], options).trimEnd();
}

/** Commits these changes and returns the commit's id. */
export function commit(cwd: string, files: Files, message = "Change") {
  writeFiles(cwd, files);
  git(cwd, "add", "--all");
  git(cwd, "commit", "--quiet", "--allow-empty", "--message", message);
  return git(cwd, "rev-parse", "HEAD");
}

/** A project with one commit on `main`. */
export function repository(files: Files = {}) {
  const cwd = project();
  git(cwd, "init", "--quiet", "--initial-branch=main");
  commit(cwd, files, "Start");
  return cwd;
}
