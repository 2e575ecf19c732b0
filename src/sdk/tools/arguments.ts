// Reads the arguments of a tool call, and forgives the slips that models often make, such as a number in quotes.
// A "form" is one alternative of a JSON Schema: `{ anyOf: [a, b] }` has the forms `a` and `b`.
import type * as z from "zod";
import { messageOf } from "../../util/errors.js";
import { isObject, parseJson } from "../../util/json.js";
import { referent } from "../../util/json-schema.js";
import { repeatedKey } from "../../util/repeated-key.js";
import { type AgentTool, invalidArguments } from "./agent-tool.js";
import { parseWith } from "./schema.js";

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** `json` is what the model sent, tidied; `input` is what the tool's schema makes of that. */
export async function parseArguments(
  tool: AgentTool,
  text: string,
): Promise<{ json: Record<string, unknown>; input: unknown }> {
  try {
    const json = repaired(JSON.parse(text.trim() || "{}"), [{ type: "object" }], {});
    if (!isObject(json)) throw new Error("Send one JSON object");
    if (repeatedKey(text) !== undefined) throw new Error("A key is repeated");
    tidy(json, [tool.parameters], tool.parameters);
    return { json, input: await parseWith(tool.input, json) };
  } catch (error) {
    const problem = error instanceof SyntaxError ? `Not JSON: ${error.message}` : messageOf(error);
    throw invalidArguments(`Invalid arguments for ${tool.name}. ${problem}`);
  }
}

/**
 * Refuses unknown keys, which a schema would drop or let by in silence. Removes the nulls that mean "absent", and
 * repairs values that came in quotes.
 */
function tidy(value: unknown, schemas: unknown[], root: JsonSchema): void {
  // Without the set, a recursive union's forms would multiply at every level.
  const forms = [...new Set(schemas.flatMap((schema) => formsOf(schema, root)))];
  if (forms.some(isAnything)) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      const itemSchemas = forms.map((form) => form.prefixItems?.[index] ?? form.items);
      value[index] = repaired(item, itemSchemas, root);
      tidy(value[index], itemSchemas, root);
    }
  } else if (isObject(value)) {
    const objects = forms.filter((form) => form.properties || allows(form, "object"));
    tidyObject(value, chosenByTags(value, objects), root);
  }
}

function tidyObject(value: Record<string, unknown>, forms: JsonSchema[], root: JsonSchema): void {
  const known = forms.flatMap((form) => Object.keys(form.properties ?? {}));
  const others = forms.map(
    (form) => !!form.patternProperties || (form.additionalProperties ?? !form.properties),
  );
  for (const [key, given] of Object.entries(value)) {
    const named = known.includes(key);
    if (!named && forms.length > 0 && !others.some(Boolean))
      throw new Error(`Unknown key ${JSON.stringify(key)}. The keys are: ${known.join(", ") || "none"}`);
    const schemas = named ? forms.map((form) => form.properties?.[key]) : others;
    // In a union, a form that does not name the key may still take it as a string.
    const item = repaired(
      given,
      forms.map((form, at) => form.properties?.[key] ?? others[at]),
      root,
    );
    if (item !== given) value[key] = item;
    if (named && item === null && !schemas.some((schema) => takesNull(schema, root))) delete value[key];
    else if (typeof item === "object") tidy(item, schemas, root);
  }
}

const PYTHON_WORDS = /^(True|False|None)$/;

/** Where no string can be meant, reads a string as the JSON that it holds, if that has a type which can. */
function repaired(value: unknown, schemas: unknown[], root: JsonSchema): unknown {
  if (typeof value !== "string") return value;
  const types = schemas.flatMap((schema) => formsOf(schema, root)).flatMap(typesOf);
  if (types.length === 0 || types.includes("string")) return value;
  const text = value.trim();
  const meant = parseJson(PYTHON_WORDS.test(text) ? text.replace("None", "null").toLowerCase() : text);
  // A longer number would be rounded to another one.
  if (typeof meant === "number" && Math.abs(meant) > Number.MAX_SAFE_INTEGER) return value;
  const fits = meant === null || types.includes(typeOf(meant));
  return fits && repeatedKey(text) === undefined ? meant : value;
}

const typeOf = (value: unknown) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);

/** A form that says nothing of its type takes a string too. */
function typesOf(form: JsonSchema): string[] {
  if (form.type) return [form.type].flat().map((type) => (type === "integer" ? "number" : type));
  if (form.enum || "const" in form) return (form.enum ?? [form.const]).map(typeOf);
  return [form.properties ? "object" : "string"];
}

/** Of a tagged union's forms, those that the value's tag names. */
function chosenByTags(value: Record<string, unknown>, forms: JsonSchema[]): JsonSchema[] {
  return Object.entries(value).reduce((left, [key, item]) => {
    const tags: unknown[] = left.map(({ properties }) =>
      isObject(properties?.[key]) ? properties[key].const : undefined,
    );
    return tags.includes(item) ? left.filter((_, at) => tags[at] === undefined || tags[at] === item) : left;
  }, forms);
}

function takesNull(schema: unknown, root: JsonSchema): boolean {
  return formsOf(schema, root).some(
    (form) => isAnything(form) || allows(form, "null") || form.enum?.includes(null),
  );
}

const allows = (form: JsonSchema, type: string) => [form.type].flat().some((allowed) => allowed === type);

const isAnything = (form: JsonSchema) => !(form.type || form.properties || form.enum);

/** The alternatives that a schema stands for. */
function formsOf(schema: unknown, root: JsonSchema): JsonSchema[] {
  if (!isObject(schema)) return schema === true ? [{}] : [];
  const form: JsonSchema = schema;
  const parts = form.$ref ? [referent(form.$ref, root) ?? true] : (form.anyOf ?? form.oneOf ?? form.allOf);
  // Parts that only say which keys are required leave the form as it is.
  if (!parts || (form.properties && parts.every((part) => Object.keys(part).join() === "required")))
    return [form];
  return [...(form.properties ? [form] : []), ...parts.flatMap((part) => formsOf(part, root))];
}
