import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { useTool } from "../support/session.js";

const inProject =
  (tool) =>
  (cwd, input, options = {}) =>
    useTool(tool, input, { cwd, persist: false, ...options });

export const read = inProject("read_file");
export const list = inProject("list_files");
export const search = inProject("search_files");
export const write = inProject("write_file");
export const edit = inProject("edit_file");

export const textOf = (cwd, name) => readFileSync(join(cwd, name), "utf8");
export const link = (cwd, name, target) => symlinkSync(target, join(cwd, name));
export const fifo = (cwd, name) => execFileSync("mkfifo", [join(cwd, name)]);

export function swapForLink(cwd, name, target) {
  renameSync(join(cwd, name), join(cwd, `${name}.old`));
  link(cwd, name, target);
}

/** Options that run `action` after a call has been inspected and before it runs. */
export const meanwhile = (action) => ({ guard: () => void action() });

export const ended = (status, words) => ({ status, output: expect.stringContaining(words) });
