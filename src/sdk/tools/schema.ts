// Tools and outputs take a schema of any library that follows https://standardschema.dev.
import * as z from "zod";
import { $ZodType } from "zod/v4/core";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { referent } from "../../util/json-schema.js";
import { memoize } from "../../util/once.js";
import { describeIssues } from "../check.js";

type JsonSchema = Record<string, unknown>;

/** Any Standard Schema that gives JSON Schema, as those of zod, ArkType and Valibot can. */
export interface Schema<T = unknown> {
  readonly "~standard": z.ZodStandardSchemaWithJSON<z.ZodType<T>>;
}

/** Also any schema of zod 4. `zod/mini` and zod 3.25's `zod/v4` give no JSON Schema, but Mino can derive it. */
export type AnySchema<T = unknown> =
  | Schema<T>
  | z.ZodType<T>
  | { readonly "~standard": z.core.$ZodStandardSchema<z.ZodType<T>>; readonly _zod: object };

export type OutputOf<Given extends AnySchema> = NonNullable<Given["~standard"]["types"]>["output"];

/** By vendor, what to do about a Standard Schema that gives no JSON Schema. */
const REMEDIES: Record<string, string> = {
  valibot: "Wrap it in toStandardJsonSchema() from @valibot/to-json-schema",
  zod: 'It is of zod 3: import z from "zod/v4"',
};

/** This test goes by traits, so it also knows the schemas of another copy of zod 4. */
const isZod = (schema: unknown): schema is z.core.$ZodType => schema instanceof $ZodType;

/** Says why a value is not a schema that can be shown to a model, if it is not. */
export function whyUnusable(value: unknown): string | undefined {
  const { vendor, validate, jsonSchema } = Object(Object(value)["~standard"]);
  if (typeof validate !== "function")
    return "Expected a zod 4 schema, another Standard Schema, or jsonSchema({ … })";
  if (!jsonSchema && !isZod(value))
    return `This schema gives no JSON Schema. ${REMEDIES[vendor] ?? "Upgrade its library, or use jsonSchema({ … })"}`;
  try {
    return void jsonSchemaOf(value as AnySchema);
  } catch (error) {
    const example = isZod(value) ? ", as in z.iso.date().transform((text) => new Date(text))" : "";
    return `${messageOf(error).replace(/\.$/, "")}. Describe JSON and transform it${example}`;
  }
}

/** Gives what the schema makes of a value, or throws an error that names each place that does not fit. */
export async function parseWith<T>(schema: AnySchema<T>, value: unknown, place: string[] = []): Promise<T> {
  const refuse = (issues: readonly z.core.$ZodIssue[]) =>
    new Error(
      describeIssues({ issues: issues.map((issue) => ({ ...issue, path: [...place, ...issue.path] })) }),
    );
  if (isZod(schema)) {
    // Its standard `validate` would run an asynchronous schema's transforms twice.
    const { data, error } = await z.safeParseAsync(schema, value);
    if (error) throw refuse(error.issues);
    return data as T;
  }
  // Some libraries hand back the value itself, which the tool may then change.
  const result = await schema["~standard"].validate(structuredClone(value));
  if (!result.issues) return result.value;
  throw refuse(
    Array.from(result.issues, ({ message, path = [] }) => ({
      code: "custom",
      message,
      path: Array.from(path, (part) => (typeof part === "object" ? part.key : part)),
    })),
  );
}

/** The JSON Schema of what a schema accepts. */
export const jsonSchemaOf = memoize((schema: AnySchema): JsonSchema => {
  const { $schema, ...rest } = isZod(schema)
    ? z.toJSONSchema(schema, { io: "input", override: (made) => adjust(made.jsonSchema, made.zodSchema) })
    : (schema as Schema)["~standard"].jsonSchema.input({ target: "draft-2020-12" });
  return withoutRootReference(rest);
}, new WeakMap());

/** A schema with an `id` comes out as a `$ref`, and services want an object at the root. */
function withoutRootReference({ $ref, ...rest }: JsonSchema): JsonSchema {
  const target = typeof $ref === "string" && referent($ref, rest);
  return isObject(target) ? withoutRootReference({ ...target, ...rest }) : rest;
}

function adjust(jsonSchema: z.core.JSONSchema.BaseSchema, zodSchema: object): void {
  // zod gives every integer the bounds of a safe one. They cost tokens, and small models copy them.
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  // An older copy of zod keeps its descriptions where this one does not look.
  const { description } = zodSchema as { description?: string };
  if (description) jsonSchema.description ??= description;
}
