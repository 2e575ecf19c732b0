// Build tools compare dates, some in whole seconds. A build that looks as new as its sources would not be redone.
import { utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { modifiedAt } from "../../util/paths.js";
import { runSystemProgram } from "../workspace/scratch.js";
import type { Dependencies } from "./dependencies.js";

/**
 * Returns a file in `scratch` that is dated a whole second after all of the user's build output, since a file's
 * date is what every `find` and `touch` can take. No source is older than `since`, so if all the output is, the
 * sources need no new date and this returns undefined.
 */
export async function dateAfterBuilds(
  top: string,
  { kept }: Dependencies,
  scratch: string,
  since: number,
): Promise<string | undefined> {
  const outputs = [...kept].flatMap(([path, kind]) =>
    kind === "output" || kind === "cache" ? join(top, path) : [],
  );
  if (outputs.length === 0) return undefined;
  const stamp = join(scratch, "date");
  const date = (milliseconds: number) => utimes(stamp, new Date(milliseconds), new Date(milliseconds));
  await writeFile(stamp, "");
  await date(wholeSecond(since) - 1);
  // A folder that cannot be read makes `find` fail. Its files are then taken to be from this moment.
  const recent = await runSystemProgram("find", [...outputs, "-type", "f", "-newer", stamp, "-print0"]).catch(
    () => undefined,
  );
  if (recent === "") return undefined;
  const times = (recent?.split("\0").slice(0, -1) ?? [""]).map((path) => modifiedAt(path) || Date.now());
  const after = wholeSecond(times.reduce((a, b) => Math.max(a, b))) + 1000;
  await date(after);
  // Ninja and Meson refuse sources from the future.
  await sleep(Math.max(0, Math.min(after - Date.now(), 1000)));
  return stamp;
}

/** Gives the files of a revision the date of `stamp`. */
export async function redate(files: string, stamp: string): Promise<void> {
  const touch = ["-type", "f", "!", "-newer", stamp, "-exec", "touch", "-r", stamp, "{}", "+"];
  await runSystemProgram("find", [".", "-path", "./.git", "-prune", "-o", ...touch], files);
}

const wholeSecond = (milliseconds: number) => Math.floor(milliseconds / 1000) * 1000;
