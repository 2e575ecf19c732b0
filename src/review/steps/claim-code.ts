// Chooses the code that a verifier is shown, so that it need not spend a request on opening it.
import { fieldsOf } from "../../git/output.js";
import { once } from "../../util/once.js";
import { ellipsize } from "../../util/text.js";
import { isSource, isTest } from "../diff/file-kinds.js";
import { stemOf } from "../diff/groups.js";
import { type Part, piecesOf } from "../diff/parts.js";
import { mentionsFile } from "../diff/place.js";
import { type ChangedFile, type DiffLine, hunkAt, viewOf } from "../diff/read.js";
import { visible } from "../diff/text.js";
import type { OpenChange } from "../open.js";
import type { Finding } from "../types.js";

const MAX_NAMED_FILES = 3;
/** A new file is one hunk, however long, so only this many lines on each side of a place are shown. */
const HUNK_REACH = 60;
const EXCERPT_REACH = 15;
const MAX_SAMPLE_TESTS = 2;

/** A finding, with what its reviewer says of it. */
export interface ArguedClaim {
  finding: Finding;
  checked?: string;
  /** The defect was there before the change. */
  isOld?: boolean;
}

/** The hunks that the claims are on, and the other hunks and files that they name. Each claim gets about `bytes`. */
export function diffAbout(claims: readonly ArguedClaim[], files: ChangedFile[], bytes: number): Part {
  const shown = new Set<DiffLine>();
  const pieceOf = (file: ChangedFile, numbers: number[], room: number): Part => {
    const around = numbers.flatMap((line) => {
      const hunk = hunkAt(viewOf(file), line);
      return hunk ? [hunk.filter(({ number }) => Math.abs(number - line) <= HUNK_REACH)] : [];
    });
    const view = (around.length > 0 ? around : viewOf(file))
      .map((hunk) => hunk.filter((line) => !shown.has(line) && (around.length === 0 || shown.add(line))))
      .filter((hunk) => hunk.length > 0);
    return view.length > 0 || viewOf(file).length === 0 ? piecesOf({ ...file, view }, room).slice(0, 1) : [];
  };
  const pieces = claims.flatMap(({ finding: { path, line, body, alsoAt = [] }, checked = "" }) => {
    const reasoning = [...alsoAt.map((place) => `${place.path}:${place.line}`), body, checked].join("\n");
    const numbers = (reasoning.match(/(?<=:|\blines? )\d+/gi) ?? []).slice(0, 20).map(Number);
    const own = files.find((file) => file.path === path);
    const others = files.filter((file) => file !== own && mentionsFile(reasoning, file.path));
    return [
      ...(own ? pieceOf(own, [line ?? 0, ...numbers], bytes) : []),
      ...others.slice(0, MAX_NAMED_FILES).flatMap((file) => pieceOf(file, numbers, bytes / 6)),
    ];
  });
  return [...new Map(pieces.map((piece) => [piece.text, piece])).values()];
}

/** Returns a reader of what the diff lacks: places outside it, and for a script each file's imports and a test to copy. */
export function excerptReader({ change, checkout, whyNoCommands }: OpenChange) {
  const tests = once(async () => {
    const paths = fieldsOf(await checkout.store.git(["ls-tree", "-r", "-z", "--name-only", checkout.commit]));
    return paths.filter((path) => isSource(path) && isTest(path));
  });
  /** Of the tests that are named after a file, the one that shares the most folders with it. */
  const testOf = async (path: string) => {
    const folders = path.split("/");
    const likeness = (test: string) => test.split("/").filter((name) => folders.includes(name)).length;
    const named = (await tests()).filter((test) => stemOf(test) === stemOf(path));
    return named.sort((a, b) => likeness(b) - likeness(a)).slice(0, 1);
  };

  return async (claims: readonly ArguedClaim[], diff: Part): Promise<string> => {
    const places = claims.flatMap(({ finding }) => [finding, ...(finding.alsoAt ?? [])]);
    const sources = whyNoCommands ? [] : claims.map(({ finding }) => finding.path).filter(isSource);
    const samples = new Set((await Promise.all(sources.map(testOf))).flat());
    const starts = [
      ...sources.map((path) => ({ path, line: 1 })),
      ...[...samples].slice(0, MAX_SAMPLE_TESTS).map((path) => ({ path, line: EXCERPT_REACH })),
    ];
    const shown = new Set(
      diff.flatMap(({ file }) =>
        viewOf(file).flatMap((hunk) => hunk.map((row) => `${row.number} ${file.path}`)),
      ),
    );
    const rows: string[] = [];
    for (const { path, line } of [...places, ...starts]) {
      if (line === null || shown.has(`${line} ${path}`)) continue;
      const first = Math.max(1, line - EXCERPT_REACH);
      const lines = (await change.linesOf(path)).slice(first - 1, line + EXCERPT_REACH);
      if (lines.length > 0) rows.push(`${JSON.stringify(path)}:`);
      for (const [index, text] of lines.entries()) {
        shown.add(`${first + index} ${path}`);
        if (text.trim()) rows.push(`${first + index} ${visible(ellipsize(text.trimEnd(), 200))}`);
      }
    }
    return rows.join("\n");
  };
}
