import { join } from "node:path";
import { minoHome } from "mino-sdk";
import * as z from "zod";
import { APIS, EFFORTS, parseDollars } from "../../providers/settings.js";
import { knownKeys } from "../../util/known-keys.js";
import { parseVariable } from "../../util/variables.js";
import { readJson } from "./files.js";

const text = z.string().trim().optional();

/** Accepts a whole number, with or without quotes. */
function amount(most = Number.MAX_SAFE_INTEGER) {
  const unquote = (value: unknown) =>
    typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  return z.preprocess(unquote, z.int().min(0).max(most)).optional();
}

const dollars = z.preprocess(
  (value) => (typeof value === "string" ? parseDollars(value) : value),
  z.number("Expected US dollars, such as 2.5").min(0),
);

function choice<const Name extends string>(choices: readonly Name[]) {
  return z.string().trim().toLowerCase().pipe(z.enum(choices)).optional();
}

export const serviceUrl = z.url({
  protocol: /^https?$/,
  error: "Expected a URL that starts with http:// or https://",
});

/** As elsewhere in the file, 0 means the default. */
const limit = amount()
  .transform((value) => value || undefined)
  .optional();

const names = z.array(z.string().trim().min(1)).optional();

const variables = z.union(
  [
    z.record(z.string(), z.string()),
    z.array(z.string().refine(parseVariable, "Expected NAME or NAME=VALUE")),
  ],
  {
    error: 'Expected {"NAME": "value"}, or a list of "NAME" and "NAME=value"',
  },
);

const configSchema = knownKeys({
  model: text,
  base_url: serviceUrl.optional(),
  api_key: text,
  api: choice(APIS),
  agent_models: z.record(z.string().trim().min(1), z.string().trim().min(1)).optional(),
  effort: choice(EFFORTS),
  max_output_tokens: amount(),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.looseObject({}).optional(),
  price: knownKeys({
    input: dollars,
    output: dollars,
    cachedInput: dollars.optional(),
    cacheWrite: dollars.optional(),
  }).optional(),
  max_cost: dollars.optional(),
  context_window: amount(),
  max_concurrent_subagents: amount(10),
  max_requests: amount(),
  max_tool_calls: amount(),
  sandbox: knownKeys({
    hosts: names,
    readable: names,
    writable: names,
    env: variables.optional(),
    limits: knownKeys({ memoryMb: limit, processes: limit, tempMb: limit }).optional(),
  }).optional(),
});

export type Config = z.output<typeof configSchema>;

export function configPath(): string {
  return join(minoHome(), "config.json");
}

export function readConfig(): Promise<Config> {
  return readJson(configPath(), configSchema);
}
