// Reads a YAML file against a schema. Each refusal gives the file, the line, the column and the cause.
import {
  type Document,
  isMap,
  isNode,
  isPair,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
  type YAMLError,
  YAMLMap,
} from "yaml";
import type * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { normalizeKey } from "./known-keys.js";
import { attempt } from "./paths.js";

type Refuse = (node: unknown, message: string) => never;

interface YamlFile<T> {
  path: string;
  /** Is given the file's keys, without their letter case and separators. */
  schemaFor(keys: string[]): z.ZodType<T>;
  errorFrom(message: string): Error;
  /** What a key with nothing after it holds. Default "". With null, the whole file may be blank too. */
  blank?: "" | null;
}

/** Every scalar reaches the schema as the text that was typed, except under a key named `arguments`. */
export function parseYaml<T>(text: string, { path, schemaFor, errorFrom, blank = "" }: YamlFile<T>): T {
  const lineCounter = new LineCounter();
  const refuseAt = (offset: number, message: string) => {
    const { line, col } = lineCounter.linePos(offset);
    return errorFrom(`${path}:${line}:${col}: ${message.replace(/\.$/, "")}.`);
  };
  const refuse: Refuse = (node, message) => {
    throw refuseAt((isNode(node) && node.range?.[0]) || 0, message);
  };

  // The library's own check for repeated keys takes quadratic time.
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
    stringKeys: true,
  });
  // UTF-16 text can be valid UTF-8 too, and only its zero bytes tell it apart.
  if (text.includes("\0")) throw errorFrom(`${path}: It is not UTF-8 text. Save it as UTF-8.`);
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw refuseAt(fault.pos[0], syntaxProblem(fault, text));
  const contents = document.contents ?? (blank === null ? new YAMLMap() : null);
  if (!isMap(contents)) return refuse(contents, 'Expected "key: value" lines, with a space after each colon');
  refuseMisreads(document, text, refuse);
  keepAsTyped(document, blank);

  const schema = schemaFor(contents.items.map(keyOf));
  // The library refuses aliases that would expand without bound.
  const value =
    attempt(() => document.toJS() ?? {}) ?? refuse(contents, "Too many aliases. Write the values out");
  const result = schema.safeParse(value, { error: wording });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const keys = issue?.path ?? [];
  const key = issue?.code === "custom" ? issue.params?.key : undefined;
  const label = keys.length > 0 ? `${toDotPath(keys)}: ` : "";
  return refuse(nodeAt(contents, key ? [...keys, key] : keys), `${label}${issue?.message}`);
}

const keyOf = ({ key }: Pair) => normalizeKey(String(key));

function syntaxProblem({ code, message, pos }: YAMLError, text: string): string {
  if (code === "MULTIPLE_DOCS") return "A second document. Remove it, or give it a file of its own";
  // Both come with text that was pasted from a page, and the parser names neither.
  const [line = ""] = text.slice(pos[0]).split("\n", 1);
  if (line.startsWith("```")) return "A Markdown fence. Remove the ``` lines";
  if (/^\u00a0|:\u00a0/.test(line)) return "This line has a no-break space. Type a plain one";
  return `Not valid YAML: ${message}. Check the indentation and the quotes`;
}

/** Finds what is valid YAML, but is unlikely to be what its author meant. */
function refuseMisreads(document: Document, text: string, refuse: Refuse): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Alias(_, alias) {
      if (!anchors.has(alias.source)) refuse(alias, "A * starts a YAML alias. Put this text in quotes");
    },
    Value(_, node) {
      anchors.add(node.anchor);
      const end = node.range?.[1] ?? 0;
      if ("type" in node && node.type === "PLAIN" && /^ ?#\S/.test(text.slice(end, end + 3)))
        refuse(node, "A # starts a comment. Put this text in quotes, or a space after the #");
      const keys = new Set<string>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (keys.has(String(key))) refuse(key, `"${key}" is set twice. Keep one`);
        keys.add(String(key));
      }
    },
  });
}

/** YAML would turn the text 1.10 into the number 1.1. Only a tool's arguments need its types. */
function keepAsTyped(document: Document, blank: "" | null): void {
  visit(document, {
    Pair: (_, pair) => (keyOf(pair) === "arguments" ? visit.SKIP : undefined),
    Scalar(_, scalar) {
      if (scalar.value !== null) scalar.value = scalar.source;
      else if (scalar.source === "") scalar.value = blank;
    },
  });
}

/** Finds the key or item at this path, or the nearest one above it that the file has. */
function nodeAt(root: unknown, path: readonly PropertyKey[]): unknown {
  let [place, node] = [root, root];
  for (const step of path) {
    const pairs = isMap(node) ? node.items : [];
    const next = isSeq(node)
      ? node.items[Number(step)]
      : (pairs.find(({ key }) => String(key) === step) ??
        pairs.find((pair) => keyOf(pair) === normalizeKey(String(step))));
    if (next) [place, node] = isPair(next) ? [next.key, next.value] : [next, next];
  }
  return place;
}

const KINDS: Record<string, string> = {
  string: "text; put it in quotes if it has a colon or starts with a bracket",
  array: 'a list, with "- " before each item',
  object: '"key: value" lines',
  record: '"key: value" lines',
};

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type") return undefined;
  return `${issue.input === undefined ? "Missing. Add" : "Expected"} ${KINDS[issue.expected] ?? issue.expected}`;
}
