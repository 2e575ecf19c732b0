import * as z from "zod";

/** Text that can be a path, or an argument of a program. */
export const shortText = z
  .string()
  .refine((text) => text.length <= 4096, "Too long: at most 4096 characters")
  .refine((text) => !text.includes("\0"), "Must not contain a NUL character");

export const filePath = shortText.describe("Relative to the project root.");

/** Half of a surrogate pair would be written as U+FFFD. */
export const fileText = z.string().refine((text) => !/\p{Surrogate}/u.test(text), "Must be valid Unicode");

export const scopeArguments = {
  path: shortText.optional().describe("A folder or file. Default: the whole project."),
  glob: shortText.optional().describe("Only files that match, such as *.ts or src/**/*.{js,css}."),
};
