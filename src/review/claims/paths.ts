// A scanner may have run in a subfolder, in a container or on Windows, so the start of its paths may differ. A claim
// that is matched to the wrong file would be refuted, so in doubt it is matched to none.
import { posix } from "node:path";
import { isWithin, realPathOf } from "../../util/paths.js";
import { withinProject } from "../diff/place.js";
import type { OpenChange } from "../open.js";
import type { Claim } from "./shape.js";

const ABSOLUTE = /^([a-z]:)?\//i;

/** Other people's code lies here, and may have the same names as the project's. */
const LIBRARIES =
  /\/(node_modules|(site|dist)-packages|vendor|gems|pkg\/mod|\.cargo|\.m2)\/|^\/(etc|(usr\/(local\/)?)?(lib\w*|include|share))\//;

/** `meant` has the project's file for each claim's path, where there is one. */
export function filesMeant(open: OpenChange, claims: Claim[], files: ReadonlySet<string>) {
  const { top } = open.repository;
  const meant = new Map<string, string | undefined>();
  const guesses: { given: string; root: string; file: string }[] = [];
  for (const { path: given } of claims) {
    const path = posix.normalize(withinProject(open, given).replaceAll("\\", "/"));
    const real = path.startsWith("/") ? realPathOf(path) : undefined;
    const exact = [given, path, real && withinProject(open, real)].find((each) => each && files.has(each));
    if (exact) meant.set(given, exact);
    else if (!ABSOLUTE.test(path)) {
      const [only, other] = [...files].filter((file) => file.endsWith(`/${path}`));
      meant.set(given, other ? undefined : only);
    } else if (!real) {
      const ends = path.split("/").map((_, index, names) => names.slice(index).join("/"));
      const file = ends.find((each) => files.has(each));
      if (file) guesses.push({ given, root: path.slice(0, -file.length), file });
    }
  }
  // A file's name alone is too common to show where the scanner had the project, unless that is as plain as /src.
  const roots = guesses
    .filter(
      ({ root, file }) =>
        file.includes("/") || root.split("/").length <= 3 || posix.basename(root) === posix.basename(top),
    )
    .map(({ root }) => root)
    .filter((root) => !LIBRARIES.test(root));
  // If the project was /app, then /app/build is a part of it that git does not have.
  const outermost = new Set(
    roots.filter((root) => !roots.some((other) => other !== root && isWithin(other, root))),
  );
  for (const { given, root, file } of guesses) if (outermost.has(root)) meant.set(given, file);
  const notes = [...outermost].map(
    (root) => `The claims' folder ${JSON.stringify(root)} was taken for this project.`,
  );
  return { meant, notes };
}
