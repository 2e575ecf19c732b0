// Reads how the project's own CI runs its tests, and the containers that it or a Compose file starts for them.
import * as z from "zod";
import type { Folder } from "./folder.js";

const RUNS_TESTS =
  /\b(pytest|tox|phpunit|pest|rspec|vitest|jest|mocha|(npm|pnpm|yarn|bun|make|go|cargo|hatch|rake|rails|artisan|composer|manage\.py|mvn|gradlew)( run| run-script)? tests?|tests?[\w-]*\.sh)\b/;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const assignments = z
  .array(z.string())
  .transform((list) => Object.fromEntries(list.map((each) => each.split(/=(.*)/s, 2))));
const variables = z
  .union([assignments, z.unknown()])
  .pipe(z.record(z.string(), scalar.catch("")))
  .catch({});
const text = z.string().catch("");

/** GitHub writes `env`, Compose `environment`, and GitLab `variables` and `name`. */
const container = z.union([
  z.string().transform((image) => ({ image, env: {} })),
  z
    .object({ image: text, name: text, env: variables, environment: variables, variables })
    .transform((each) => ({
      image: each.image || each.name,
      env: { ...each.env, ...each.environment, ...each.variables },
    })),
]);
const containers = z.record(z.string(), container).catch({});

const step = z.object({
  name: text,
  run: text,
  uses: text,
  if: z.unknown().optional(),
  env: variables,
  "working-directory": text,
});
const defaults = z
  .object({ run: z.object({ "working-directory": z.string() }) })
  .optional()
  .catch(undefined);
const workflow = z.object({
  env: variables,
  defaults,
  jobs: z.record(
    z.string(),
    z.object({ env: variables, defaults, services: containers, steps: z.array(step).catch([]) }),
  ),
});
const gitLabJob = z.object({
  variables,
  services: z.array(container).catch([]),
  before_script: z.array(text).catch([]),
  script: z.union([z.string(), z.array(text)]),
});

export interface Container {
  /** The host name under which other containers reach it. */
  host: string;
  image: string;
  env: Record<string, string>;
}

export interface TestJob {
  /** The steps that always run before the tests. */
  before: { name: string; run: string; uses: string; folder: string }[];
  /** The command that runs the tests. */
  test: string;
  env: Record<string, string>;
  containers: Container[];
}

/** The first job that runs tests, taking unit tests before those that need a whole deployment. */
export function findTestJob(project: Folder): TestJob | undefined {
  const jobs = [...workflowJobs(project), ...gitLabJobs(project)];
  return (
    jobs.find(({ label }) => !/e2e|integration|playwright|docker|release|deploy/i.test(label)) ?? jobs[0]
  )?.job;
}

function workflowJobs(project: Folder) {
  return project.matching(/^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/).flatMap((path) => {
    const file = project.data(path, workflow);
    return Object.entries(file?.jobs ?? {}).flatMap(([id, { env, defaults, services, steps }]) => {
      const test = steps.find(({ run }) => runsTests(run));
      if (!test) return [];
      const usual = (defaults ?? file?.defaults)?.run["working-directory"] ?? "";
      const job: TestJob = {
        before: steps
          .slice(0, steps.indexOf(test))
          .filter((each) => each.if === undefined)
          .map((each) => ({ ...each, folder: each["working-directory"] || usual })),
        test: test.run,
        env: { ...file?.env, ...env, ...test.env },
        containers: named(services),
      };
      return { label: `${path} ${id}`, job };
    });
  });
}

function gitLabJobs(project: Folder) {
  const file = project.data(".gitlab-ci.yml", z.record(z.string(), z.unknown())) ?? {};
  return Object.entries(file).flatMap(([label, value]) => {
    const { data } = gitLabJob.safeParse({ services: file.services, ...Object(value) });
    const lines = data ? [...data.before_script, data.script].flat() : [];
    const test = lines.find(runsTests);
    if (!data || !test) return [];
    const env = { ...variables.parse(file.variables), ...data.variables };
    const job: TestJob = {
      before: lines.slice(0, lines.indexOf(test)).map((run) => ({ name: "", run, uses: "", folder: "" })),
      test,
      env,
      // GitLab gives a job's variables to its services too.
      containers: data.services.map((each) => ({
        host: each.image.replace(/:.*/, ""),
        image: each.image,
        env: { ...env, ...each.env },
      })),
    };
    return { label, job };
  });
}

export function composeContainers(project: Folder): Container[] {
  const path = project.matching(/^(docker-)?compose\.ya?ml$/)[0];
  return named((path && project.data(path, z.object({ services: containers }))?.services) || {});
}

const runsTests = (script: string) =>
  script.split("\n").some((line) => RUNS_TESTS.test(line) && !/\b(install|add|require)\b(?!.*&&)/.test(line));

const named = (services: z.infer<typeof containers>): Container[] =>
  Object.entries(services).map(([host, each]) => ({ host, ...each }));
