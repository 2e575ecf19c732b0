// Checks values against plain JSON Schema. Ajv is slow to load, so import this file only once there is a schema.
import type { ErrorObject, Options } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fullFormats } from "ajv-formats/dist/formats.js";
import * as z from "zod";
import { patternOf } from "./json-schema.js";

const OPTIONS: Options = {
  // Keywords and formats that ajv does not know are only hints.
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  allErrors: true,
  ownProperties: true,
  // Without this, 0.07 would be no multiple of 0.01.
  multipleOfPrecision: 6,
  formats: fullFormats,
  code: { regExp: Object.assign(patternOf, { code: "patternOf" }) },
};

/** Makes a zod schema that accepts what `schema` does. `useDefaults` fills in the value that it is given. */
export function compileJsonSchema(schema: object, options: Options): z.ZodType {
  const text = JSON.stringify(schema, respell);
  // Many schemas do not name their draft. Drafts 2019 and 2020 clash only on how a tuple is written.
  const Ajv = text.includes('"prefixItems":') ? Ajv2020 : Ajv2019;
  const validate = new Ajv({ ...OPTIONS, ...options }).removeKeyword("id").compile(JSON.parse(text));
  return z.unknown().superRefine((value, context) => {
    if (!validate(value)) for (const error of validate.errors ?? []) context.addIssue(issueOf(error));
  });
}

/** Ajv refuses two spellings of OpenAPI 3.0. With `$async` it answers with a promise, which passes for a yes. */
function respell(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value !== "boolean") return value;
  if (key === "exclusiveMinimum") return value ? this.minimum : undefined;
  if (key === "exclusiveMaximum") return value ? this.maximum : undefined;
  return key === "$async" || (key === "nullable" && !this.type) ? undefined : value;
}

function issueOf({ instancePath, message, params }: ErrorObject) {
  const [, ...steps] = instancePath.split("/");
  // Ajv's message leaves out the very values that would let a model correct itself.
  const detail = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
  return {
    code: "custom" as const,
    path: steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
    message: detail === undefined ? message : `${message}: ${JSON.stringify(detail)}`,
  };
}
