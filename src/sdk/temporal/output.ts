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

const RULE =
  /^((min|max|exclusiveM)[a-zA-Z]+|\w*[pP]roperties|\w*[iI]tems|required|pattern|multipleOf|contains|propertyNames)$/;

/** zod passes over these in silence, and a wrong answer would then fit. */
function refuseIgnoredRules(schema: Schema): void {
  const has = (...keys: string[]) => keys.find((key) => key in schema);
  const rule = Object.keys(schema).find((key) => RULE.test(key));
  if (rule && has("$ref")) throw new Error(`Move "${rule}" into what "$ref" names`);
  if (rule && !has("type")) throw new Error(`Add a "type" beside "${rule}"`);
  const count = has("minItems", "maxItems");
  if (count && !has("items", "prefixItems")) throw new Error(`Add "items" beside "${count}"`);
  const unsupported = has("dependencies", "$dynamicRef");
  if (unsupported) throw new Error(`"${unsupported}" is not supported`);
  const { properties, required = [], $defs, definitions } = schema;
  const unlisted = [required].flat().find((name) => !Object.hasOwn(properties ?? {}, String(name)));
  if (unlisted) throw new Error(`Add the required ${JSON.stringify(unlisted)} to "properties"`);

  const { items, prefixItems, additionalProperties, anyOf, oneOf, allOf } = schema;
  const named = [properties, $defs, definitions].flatMap((map) => Object.values(map ?? {}));
  for (const part of [named, items, prefixItems, additionalProperties, anyOf, oneOf, allOf].flat()) {
    if (part && typeof part === "object") refuseIgnoredRules(part as Schema);
  }
}
