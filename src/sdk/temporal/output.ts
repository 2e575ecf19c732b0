import { z } from "zod";
import { messageOf } from "../core/errors.js";

type Schema = Record<string, unknown>;

/** A JSON Schema that a worker can hold an answer to. */
export const jsonSchema = z
  .record(z.string(), z.json(), "Expected a JSON Schema. z.toJSONSchema() makes one from a zod schema")
  .check(({ value, issues }) => {
    try {
      z.toJSONSchema(z.fromJSONSchema(value), { io: "input" });
      refuseIgnoredRules(value);
    } catch (error) {
      issues.push({ code: "custom", input: value, message: messageOf(error) });
    }
  });

const NEEDS_TYPE = /^(properties|required|items|pattern|(min|max|exclusiveM)[a-zA-Z]+)$/;

/** zod passes over these in silence, and any answer would then fit. */
function refuseIgnoredRules(schema: Schema): void {
  const rule = Object.keys(schema).find((key) => NEEDS_TYPE.test(key));
  if (rule && !schema.type) throw new Error(`Add a "type" beside "${rule}"`);
  const { properties, required = [], $defs, definitions } = schema;
  const unlisted = [required].flat().find((name) => !Object.hasOwn(properties ?? {}, String(name)));
  if (unlisted) throw new Error(`Add the required ${JSON.stringify(unlisted)} to "properties"`);

  const { items, prefixItems, additionalProperties, anyOf, oneOf, allOf } = schema;
  const named = [properties, $defs, definitions].flatMap((map) => Object.values(map ?? {}));
  for (const part of [named, items, prefixItems, additionalProperties, anyOf, oneOf, allOf].flat()) {
    if (part && typeof part === "object") refuseIgnoredRules(part as Schema);
  }
}
