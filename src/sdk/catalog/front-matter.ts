// This module loads `yaml`, which is slow. Import it only once there is a file to parse.
import { type Document, isMap, isNode, parseDocument, visit } from "yaml";
import { normalizeKey } from "../../util/known-keys.js";
import { ellipsize, firstLine } from "../../util/text.js";
import { MAX_DESCRIPTION_LENGTH, normalizeName } from "./entries.js";

export interface FrontMatter {
  /** The keys are as `normalizeKey` gives them, and every scalar is a string. */
  fields: Map<string, unknown>;
  header: string;
  body: string;
}

export function parseFrontMatter(text: string): FrontMatter {
  const lines = text.split(/\r?\n/);
  const start = lines.findIndex((line) => line.trim() !== "");
  const opening = lines[start]?.trim() ?? "";
  if (!opening.startsWith("---")) throw new Error("It has no front matter. Start it with a --- line.");
  if (!/^---\s*(ya?ml)?$/i.test(opening)) throw new Error("Its front matter is not YAML. Open it with ---.");
  const end = lines.findIndex((line, index) => index > start && line.trimEnd() === "---");
  if (end < 0) throw new Error("Its front matter is not closed. End it with a --- line.");
  // Blank lines stand in for the opening, so that errors give the file's own line numbers.
  const header = "\n".repeat(start + 1) + lines.slice(start + 1, end).join("\n");
  refuseInvisibles(header);
  const body = lines.slice(end + 1).join("\n");
  return { fields: fieldsOf(parseYaml(header)), header, body: body.trim() };
}

/** An invisible character, pasted from a terminal or a page, would turn a key into one that is ignored. */
function refuseInvisibles(header: string): void {
  const index = header.split("\n").findIndex((line) => /[^\P{Cc}\t]|^[\w-]*:?\u00a0/u.test(line));
  if (index >= 0)
    throw new Error(`Line ${index + 1} has a control character or a no-break space. Type it anew.`);
}

/** Matches a one-line value that is meant as prose, though a colon or a leading mark makes it bad YAML. */
const PROSE = /^((?:description|summary|argument-hint):) +([^\s"'|>].*)$(?!\n+[ \t]+\S)/gim;

function parseYaml(header: string): Document {
  // The library's own check for repeated keys, and its pretty errors, take quadratic time.
  const options = { schema: "failsafe", uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
  const strict = parseDocument(header, options);
  if (strict.errors.length === 0) return strict;
  const quoted = header.replace(PROSE, (_, key, value) => `${key} ${JSON.stringify(value)}`);
  const lenient = parseDocument(quoted, options);
  const [error] = lenient.errors;
  if (!error) return lenient;
  const line = quoted.slice(0, error.pos[0]).split("\n").length;
  throw new Error(`Its front matter is not valid YAML at line ${line}: ${ellipsize(error.message, 200)}.`);
}

function fieldsOf(document: Document): Map<string, unknown> {
  visit(document, {
    Alias() {
      throw new Error("Its front matter has a YAML alias. Write the value out, or quote it.");
    },
  });
  const fields = new Map<string, unknown>();
  if (!document.contents) return fields;
  if (!isMap(document.contents)) throw new Error('Its front matter is not made of "key: value" lines.');
  for (const { key, value } of document.contents.items) {
    const name = normalizeKey(String(key));
    if (fields.has(name)) throw new Error(`The key "${key}" appears twice. Keep one.`);
    fields.set(name, isNode(value) ? value.toJS(document) : "");
  }
  return fields;
}

/** Returns the trimmed value of a key that holds text, or "" if the key is absent. */
export function textField({ fields }: FrontMatter, key: string): string {
  const value = fields.get(key) ?? "";
  if (typeof value !== "string") throw new Error(`"${key}" is not text. Put its value in quotes.`);
  return value.trim();
}

export function checkName(matter: FrontMatter, name: string): void {
  const declared = textField(matter, "name");
  if (declared === "" || normalizeName(declared).replaceAll(".", "-") === name.replaceAll(".", "-")) return;
  throw new Error(`The name "${ellipsize(declared, 80)}" differs from the file's, "${name}". Change one.`);
}

/** Returns the description by which a model chooses a role or a skill. `source` is its file in the project. */
export function descriptionOf(matter: FrontMatter, name: string, source: string): string {
  // In another tool's folder, names follow that tool's rules, and the file's name wins.
  if (source.startsWith(".agents/")) checkName(matter, name);
  const description = textField(matter, "description") || firstLine(matter.body).replace(/^#+ /, "").trim();
  if (description === "") throw new Error('It has neither a description nor a text. Add "description".');
  return ellipsize(description, MAX_DESCRIPTION_LENGTH);
}
