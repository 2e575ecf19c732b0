// Tells whether a push gives the verifier any reason to judge a finding again.
import { isSource } from "../diff/file-kinds.js";
import { stemOf } from "../diff/groups.js";
import { mentionsFile } from "../diff/place.js";
import type { StepContext } from "../steps/context.js";
import type { EarlierFinding } from "./follow.js";

/** A larger push is taken to touch every finding. */
const MAX_FILES = 50;

/** A finding that asks for a test or a document is mended in a file that it need not name. */
const ASKS_FOR_FILE = /\b((un)?test|(un)?document|docs\b|changelog|readme)/i;

/** A finding's code is the files that it names, its tests, and the source files that name its own or that its own names. */
export async function touchesFinding(
  { change, news }: StepContext,
  { finding, origin, since }: EarlierFinding,
) {
  if (!news) return false;
  const { path, title, body, evidence = "", alsoAt = [] } = finding;
  if (news.length > MAX_FILES || ASKS_FOR_FILE.test(title)) return true;
  const isNamed = (other: string) =>
    [finding, origin, ...alsoAt].some((place) => place.path === other) ||
    mentionsFile(`${body}\n${evidence}`, other);
  const reverted = [...(since?.files.keys() ?? [])].filter(
    (other) => since?.touched.has(other) && !change.files.has(other),
  );
  const pushed = [...news, ...reverted];
  if (pushed.some(isNamed)) return true;
  const names = async (file: string, other: string) =>
    (await change.linesOf(file)).some((text) =>
      text.match(/[\w-]+/g)?.some((word) => word === stemOf(other)),
    );
  for (const other of pushed.filter(isSource))
    if (stemOf(other) === stemOf(path) || (await names(other, path)) || (await names(path, other)))
      return true;
  return false;
}
