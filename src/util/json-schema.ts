// Refuses a user's JSON Schema that is written wrongly, at once and with the place. Ajv loads too late for that.
// A Temporal workflow uses this file too, so it can import none of Node's modules.
import * as z from "zod";
import { attempt } from "./paths.js";

const EXPECTED = 'Expected a JSON Schema, such as {"type": "object", …} or what z.toJSONSchema() returns';
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"] as const;
/** Without one of these a schema accepts anything, as when a sample was given in its place. */
const ESSENTIAL = ["type", "$ref", "enum", "const", "anyOf", "oneOf", "allOf"];

/** `\p{L}` needs the Unicode flag, and `\_` is an error with it. */
export const patternOf = (text: string) => new RegExp(text, /\\[pPu]\{/.test(text) ? "u" : "");

/** Returns the part of `root` that a `$ref` such as "#/$defs/node" or "#/anyOf/0" names. */
export function referent(pointer: string, root: object): unknown {
  const keys = pointer
    .split("/")
    .map((key) =>
      (attempt(() => decodeURIComponent(key)) ?? key).replaceAll("~1", "/").replaceAll("~0", "~"),
    );
  const member = (node: unknown, key: string) => Object.getOwnPropertyDescriptor(node ?? {}, key)?.value;
  return keys.slice(1).reduce(member, root);
}

/** The form of each keyword, in any part of `root`. */
function keywordsIn(root: object): z.ZodType {
  const each = (names: string, form: z.ZodType) =>
    Object.fromEntries(names.split(" ").map((name) => [name, form]));
  const part: z.ZodType = z.preprocess(
    (value) => (typeof value === "boolean" ? {} : value),
    z.lazy(() => keywords),
  );
  const pattern = z.string().refine((text) => attempt(() => patternOf(text)), "Invalid regular expression");
  const resolves = (pointer: string) => /^#(\/|$)/.test(pointer) && referent(pointer, root) !== undefined;
  const keywords = z
    .looseObject({
      ...each(
        "minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties",
        z.number(),
      ),
      ...each("exclusiveMinimum exclusiveMaximum", z.union([z.number(), z.boolean()], "Expected a number")),
      ...each("additionalProperties additionalItems contains propertyNames not if then else", part),
      ...each("anyOf oneOf allOf prefixItems", z.array(part)),
      ...each("$defs definitions properties dependentSchemas", z.record(z.string(), part)),
      patternProperties: z.record(pattern, part),
      pattern,
      type: z.union([z.enum(TYPES), z.array(z.enum(TYPES))], `Expected one of ${TYPES.join(", ")}`),
      enum: z.array(z.unknown()).min(1),
      uniqueItems: z.boolean(),
      required: z.array(z.string()),
      items: z.preprocess((value) => [value].flat(), z.array(part)),
      $ref: z.string().refine(resolves, 'Expected a place in this schema, such as "#/$defs/name"'),
    })
    .partial();
  return keywords;
}

/** Accepts a JSON Schema that can be used, and leaves it as it is. */
export const usableJsonSchema = z.record(z.string(), z.json(), EXPECTED).superRefine((schema, context) => {
  const { error } = keywordsIn(schema).safeParse(schema, { jitless: true });
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: "custom", path, message });
  if (!ESSENTIAL.some((keyword) => keyword in schema)) context.addIssue(EXPECTED);
});
