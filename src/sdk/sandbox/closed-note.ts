import { basename, relative } from "node:path";
import { isWithin } from "../../util/paths.js";

const MAX_NAMES = 5;

/** Explains a "Permission denied": names the closed paths whose last part stands in `text` as a whole name. */
export function closedNote(closed: readonly string[], root: string, text: string): string | undefined {
  const isMentioned = (path: string) => {
    const name = basename(path).replace(/\W/g, "\\$&");
    return new RegExp(`(?<![\\w.-])${name}(?!\\.?[\\w-])`).test(text);
  };
  const names = closed
    .filter(isMentioned)
    .map((path) => (isWithin(root, path) ? relative(root, path) : path));
  if (names.length === 0) return undefined;
  names.sort();
  const shown = names.slice(0, MAX_NAMES).map((name) => JSON.stringify(name));
  if (names.length > MAX_NAMES) shown.push(`and ${names.length - MAX_NAMES} more`);
  return `The sandbox keeps these protected paths closed: ${shown.join(", ")}. They may hold secrets.`;
}
