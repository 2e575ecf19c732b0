// Reads `.agents/bench.yml`, in which a project says how it is installed, built, started and tested.
import { join } from "node:path";
import * as z from "zod";
import { readText, reasonOf } from "../../sdk/catalog/read.js";
import { MinoError } from "../../sdk/core/errors.js";
import { type Service, scriptShape, servicesShape } from "../../sdk/workspace/service-options.js";
import { isObject } from "../../util/json.js";
import { knownKeys, normalizeKey } from "../../util/known-keys.js";
import { namesIn } from "../../util/paths.js";
import { shellWord } from "../../util/text.js";

/** What `.agents/bench.yml` holds. Each command is bash, and runs in the sandbox at the repository's top. */
export interface BenchFile {
  /** Downloads the dependencies. It reaches the network, so it runs only with the option `install`. */
  install?: string | undefined;
  /** Runs once for each revision, with no network. */
  build?: string | undefined;
  /** Private, and new for each task and each run of a proof. */
  services?: readonly Service[] | undefined;
  /** Runs once the services are up, as a migration does. */
  start?: string | undefined;
  /** Runs the test files in "$@". */
  test?: string | undefined;
  /** Plain values, for every command. */
  env?: Readonly<Record<string, string>> | undefined;
}

const FOLDER = ".agents";
const FILE_NAME = /^bench\.ya?ml$/i;

const NOT_EXPANDED = /\$\{|(^|:)\$[A-Z_]+(?=$|[:/])/;

const command = z
  .string(
    'Expected one command. Join several with &&, or write "|" and put them on indented lines. Put one in quotes if it has a colon and a space, or starts with a bracket',
  )
  .trim()
  .pipe(scriptShape)
  .optional();

const env = z.record(
  z.string().regex(/^[A-Za-z_][\w.-]*$/),
  z
    .string('Expected a value, or "" for an empty one. This file cannot pass on a variable of yours')
    .refine((value) => !value.includes("\0"), "A value cannot hold a NUL character")
    .refine(
      (value) => !NOT_EXPANDED.test(value),
      "Variables are not expanded here. Write the value out, or export it in the command that needs it",
    ),
  {
    error: ({ code }) =>
      code === "invalid_key"
        ? "A name has only letters, digits and underscores"
        : 'Expected "NAME: value" lines, with no dash before them',
  },
);

const KEYS = {
  install: command,
  build: command,
  services: servicesShape.optional(),
  start: command,
  test: command,
  env: env.optional(),
};

/** The option `bench`, which a program gives in place of the file. */
export const benchFileShape = z.strictObject(KEYS);

const OTHER_SERVICE_NAMES: Record<string, string> = { postgresql: "postgres", mariadb: "mysql" };

/** Takes `services` as people type it: one name or a list, in any letter case. */
function typedServices(value: unknown): unknown {
  if (value === undefined || isObject(value)) return value;
  const items = typeof value === "string" ? value.split(",") : [value].flat();
  return items.map((item) => {
    if (typeof item === "string") {
      const name = item.trim().toLowerCase();
      return Object.hasOwn(OTHER_SERVICE_NAMES, name) ? OTHER_SERVICE_NAMES[name] : name;
    }
    if (!isObject(item)) return item;
    const service = Object.fromEntries(Object.entries(item).map(([key, each]) => [normalizeKey(key), each]));
    return { ...service, port: Number(service.port) };
  });
}

const typedFile = knownKeys({ ...KEYS, services: z.preprocess(typedServices, KEYS.services) });

export const isBenchFile = (path: string) =>
  path.startsWith(`${FOLDER}/`) && FILE_NAME.test(path.slice(FOLDER.length + 1));

/** Reads the file in the repository at `top`, if it has one. An error has the line and the next step. */
export async function readBenchFile(top: string): Promise<BenchFile | undefined> {
  const names = namesIn(join(top, FOLDER));
  const [path, other] = names.map((name) => `${FOLDER}/${name}`).filter(isBenchFile);
  if (!path) return undefined;
  const refuse = (message: string) => new MinoError("invalid_input", message);
  if (other) throw refuse(`There are both ${path} and ${other}. Keep one.`);
  let text: string;
  try {
    text = readText({ root: top }, path);
  } catch (error) {
    throw refuse(`${path}: ${reasonOf(error)}`);
  }
  const { parseYaml } = await import("../../util/yaml.js");
  return parseYaml(text, { path, errorFrom: refuse, blank: null, schemaFor: () => typedFile });
}

/** Makes a command of several lines stop at the first that fails, even if its output goes through a pipe. */
export const failingEarly = (command: string) => `set -eo pipefail; ${command}`;

/** The script that runs `test` on these files. */
export function testScript(test: string, files: readonly string[] = []): string {
  // A runner would take a name that starts with a dash for an option.
  const words = files.map((path) => shellWord(path.replace(/^-/, "./-")));
  return failingEarly(`set -- ${words.join(" ")}\n${test}`);
}
