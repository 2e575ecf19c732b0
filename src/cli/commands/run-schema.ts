// `--schema FILE`. zod passes over a keyword that it cannot apply, so those are refused here, by place.
import { z } from "zod";
import { explain, usageError } from "../exit.js";
import { checkFile, parseJson, readText } from "../files.js";

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"] as const;
const BOUNDS = [
  ...["minimum", "maximum", "multipleOf", "minLength", "maxLength"],
  ...["minItems", "maxItems", "minProperties", "maxProperties"],
];
/** zod applies these only beside "type". */
const TYPED = [
  ...BOUNDS,
  "exclusiveMinimum",
  "exclusiveMaximum",
  "properties",
  "required",
  "items",
  "pattern",
];
/** Without one of these a schema accepts anything, as when a sample was given in its place. */
const ESSENTIAL = ["type", "$ref", "enum", "const", "anyOf", "oneOf", "allOf"];

const part: z.ZodType = z.preprocess(
  (value) => (typeof value === "boolean" ? {} : value),
  z.lazy(() => keywords),
);
const asList = (item: z.ZodType) => z.preprocess((value) => [value].flat(), z.array(item));
const each = (names: string[], value: z.ZodType) =>
  Object.fromEntries(names.map((name) => [name, value.optional()]));

const keywords = z
  .looseObject({
    ...each(BOUNDS, z.number()),
    ...each(
      ["exclusiveMinimum", "exclusiveMaximum"],
      z.union([z.number(), z.boolean()], "Expected a number"),
    ),
    ...each(["anyOf", "oneOf", "allOf", "prefixItems"], z.array(part)),
    ...each(["$defs", "definitions"], z.record(z.string(), part)),
    type: z.union([z.enum(TYPES), z.array(z.enum(TYPES))], `Expected one of ${TYPES.join(", ")}`).optional(),
    properties: z.record(z.string(), part).optional(),
    required: z.array(z.string()).optional(),
    additionalProperties: part.optional(),
    items: asList(part).optional(),
  })
  .superRefine((schema, context) => {
    const needs = (keyword: string | undefined, other: string) => {
      if (keyword) context.addIssue(`"${keyword}" works only beside "${other}". Add that`);
    };
    const anyOf = (names: string[]) => names.find((name) => name in schema);
    if (!schema.type) needs(anyOf(TYPED), "type");
    if (!anyOf(["items", "prefixItems"])) needs(anyOf(["minItems", "maxItems"]), "items");
    const stray = schema.required?.find((name) => !Object.hasOwn(schema.properties ?? {}, name));
    if (stray !== undefined) context.addIssue(`"${stray}" is required, but is not in "properties"`);
  });

const whole = z.looseObject({}).refine((schema) => ESSENTIAL.some((keyword) => keyword in schema), {
  error: 'Expected a JSON Schema, such as {"type": "object", "properties": {…}}',
});

export async function readSchema(path: string): Promise<z.ZodType> {
  const schema = parseJson(path, await readText(path), whole);
  checkFile(path, schema, keywords);
  try {
    return z.fromJSONSchema(schema, { defaultTarget: schema.definitions ? "draft-7" : "draft-2020-12" });
  } catch (error) {
    throw usageError(`${path}: cannot use this schema. ${explain(error)}`);
  }
}
