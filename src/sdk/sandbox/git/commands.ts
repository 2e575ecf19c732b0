// Finds the git commands of a script that write to a repository. One that is missed finds `.git` read-only.
import { basename, resolve } from "node:path";
import { type Command, parse } from "unbash";

const ALWAYS_WRITE =
  /^(add|checkout|cherry-pick|commit|merge|mv|rebase|reset|restore|revert|rm|stage|switch)$/;

/** With one of these, the names after `git branch` or `git tag` are patterns or commits. */
const LISTS = /^(-[arv]*l|-n\d*|-v|--(list|verify|points-at|(no-)?(contains|merged)|sort|format)(=.*)?)$/;

/** These write no working file. A new branch counts only if it starts where HEAD is. */
const KEEPS_FILES = /^((add|stage|commit|branch|tag)( |$)|(switch|checkout)( -q)? -q?[bc] \S+$)/;

/** Each such command of the script, with the folder in which it runs as far as the text tells. */
export function gitWritesIn(script: string, start: string): { folder: string; keepsFiles: boolean }[] {
  let cwd = start;
  return commandsIn(parse(script)).flatMap(({ name, args }) => {
    const words = [name, ...args].flatMap((word) => (word?.type === "Word" ? word.value : []));
    if (words[0] === "cd") cwd = resolve(cwd, words.at(-1) ?? "");
    const isWrapped = /^(command|env|timeout|xargs)$/.test(words[0] ?? "");
    const gitAt = words.findIndex((word) => basename(word) === "git");
    if (gitAt < 0 || (gitAt > 0 && !isWrapped)) return [];
    const rest = words.slice(gitAt + 1);
    let folder = cwd;
    while (rest[0]?.startsWith("-")) {
      const [option, value = ""] = rest.splice(0, /^-[cC]$/.test(rest[0]) ? 2 : 1);
      if (option === "-C") folder = resolve(folder, value);
    }
    return writes(rest) ? { folder, keepsFiles: KEEPS_FILES.test(rest.join(" ")) } : [];
  });
}

function writes([subcommand = "", ...args]: string[]): boolean {
  if (subcommand === "stash") return args[0] !== "list" && args[0] !== "show";
  if (subcommand === "apply") return args.some((word) => /^(--cached|--index|--3way|-3)$/.test(word));
  if (subcommand === "branch" || subcommand === "tag")
    return (
      args.some((word) => /^[^-]|^--(un)?set-upstream/.test(word)) && !args.some((word) => LISTS.test(word))
    );
  return ALWAYS_WRITE.test(subcommand);
}

/** Looks into lists, loops, conditions and subshells. */
function commandsIn(node: unknown): Command[] {
  if (typeof node !== "object" || node === null) return [];
  return "type" in node && node.type === "Command"
    ? [node as Command]
    : Object.values(node).flatMap(commandsIn);
}
