// These schemas parse the values in a case file from the text that was typed.
import { dirname, parse, posix, resolve, win32 } from "node:path";
import * as z from "zod";
import { normalizeKey } from "../../util/known-keys.js";
import { parentsOf } from "../../util/paths.js";

export const text = z.string().regex(/\S/, "Empty. Write some text");

export const word = z.string().trim().toLowerCase();

export function whole(least: number) {
  const error = `Expected a whole number of at least ${least}`;
  return z
    .string(error)
    .trim()
    .refine((digits) => /^\d{1,9}$/.test(digits) && Number(digits) >= least, error)
    .transform(Number);
}

/** Accepts a list, or its only item. */
export function oneOrMore<T>(item: z.ZodType<T>) {
  return z.preprocess((given) => [given].flat(), z.array(item).min(1, "Empty. Add an item"));
}

export const toolName = word.regex(/^[\w-]+$/, "Expected one tool's name, such as read_file");

/** Every case's agent has these tools, and no others. */
const TOOLS = [
  "read_file",
  "list_files",
  "search_files",
  "write_file",
  "edit_file",
  "bash",
  "skill_view",
  "memory_view",
  "memory_save",
  "spawn_agent",
];

/** Refuses a misspelt tool name, which would go unnoticed because no call matches it. */
export function realTool(...alternatives: string[]) {
  const names = [...alternatives, ...TOOLS];
  return toolName.pipe(z.enum(names, `There is no such tool. Use one of ${names.join(", ")}`));
}

/** Accepts a list, or one line with commas. */
export function commaList<T>(item: z.ZodType<T>) {
  return z.preprocess((given) => (typeof given === "string" ? given.split(",") : given), z.array(item));
}

export const filePath = z
  .string()
  .max(1024, "Over 1,024 characters. Use a shorter path")
  .transform((path) => posix.normalize(path.replaceAll("\\", "/")))
  .refine(
    (path) => !win32.isAbsolute(path) && !/^(\.\.|~)(\/|$)/.test(path),
    "This path leaves the workspace. Give one relative to it",
  )
  .refine((path) => !/^\.$|\/$|\0/.test(path), "Expected the path of a file");

/** Accepts a path from the folder of `file`, and makes it absolute. */
export const pathFrom = (file: string) =>
  text.transform((path) => resolve(dirname(file), path.replaceAll("\\", "/")));

/** Accepts the contents of files, by their paths. */
export function tree<T>(content: z.ZodType<T>) {
  return z.record(z.string(), content).transform((given, context) => {
    const files = new Map<string, T>();
    const refuse = (path: string, message?: string) =>
      context.addIssue({ code: "custom", message, path: [path] });
    for (const [typed, value] of Object.entries(given)) {
      const { data: path, error } = filePath.safeParse(typed);
      if (error) refuse(typed, error.issues[0]?.message);
      else if (files.has(path)) refuse(typed, "This file is listed twice. Keep one");
      else files.set(path, value);
    }
    for (const path of files.keys()) {
      const file = parentsOf(path).find((folder) => typeof files.get(folder) === "string");
      if (file) refuse(path, `${file} is a file, so it cannot be a folder too. Rename one`);
    }
    return files;
  });
}

/** Every kind of case has these keys. */
export function commonKeys(file: string) {
  const { name } = parse(file);
  const error = `This differs from the file's name, "${name}". Change one, or leave the key out`;
  return {
    name: text.refine((given) => normalizeKey(given) === normalizeKey(name), error).optional(),
    description: z.string().optional(),
    runs: whole(1).optional(),
  };
}
