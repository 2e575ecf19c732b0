// The format of a case that gives the reviewer a change whose defects are known.
import { z } from "zod";
import { fields } from "../files.js";
import { commonKeys, filePath, text, tree } from "./values.js";

const RANGE = "Expected a line or a range, such as 12 or 12-15";

const lines = z
  .string(RANGE)
  .regex(/^\d+( *[-–] *\d+)?$/, RANGE)
  .transform((range) => range.split(/[-–]/).map(Number))
  .transform(([first = 0, last = first]) => ({ first, last }))
  .refine(({ first, last }) => first >= 1 && first <= last, RANGE);

const place = { path: filePath, lines };

const defect = fields({ ...place, also: z.array(fields(place)).default([]), command: text });

/** `file` is where the case is saved. `head` holds what differs from `base`, and null deletes a file. */
export function reviewCase(file: string) {
  return fields({
    ...commonKeys(file),
    base: tree(z.string()),
    head: tree(z.string().nullable()),
    defects: z.array(defect),
  }).transform((given, context) => {
    const refuse = (path: PropertyKey[], message: string) =>
      context.addIssue({ code: "custom", path, message });
    for (const side of ["base", "head"] as const) {
      for (const path of given[side].keys()) {
        // Git would run what such a file names, outside any sandbox.
        if (/(^|\/)\.git(\/|$)/i.test(path))
          refuse([side, path], "A commit cannot hold .git. Remove this file");
      }
    }
    for (const [path, content] of given.head) {
      if (content === null && !given.base.has(path))
        refuse(["head", path], "The base has no such file to delete");
    }
    if ([...given.head].every(([path, content]) => content === (given.base.get(path) ?? null)))
      refuse(["head"], "Nothing differs from the base. Change a file");
    const files = new Map([...given.base, ...given.head]);
    for (const [index, { also, ...main }] of given.defects.entries()) {
      for (const { path, lines } of [main, ...also]) {
        const length = files.get(path)?.trimEnd().split("\n").length ?? 0;
        if (lines.last > length) refuse(["defects", index], `The head has no line ${lines.last} in ${path}`);
      }
    }
    return given;
  });
}

export type ReviewCase = z.output<ReturnType<typeof reviewCase>>;
export type Defect = z.output<typeof defect>;
