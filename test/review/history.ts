// This project's own commits as test input, however many of them a clone has.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { needs } from "../support/needs.js";
import { git, project } from "../support/project.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

export const hasHistory = needs("this project's git history", existsSync(join(root, ".git")));

/** A copy of the project, and its commits, newest first, each with the commit before it. */
export function ownHistory() {
  const cwd = project();
  git(cwd, "-c", "safe.directory=*", "clone", "--quiet", "--no-checkout", `file://${root}`, ".");
  const changes = git(cwd, "rev-list", "--parents", "HEAD")
    .split("\n")
    .map((row) => {
      const [head, base] = row.split(" ");
      if (base) return { base, head };
      // The first commit, or the edge of a shallow clone, is taken as a change to nothing.
      const empty = git(cwd, "commit-tree", "-m", "Nothing", git(cwd, "mktree"));
      return { base: empty, head: git(cwd, "commit-tree", "-m", "All", "-p", empty, `${head}^{tree}`) };
    });
  return { cwd, changes };
}
