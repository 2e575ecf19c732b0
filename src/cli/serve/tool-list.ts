// Describes a task's tools in few words, since JSON Schemas would often need a page of their own.
import type { ModelRequest } from "mino-sdk";

interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

/** Every coding agent knows tools like these, so the names of their keys say enough. */
const FAMILIAR = ["read_file", "list_files", "search_files"];

export function describeTool({ name, description, parameters }: ModelRequest["tools"][number]): string {
  const isFamiliar = FAMILIAR.includes(name);
  const summary = isFamiliar || name === "submit_result" ? "" : `: ${description}`;
  return `- ${name} ${typeOf(parameters as Schema, !isFamiliar)}${summary}`;
}

/** Writes a schema as a TypeScript type. Only optional keys may be null, so that is left unsaid. */
function typeOf(schema: Schema, withDescriptions: boolean): string {
  const { anyOf, items, properties, required = [] } = schema;
  const inner = (each: Schema) => typeOf(each, withDescriptions);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join("|");
  if (items) return `${inner(items)}[]`;
  if (!properties)
    return (anyOf?.map(inner) ?? [schema.type].flat()).filter((type) => type && type !== "null").join("|");
  const keys = Object.entries(properties).map(([key, value]) => {
    const comment = withDescriptions && value.description ? ` /* ${value.description} */` : "";
    return `${key}${required.includes(key) ? "" : "?"}: ${inner(value)}${comment}`;
  });
  return `{${keys.join(", ")}}`;
}
