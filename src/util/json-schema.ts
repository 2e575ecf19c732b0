// This file checks a user's JSON Schema. zod ignores a keyword that it cannot apply, and a
// wrong value would then fit, so such a keyword is refused here with its place in the schema.
import { z } from "zod";
import { once } from "./once.js";

const EXPECTED = 'Expected a JSON Schema, such as {"type": "object", …} or what z.toJSONSchema() returns';
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"] as const;
const BOUNDS = [
  ...["minimum", "maximum", "multipleOf", "minLength", "maxLength"],
  ...["minItems", "maxItems", "minProperties", "maxProperties"],
];
/** zod applies these only beside "type", and never beside "$ref". */
const TYPED =
  /^((min|max|exclusiveM)[a-zA-Z]+|\w*[pP]roperties|\w*[iI]tems|required|pattern|multipleOf|contains|propertyNames)$/;
/** Without one of these a schema accepts anything, as when a sample was given in its place. */
const ESSENTIAL = ["type", "$ref", "enum", "const", "anyOf", "oneOf", "allOf"];

function each(names: string[], value: z.ZodType) {
  const optional = value.optional();
  return Object.fromEntries(names.map((name) => [name, optional]));
}

const keywords: () => z.ZodType = once(() => {
  const part = z.preprocess((value) => (typeof value === "boolean" ? {} : value), z.lazy(keywords));
  return z
    .looseObject({
      ...each(BOUNDS, z.number()),
      ...each(
        ["exclusiveMinimum", "exclusiveMaximum"],
        z.union([z.number(), z.boolean()], "Expected a number"),
      ),
      ...each(["additionalProperties", "additionalItems", "contains"], part),
      ...each(["anyOf", "oneOf", "allOf", "prefixItems"], z.array(part)),
      ...each(["$defs", "definitions", "patternProperties"], z.record(z.string(), part)),
      ...each(["dependencies", "$dynamicRef"], z.never("This keyword is not supported")),
      type: z
        .union([z.enum(TYPES), z.array(z.enum(TYPES))], `Expected one of ${TYPES.join(", ")}`)
        .optional(),
      properties: z.record(z.string(), part).optional(),
      required: z.array(z.string()).optional(),
      items: z.preprocess((value) => [value].flat(), z.array(part)).optional(),
    })
    .superRefine((schema, context) => {
      const has = (...names: string[]) => names.find((name) => name in schema);
      const typed = Object.keys(schema).find((name) => TYPED.test(name));
      if (typed && has("$ref")) context.addIssue(`Move "${typed}" into what "$ref" names`);
      else if (typed && !schema.type) context.addIssue(`"${typed}" works only beside "type". Add that`);
      const count = has("minItems", "maxItems");
      if (count && !has("items", "prefixItems"))
        context.addIssue(`"${count}" works only beside "items". Add that`);
      const stray = schema.required?.find((name) => !Object.hasOwn(schema.properties ?? {}, name));
      if (stray !== undefined) context.addIssue(`"${stray}" is required, but is not in "properties"`);
    });
});

/** It is built on first use, since most runs are given no JSON Schema. */
export const jsonSchemaToParser = once(() =>
  z.looseObject({}, EXPECTED).transform((schema, context) => {
    const { error } = keywords().safeParse(schema, { jitless: true });
    for (const { path, message } of error?.issues ?? []) context.addIssue({ code: "custom", path, message });
    if (error) return z.NEVER;
    try {
      if (ESSENTIAL.some((keyword) => keyword in schema)) return toZod(schema);
      context.addIssue(EXPECTED);
    } catch (cause) {
      context.addIssue(`Cannot use this schema. ${(cause as Error).message}`);
    }
    return z.NEVER;
  }),
);

/** Takes JSON that can be used as a schema, and leaves it as it is. */
export const checkableJsonSchema = once(() =>
  z.record(z.string(), z.json(), EXPECTED).superRefine((schema, context) => {
    for (const { path, message } of jsonSchemaToParser().safeParse(schema).error?.issues ?? [])
      context.addIssue({ code: "custom", path, message });
  }),
);

function toZod(schema: Record<string, unknown>): z.ZodType {
  return z.fromJSONSchema(schema, { defaultTarget: schema.definitions ? "draft-7" : "draft-2020-12" });
}
