import { InvalidArgumentError } from "commander";
import { collectNames } from "./flags.js";

/** What `--allow` approves: tools by name or glob, and the patterns of `bash(…)`. */
export interface Allowed {
  tools: string[];
  commands: string[];
}

/** The pattern may hold commas and, in quotes, brackets. */
const COMMAND = /(?<=^|,)\s*bash\((.*?)\)\s*(,|$)/gis;

export function collectAllowed(
  value: string,
  { tools, commands }: Allowed = { tools: [], commands: [] },
): Allowed {
  const patterns = [...value.matchAll(COMMAND)].map(([, pattern = ""]) => pattern);
  const names = patterns.length > 0 ? value.replace(COMMAND, "").replace(/,$/, "") : value;
  if (/(^|,)\s*bash\s*\(/i.test(names))
    throw new InvalidArgumentError("Give a command in quotes, as in --allow 'bash(npm test)'.");
  return {
    tools: patterns.length > 0 && names === "" ? tools : collectNames(names, tools),
    commands: [...commands, ...patterns],
  };
}
