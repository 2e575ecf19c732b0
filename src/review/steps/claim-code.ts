// Chooses the code that a verifier is shown, so that it need not spend a request on opening it.

import { once } from "../../util/once.js";
import { ellipsize } from "../../util/text.js";
import { isSource, isTest } from "../diff/file-kinds.js";
import { stemOf } from "../diff/groups.js";
import { type Part, piecesOf } from "../diff/parts.js";
import { mentionsFile } from "../diff/place.js";
import { type ChangedFile, type DiffLine, hunkAt, runsOf, viewOf } from "../diff/read.js";
import { visible } from "../diff/text.js";
import type { OpenChange } from "../open.js";
import { pathsInHead } from "../proof/edited-files.js";
import type { Finding } from "../types.js";

const MAX_NAMED_FILES = 3;
/** A new file is one hunk, however long, so only this many lines on each side of a place are shown. */
const HUNK_REACH = 60;
/** The number and the sign before a line, and its end. */
const MARGIN_BYTES = 9;
const EXCERPT_REACH = 15;
const MAX_SAMPLE_TESTS = 2;

/** A finding, with what its reviewer says of it. */
export interface ArguedClaim {
  finding: Finding;
  checked?: string;
  /** The defect was there before the change. */
  isOld?: boolean;
}

/**
 * The hunks that the claims are on, and the other hunks and files that they name. Each claim gets about `bytes`.
 * A file is shown once, with its lines in order.
 */
export function diffAbout(claims: readonly ArguedClaim[], files: ChangedFile[], bytes: number): Part {
  const named = new Set<ChangedFile>();
  const shown = new Set<DiffLine>();
  const show = (file: ChangedFile, numbers: number[], room: number) => {
    named.add(file);
    const around = numbers.flatMap((line) => nearestFirst(hunkAt(viewOf(file), line) ?? [], line));
    for (const row of new Set(around.length > 0 ? around : viewOf(file).flat())) {
      room -= Buffer.byteLength(row.text) + MARGIN_BYTES;
      if (room < 0) return;
      shown.add(row);
    }
  };
  for (const { finding, checked = "" } of claims) {
    const { path, line, body, alsoAt = [] } = finding;
    const reasoning = [...alsoAt.map((place) => `${place.path}:${place.line}`), body, checked].join("\n");
    const numbers = (reasoning.match(/(?<=:|\blines? )\d+/gi) ?? []).slice(0, 20).map(Number);
    const own = files.find((file) => file.path === path);
    if (own) show(own, [line ?? 0, ...numbers], bytes);
    const others = files.filter((file) => file !== own && mentionsFile(reasoning, file.path));
    for (const file of others.slice(0, MAX_NAMED_FILES)) show(file, numbers, bytes / 6);
  }
  return [...named].flatMap((file) => {
    const view = viewOf(file).flatMap((hunk) => runsOf(hunk, (row) => shown.has(row)));
    return piecesOf({ ...file, view }, Infinity);
  });
}

function nearestFirst(rows: readonly DiffLine[], line: number): DiffLine[] {
  const distance = ({ number }: DiffLine) => Math.abs(number - line);
  return rows.filter((row) => distance(row) <= HUNK_REACH).sort((a, b) => distance(a) - distance(b));
}

/** Returns a reader of what the diff lacks: places outside it, and for a script each file's imports and a test to copy. */
export function excerptReader({ change, checkout, whyNoCommands }: OpenChange) {
  const tests = once(async () => {
    const paths = await pathsInHead(checkout);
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
        viewOf(file)
          .flat()
          .flatMap(({ sign, number }) => (sign === "-" ? [] : `${number} ${file.path}`)),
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
