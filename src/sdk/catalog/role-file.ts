import { basename } from "node:path";
import { normalizeKey } from "../../util/known-keys.js";
import { type AgentDefinition, PARENT_ONLY_TOOLS } from "./entries.js";
import { descriptionOf, type FrontMatter, parseFrontMatter } from "./front-matter.js";
import { nameOfFile } from "./scan.js";
import { deniedBy, grantedBy, isDenied } from "./tool-names.js";

interface ParsedRole extends AgentDefinition {
  prompt: string;
  disallowedTools?: readonly string[];
}

const MAX_TOOLS = 500;
const TOOL_KEYS = ["tools", "allowedtools", "disallowedtools"];
/** Matches near misses such as `tool`, `toosl`, `toolz`, `blockedTools` and `disallowed`. */
const LIKE_A_TOOL_KEY = /t[ols]{3,5}$|^.?.ools$|^tool.$|^disallow/;
const NESTED_KEY = /(?:^[ \t]+|^- +|\{ *)["']?(\w[\w-]*)["']? *:/gm;
/** Matches the key `mcp-servers` with all that is under it. A `tools` in there is a server's, not the role's. */
const MCP_SERVERS = /^( *)["']?mcp[-_]?servers["']? *:.*(?:\n+(?:\1[ \t-]|#).*)*/gim;

/** `path` is the file's name, or its path in the project. Throws the cause if the file cannot be used. */
export function parseRole(path: string, text: string, customTools: readonly string[] = []): ParsedRole {
  const matter = parseFrontMatter(text);
  const name = nameOfFile(basename(path));
  const description = descriptionOf(matter, name, path);
  const paths = listField(matter, "paths");
  return { name, description, ...toolsOf(matter, customTools), ...(paths && { paths }), prompt: matter.body };
}

function toolsOf(
  matter: FrontMatter,
  custom: readonly string[],
): Pick<ParsedRole, "tools" | "disallowedTools"> {
  refuseDoubtfulKeys(matter);
  const written = listField(matter, "tools") ?? listField(matter, "allowed-tools");
  const listed = written?.flatMap((item) => grantedBy(item, custom));
  const denied = listField(matter, "disallowedTools")?.flatMap((item) => deniedBy(item, custom)) ?? [];
  if (saysReadOnly(matter)) denied.push("write_file", "edit_file", "bash");
  if (Math.max(listed?.length ?? 0, denied.length) > MAX_TOOLS) {
    throw new Error(`It lists over ${MAX_TOOLS} tools. Shorten the list.`);
  }
  if (!listed) return denied.length > 0 ? { disallowedTools: [...new Set(denied)] } : {};
  const parentOnly = listed.find((tool) => PARENT_ONLY_TOOLS.includes(tool.toLowerCase()));
  if (parentOnly) throw new Error(`Subagents never get ${parentOnly}. Remove it from "tools".`);
  return { tools: [...new Set(listed)].filter((tool) => !isDenied(denied, tool)) };
}

/** Other products mark a role that changes nothing with `readonly: true` or `permissionMode: plan`. */
function saysReadOnly({ fields }: FrontMatter): boolean {
  return (
    /^(true|yes|on)$/i.test(String(fields.get("readonly"))) ||
    /^plan$/i.test(String(fields.get("permissionmode")))
  );
}

/** Refuses a misspelt or misplaced key for tools, since ignoring it would give the role every tool. */
function refuseDoubtfulKeys({ fields, header }: FrontMatter): void {
  if (fields.has("tools") && fields.has("allowedtools")) {
    throw new Error('It has both "tools" and "allowed-tools". Keep one.');
  }
  const unknown = [...fields.keys()].find((key) => !TOOL_KEYS.includes(key) && LIKE_A_TOOL_KEY.test(key));
  if (unknown) throw new Error(`The key "${unknown}" is unknown. Write "tools" or "disallowedTools".`);
  for (const [, written = ""] of header.replace(MCP_SERVERS, "").matchAll(NESTED_KEY)) {
    const key = normalizeKey(written);
    if (TOOL_KEYS.includes(key) && !fields.has(key)) {
      throw new Error(
        `"${written}" is indented or nested, so it would limit nothing. Start it in the first column.`,
      );
    }
  }
}

/** Reads a field that is a YAML list, or text with commas. */
export function listField({ fields }: FrontMatter, key: string): string[] | undefined {
  const value = fields.get(normalizeKey(key));
  if (value === undefined) return undefined;
  const advice = `Write a list, as in "${key}: [a, b]", or remove the key.`;
  if (typeof value === "string" && /^(null|~)?$/i.test(value.trim())) {
    throw new Error(`"${key}" has no value. ${advice}`);
  }
  const values = [value].flat();
  if (values.some((item) => typeof item !== "string")) throw new Error(`"${key}" is a map. ${advice}`);
  // YAML cuts `[Bash(a, b)]` and `[*.{ts,js}]` at the comma, so the list is cut afresh.
  const items = splitList(values.join(","));
  if (!items) throw new Error(`"${key}" has a bracket without its partner. ${advice}`);
  return items;
}

/** Splits at commas and line ends outside brackets. Undefined if the brackets do not pair up. */
function splitList(text: string): string[] | undefined {
  const items: string[] = [];
  let item = "";
  let depth = 0;
  for (const character of `${text},`) {
    if ("({".includes(character)) depth++;
    if (")}".includes(character) && --depth < 0) return undefined;
    if (depth === 0 && ",\n".includes(character)) {
      items.push(item.trim());
      item = "";
    } else item += character;
  }
  return depth === 0 ? items.filter(Boolean) : undefined;
}
