// Tells whether a push gives the verifier any reason to judge a finding again.
import { isManifest, isSource } from "../diff/file-kinds.js";
import { stemOf } from "../diff/groups.js";
import { mentionsFile } from "../diff/place.js";
import type { StepContext } from "../steps/context.js";
import type { EarlierFinding } from "./follow.js";

/** A larger push is taken to touch every finding. */
const MAX_FILES = 50;

/** A finding that asks for a test or a document is mended in a file that it need not name. */
const ASKS_FOR_FILE = /\b((un)?test|(un)?document|docs\b|changelog|readme)/i;

/** The name by which other code imports a file. That of a package's entry is its folder's. */
const moduleName = (path: string) => stemOf(path.replace(/\/(index|__init__|mod)\.[^/]+$/, ""));

/** A finding's code is the files that it or its own file names, its tests, the sources that name its file, and the manifests. */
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
  if (pushed.some((other) => isNamed(other) || isManifest(other))) return true;
  const names = async (file: string, other: string) =>
    (await change.linesOf(file)).some((text) =>
      text.match(/[\w-]+/g)?.some((word) => word === moduleName(other)),
    );
  for (const other of pushed) {
    if (await names(path, other)) return true;
    if (isSource(other) && (moduleName(other) === moduleName(path) || (await names(other, path))))
      return true;
  }
  return false;
}
