// Writes .agents/bench.yml from a project's manifests, its CI and its Compose file.
import { posix } from "node:path";
import { Document } from "yaml";
import { shellWord } from "../../util/text.js";
import { FILES } from "./ecosystem.js";
import { findParts, type Part } from "./ecosystems.js";
import type { Folder } from "./folder.js";
import { type Container, composeContainers, findTestJob, type TestJob } from "./test-job.js";

/** By service, the words that name it in an image, an action or a command. */
const SERVICES = {
  postgres: /\b(postgres(ql)?|postgis|pgvector|timescaledb)\b/,
  redis: /\b(redis|valkey)\b/,
  mysql: /\b(mysql|mariadb)\b/,
};

/** For each key of the file, the comment above it and an example of a value. */
const KEYS = {
  install: ["Needs the network, so it runs only in CI or with --install.", "npm ci"],
  build: ["Runs once for each revision, with no network.", "make generate"],
  services: [
    "Private, and new for each run: postgres, redis, mysql, or { run: COMMAND, port: N }.",
    "[postgres]",
  ],
  start: ["Runs when the services are up.", "make migrate"],
  test: ['"$@" is the test files. With none, all tests run.', 'npm test -- "$@"'],
  env: ["Plain values. No secret belongs here.", "{ APP_ENV: test }"],
};

const GENERATES =
  /\b(codegen|generate|protoc?|buf|compilemessages|(npm|pnpm|yarn|bun)( -r)?( run)? build)\b/i;
const MIGRATES = /migrat|alembic|\bdb:(prepare|setup|schema|create|push|test)/i;

/** A bench has no network here, no Docker and no root, and cannot fill in a workflow's expression. */
const ONLY_IN_CI = /\$\{\{|\bGITHUB_|\b(sudo|docker|curl|wget|install|npm ci|makemigrations)\b/;

const OF_THE_RUNNER = /^(CI|PATH|HOME|\w*(COLORS?|_VERSION))$/;

type Service = keyof typeof SERVICES;

export interface Bench {
  parts: Part[];
  services: string[];
  text: string;
}

export function describeBench(project: Folder): Bench {
  const job = findTestJob(project);
  const parts = findParts(project, [...(job?.before ?? []).map(({ run }) => run), job?.test].join("\n"));
  const containers = containersFor(project, job);
  const services = servicesFor(containers, job);
  const served = containers.filter(({ image }) => services.some((name) => SERVICES[name].test(image)));
  const [main] = parts;
  const testedIn = posix.join(main?.folder ?? "", main?.testedIn ?? "");
  const hasDatabase = services.some((name) => name !== "redis");
  const migrate = stepsLike(MIGRATES, job) || (main?.migrate && within(testedIn, main.migrate));
  const values = {
    install: chain(parts.map(({ folder, install }) => within(folder, install))),
    build:
      stepsLike(GENERATES, job) || chain(parts.map(({ folder, build }) => build && within(folder, build))),
    services,
    start: hasDatabase ? migrate : "",
    test: main?.test && within(testedIn, withFilesFrom(testedIn, main.test)),
    env: Object.assign({}, ...parts.map(({ env }) => env), variablesFor(served, job)),
  };
  return { parts, services, text: render(values) };
}

/** A job that starts no container of its own needs those of the Compose file only if it runs Compose. */
function containersFor(project: Folder, job?: TestJob): Container[] {
  if (job?.containers.length) return job.containers;
  const usesCompose = !job || job.before.some(({ run }) => /docker[ -]compose/.test(run));
  return usesCompose ? composeContainers(project) : [];
}

function servicesFor(containers: Container[], job?: TestJob): Service[] {
  const starters = (job?.before ?? []).flatMap(({ uses, run }) => [
    uses,
    ...(run.match(/\b(systemctl start \S+|service \S+ start|docker run .*|redis-server)/g) ?? []),
  ]);
  const names = [...containers.map(({ image }) => image), ...starters].join("\n");
  const found = (Object.keys(SERVICES) as Service[]).filter((service) => SERVICES[service].test(names));
  // A job with both databases runs the same tests on each.
  return found.filter((service) => service !== "mysql" || !found.includes("postgres"));
}

/** The variables from which a database's image makes its user and database. Mino's services read them too. */
function accountsOf({ env }: Container): [string, string][] {
  return Object.entries(env)
    .filter(([name]) => /^(POSTGRES|MYSQL|MARIADB)_(USER|PASSWORD|ROOT_PASSWORD|DB|DATABASE)$/.test(name))
    .map(([name, value]) => [name.replace("MARIADB", "MYSQL"), value.replace(/^\$\{\w+:?-(.*)\}$/, "$1")]);
}

function stepsLike(pattern: RegExp, job?: TestJob): string {
  const steps = (job?.before ?? []).filter(
    ({ name, run, folder }) => run && pattern.test(`${name} ${run}`) && !ONLY_IN_CI.test(run + folder),
  );
  const oneLine = (script: string) => chain(script.replace(/\\\n\s*/g, "").match(/^[^#\n].*/gm) ?? []);
  const commands = chain(steps.map(({ run, folder }) => within(folder, oneLine(run))));
  // A bench's files have new dates, so uv would build the project again at each run.
  return commands.replace(/\buv run (?!--no-sync)/g, "$&--no-sync ");
}

/** The plain variables of the job and its services. On a bench, every service is on localhost. */
function variablesFor(containers: Container[], job?: TestJob): Record<string, string> {
  const isService = (host: string) => containers.some((container) => container.host === host);
  const plain = [...containers.flatMap(accountsOf), ...Object.entries(job?.env ?? {})].filter(
    ([name, value]) =>
      value && !value.includes("$") && /^[A-Z_][A-Z\d_]*$/.test(name) && !OF_THE_RUNNER.test(name),
  );
  const local = (name: string, value: string) =>
    /HOST|SERVER/.test(name) && isService(value)
      ? "localhost"
      : value.replace(/(?<=@|\/\/)[\w-]+(?=(:\d+)?(\/|$))/, (host) => (isService(host) ? "localhost" : host));
  return Object.fromEntries(plain.map(([name, value]) => [name, local(name, value)]));
}

const chain = (commands: (string | undefined)[]) => commands.filter(Boolean).join(" && ");

const isTop = (folder: string) => posix.normalize(`${folder || "."}/`) === "./";

const within = (folder: string, command: string) =>
  isTop(folder) ? command : `(cd ${shellWord(folder)} && ${command})`;

/** A command that runs in a subfolder needs the files named from there. */
const withFilesFrom = (folder: string, command: string) =>
  isTop(folder) ? command : command.replace(FILES, () => `"\${@#${folder}/}"`);

/** A key with nothing to say is shown as a comment, so that the file teaches its own format. */
function render(values: Record<string, string | object | undefined>): string {
  const entries = Object.entries(KEYS).map(([key, [comment, example]]) => {
    const value = values[key] ?? "";
    const document = new Document({ [key]: value });
    if (Array.isArray(value)) document.set(key, document.createNode(value, { flow: true }));
    const yaml = document.toString({ lineWidth: 0, flowCollectionPadding: false });
    return `# ${comment}\n${Object.keys(value).length > 0 ? yaml : `# ${key}: ${example}\n`}`;
  });
  return ["# How Mino runs this project to prove a finding. Try it with: mino doctor\n", ...entries].join(
    "\n",
  );
}
