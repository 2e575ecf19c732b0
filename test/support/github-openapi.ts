import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";

// The package's entry point would load every edition of the description, some 400 MB.
const file = createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json");
const { paths, components } = JSON.parse(readFileSync(file, "utf8"));
const bodies = new Ajv({ strict: false, validateFormats: false });
const parameters = new Ajv({ strict: false, validateFormats: false, coerceTypes: true });

/** GitHub ignores a field that it does not know, so a misspelt one would go unnoticed. */
function closed(schema) {
  return JSON.parse(JSON.stringify(schema), (_, value) =>
    value?.properties ? { additionalProperties: false, ...value } : value,
  );
}

function check(ajv, schema) {
  const validate = ajv.compile(closed(schema));
  return (value) => (validate(value) ? undefined : ajv.errorsText(validate.errors));
}

/** These operations of GitHub's own description, each with a check that names what is wrong in a request. */
export function operations(ids: string[]) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods)
      .filter(([, { operationId }]) => ids.includes(operationId))
      .map(([method, { operationId, requestBody, parameters: listed }]) => {
        const named = listed.map((each) => components.parameters[each.$ref?.split("/").at(-1)] ?? each);
        const properties = Object.fromEntries(named.map(({ name, schema }) => [name, schema]));
        const checkParameters = check(parameters, { type: "object", properties });
        const checkBody = check(bodies, requestBody?.content["application/json"].schema ?? {});
        return {
          id: operationId,
          method: method.toUpperCase(),
          pattern: new RegExp(`^${path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
          fault: (params, body) => checkParameters(params) ?? checkBody(body),
        };
      }),
  );
}
