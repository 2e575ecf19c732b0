// Of the configuration that a command writes, only each branch's upstream is kept.
import { join } from "node:path";
import { fieldsOf } from "../../../git/output.js";
import { isUpstream } from "../../workspace/git-settings.js";
import { readRegular } from "../../workspace/open.js";
import type { PrivateCopy } from "./private-copy.js";

/** `given` is the text that the command got. Returns the keys whose changes were dropped. */
export async function keepUpstreams(
  { repository, common, host }: PrivateCopy,
  given: string,
): Promise<string[]> {
  const written = readRegular(join(common, "config"))?.toString() ?? given;
  if (written === given) return [];
  const read = async (file: string, input?: string) => {
    const fields = fieldsOf(
      await host.git(["config", "--file", file, "--no-includes", "--list", "-z"], { input }),
    );
    return new Map(fields.map((field) => [field.replace(/\n.*/s, ""), field.replace(/^[^\n]*\n?/, "")]));
  };
  const file = join(repository.common, "config");
  const [before, after, users] = await Promise.all([read("-", given), read("-", written), read(file)]);
  const dropped: string[] = [];
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const value = after.get(key);
    if (value === before.get(key)) continue;
    // Git would take any other name for a folder, and run that repository's hooks.
    const isKnown =
      value === undefined || key.endsWith(".merge") || value === "." || users.has(`remote.${value}.url`);
    if (!isKnown || !isUpstream(key, value ?? before.get(key) ?? "")) dropped.push(key);
    else if (value !== undefined)
      await host.git(["config", "--file", file, "--replace-all", "--", key, value]);
    else if (users.has(key)) await host.git(["config", "--file", file, "--unset-all", "--", key]);
  }
  return dropped;
}
