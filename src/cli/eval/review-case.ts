// This is the format of a case that gives the reviewer a change whose defects are known.
import * as z from "zod";
import { knownKeys } from "../../util/known-keys.js";
import { commonKeys, filePath, text, tree } from "./values.js";

const RANGE = "Expected a line or a range, such as 12 or 12-15";

const lines = z
  .string(RANGE)
  .regex(/^\d+( *[-–] *\d+)?$/, RANGE)
  .transform((range) => range.split(/[-–]/).map(Number))
  .transform(([first = 0, last = first]) => ({ first, last }))
  .refine(({ first, last }) => first >= 1 && first <= last, RANGE);

const place = { path: filePath, lines };

/** Says where a known defect is. A finding may point at its main place, or at any in `also`. */
export const defectKeys = { ...place, also: z.array(knownKeys(place)).default([]) };

const defect = knownKeys({ ...defectKeys, command: text });

/** `head` holds what differs from `base`, and null deletes a file. */
const change = { base: tree(z.string()), head: tree(z.string().nullable()), defects: z.array(defect) };
type Change = z.output<z.ZodObject<typeof change>>;

/** `file` is where the case is saved. */
export function reviewCase(file: string) {
  return knownKeys({ ...commonKeys(file), ...change }).transform((given, context) => {
    for (const [path, message] of faultsOf(given)) context.addIssue({ code: "custom", path, message });
    return given;
  });
}

function* faultsOf({ base, head, defects }: Change): Generator<[PropertyKey[], string]> {
  const files = new Map([...base, ...head]);
  for (const [path, content] of files) {
    const keys = [head.has(path) ? "head" : "base", path];
    // Git would run what such a file names, outside any sandbox.
    if (/(^|\/)\.git(\/|$)/i.test(path)) yield [keys, "A commit cannot hold .git. Remove this file"];
    if (content === null && !base.has(path)) yield [keys, "The base has no such file to delete"];
  }
  if ([...head].every(([path, content]) => content === base.get(path)))
    yield [["head"], "Nothing differs from the base. Change a file"];
  for (const [index, defect] of defects.entries()) {
    for (const { path, lines } of [defect, ...defect.also]) {
      const length = files.get(path)?.trimEnd().split("\n").length ?? 0;
      if (lines.last > length) yield [["defects", index], `The head has no line ${lines.last} in ${path}`];
    }
  }
}

export type ReviewCase = z.output<ReturnType<typeof reviewCase>>;
export type Defect = Omit<z.output<typeof defect>, "command">;
