// Keeps what the person has chosen always to allow, by project, in permissions.json in the Mino home.
import { join, posix } from "node:path";
import { allowCommands, type CallRequest, minoHome } from "mino-sdk";
import * as z from "zod";
import { knownKeys } from "../../util/known-keys.js";
import { attempt, realPathOf } from "../../util/paths.js";
import { oneLine } from "../output/terminal.js";
import { readJson, saveJson } from "../settings/files.js";
import { covers, patternsFor } from "./patterns.js";

const KINDS = ["commands", "folders", "hosts"] as const;
type Rule = { kind: (typeof KINDS)[number]; value: string };

const WHOLE_PROJECT = ".";

const pattern = z
  .string()
  .trim()
  // Such a pattern would look right, and never match.
  .refine(
    (text) => !/[^\P{Cc}\t\n]|\u00a0/u.test(text),
    "It has a control character or a no-break space. Type it anew",
  )
  .refine((text) => attempt(() => allowCommands(text)), 'Expected one plain command, such as "npm test *"');
const folder = z
  .string()
  .trim()
  .min(1)
  .transform((path) => posix.normalize(path).replace(/(?<=.)\/(\*\*)?$/, ""))
  .refine((path) => !/^(\/|\.\.(\/|$))/.test(path), 'Expected a folder within the project, such as "src"');
const host = z
  .string()
  .trim()
  .regex(/^[\w.*:[\]-]+$/, 'Expected a host alone, such as "packages.example.com"');
const schema = z.record(
  z.string(),
  knownKeys({
    commands: z.array(pattern).default([]),
    folders: z.array(folder).default([]),
    hosts: z.array(host).default([]),
  }),
);

export const rulesPath = () => join(minoHome(), "permissions.json");

/** The file is read for each call, so a rule that another chat has removed stops at once. */
export async function readRules(project: string): Promise<Rule[]> {
  const entries = Object.entries(await readJson(rulesPath(), schema));
  return entries
    .filter(([path]) => isSame(path, project))
    .flatMap(([, saved]) => KINDS.flatMap((kind) => saved[kind].map((value) => ({ kind, value }))));
}

export async function changeRules(project: string, change: (rules: Rule[]) => Rule[]): Promise<void> {
  const rules = change(await readRules(project));
  const all = Object.entries(await readJson(rulesPath(), schema)).filter(([path]) => !isSame(path, project));
  const saved = {
    commands: valuesOf(rules, "commands"),
    folders: valuesOf(rules, "folders"),
    hosts: valuesOf(rules, "hosts"),
  };
  if (rules.length > 0) all.push([project, saved]);
  // Earlier versions refuse the key `hosts`, so it is written only where it is used.
  const entries = all.map(([path, { hosts, ...rest }]) => [
    path,
    hosts.length > 0 ? { ...rest, hosts } : rest,
  ]);
  await saveJson(rulesPath(), Object.fromEntries(entries));
}

function valuesOf(rules: Rule[], kind: Rule["kind"]): string[] {
  return [...new Set(rules.filter((rule) => rule.kind === kind).map(({ value }) => value))];
}

/** A relative path would name whichever project is open. */
function isSame(path: string, project: string): boolean {
  return path === project || (path.startsWith("/") && realPathOf(path) === project);
}

export async function allows(rules: Rule[], request: CallRequest): Promise<boolean> {
  const path = editedPath(request);
  if (path === undefined) return covers(valuesOf(rules, "commands"), request);
  const holdsPath = (folder: string) => path.normalize().startsWith(`${folder.normalize()}/`);
  return valuesOf(rules, "folders").some((folder) => folder === WHOLE_PROJECT || holdsPath(folder));
}

/** Returns rules that would allow this call and others like it, or none if it cannot have any. */
export async function rulesFor(request: CallRequest): Promise<Rule[]> {
  const path = editedPath(request);
  const rules: Rule[] =
    path === undefined
      ? (await patternsFor(request)).map((value) => ({ kind: "commands", value }))
      : [{ kind: "folders", value: posix.dirname(path) }];
  // What is saved must be read back as exactly what was shown.
  const isKept = ({ kind, value }: Rule) =>
    oneLine(value) === value && (kind === "folders" ? folder : pattern).safeParse(value).data === value;
  return rules.every(isKept) && (await allows(rules, request)) ? rules : [];
}

export function describeRule({ kind, value }: Rule): string {
  if (kind === "commands") return `\`${oneLine(value)}\``;
  if (kind === "hosts") return `the host ${oneLine(value)}`;
  return value === WHOLE_PROJECT ? "edits of any file" : `edits under ${oneLine(value)}/`;
}

function editedPath({ tool, path }: CallRequest): string | undefined {
  return tool === "write_file" || tool === "edit_file" ? path : undefined;
}
