import type { z } from "zod";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { repeatedKey } from "../../util/repeated-key.js";
import { ToolFailure } from "../core/errors.js";
import type { AgentTool } from "./agent-tool.js";
import { parseWith, referent } from "./schema.js";

type Schema = z.core.JSONSchema.JSONSchema;

/** `json` is what the model sent, tidied; `input` is what the tool's schema makes of that. */
export async function parseArguments(
  tool: AgentTool,
  text: string,
): Promise<{ json: Record<string, unknown>; input: unknown }> {
  try {
    const json: unknown = JSON.parse(text.trim() || "{}");
    if (!isObject(json)) throw new Error("Send one JSON object");
    if (repeatedKey(text) !== undefined) throw new Error("A key is repeated");
    tidy(json, [tool.parameters], tool.parameters);
    return { json, input: await parseWith(tool.input, json) };
  } catch (error) {
    const problem = error instanceof SyntaxError ? `Not JSON: ${error.message}` : messageOf(error);
    throw new ToolFailure("invalid_arguments", `Invalid arguments for ${tool.name}. ${problem}`);
  }
}

/** Refuses unknown keys, which a schema would drop or let by in silence, and removes the nulls that mean "absent". */
function tidy(value: unknown, schemas: unknown[], root: Schema): void {
  // Without the set, a recursive union's forms would multiply at every level.
  const forms = [...new Set(schemas.flatMap((schema) => formsOf(schema, root)))];
  if (forms.some(isAnything)) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      const itemSchemas = forms.map((form) => form.prefixItems?.[index] ?? form.items);
      tidy(item, itemSchemas, root);
    }
  } else if (isObject(value)) {
    const objects = forms.filter((form) => form.properties || allows(form, "object"));
    tidyObject(value, chosenByTags(value, objects), root);
  }
}

function tidyObject(value: Record<string, unknown>, forms: Schema[], root: Schema): void {
  const known = forms.flatMap((form) => Object.keys(form.properties ?? {}));
  const others = forms.map(
    (form) => !!form.patternProperties || (form.additionalProperties ?? !form.properties),
  );
  for (const [key, item] of Object.entries(value)) {
    const named = known.includes(key);
    if (!named && forms.length > 0 && !others.some(Boolean))
      throw new Error(`Unknown key ${JSON.stringify(key)}. The keys are: ${known.join(", ") || "none"}`);
    const schemas = named ? forms.map((form) => form.properties?.[key]) : others;
    if (named && item === null && !schemas.some((schema) => takesNull(schema, root))) delete value[key];
    else if (typeof item === "object") tidy(item, schemas, root);
  }
}

/** Of a tagged union's forms, those that the value's tag names. */
function chosenByTags(value: Record<string, unknown>, forms: Schema[]): Schema[] {
  return Object.entries(value).reduce((left, [key, item]) => {
    const tags: unknown[] = left.map(({ properties }) =>
      isObject(properties?.[key]) ? properties[key].const : undefined,
    );
    return tags.includes(item) ? left.filter((_, at) => tags[at] === undefined || tags[at] === item) : left;
  }, forms);
}

function takesNull(schema: unknown, root: Schema): boolean {
  return formsOf(schema, root).some(
    (form) => isAnything(form) || allows(form, "null") || form.enum?.includes(null),
  );
}

const allows = (form: Schema, type: string) => [form.type].flat().some((allowed) => allowed === type);

const isAnything = (form: Schema) => !(form.type || form.properties || form.enum);

/** The alternatives that a schema stands for. */
function formsOf(schema: unknown, root: Schema): Schema[] {
  if (!isObject(schema)) return schema === true ? [{}] : [];
  const form: Schema = schema;
  const parts = form.$ref ? [referent(form.$ref, root) ?? true] : (form.anyOf ?? form.oneOf ?? form.allOf);
  if (!parts) return [form];
  return [...(form.properties ? [form] : []), ...parts.flatMap((part) => formsOf(part, root))];
}
