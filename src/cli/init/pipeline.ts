// Chooses the pipeline that `mino init` writes, by the forge of the remote.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type ForgeKind, readRemotes } from "mino-sdk/review";
import { parseAllDocuments, stringify } from "yaml";
import gitea from "../../../examples/pipelines/gitea.yml?raw";
import gitlab from "../../../examples/pipelines/gitlab.yml?raw";
import github from "../../../examples/workflows/review.yml?raw";
import { attempt } from "../../util/paths.js";
import type { Bench } from "./bench-file.js";
import { outside } from "./ecosystem.js";

/** `advice` holds what the user has yet to do. `actionServers` are those from which GitHub can take an Action. */
export type Pipeline = { path: string; text: string; advice: string[]; actionServers?: string[] };

/** Where the remote does not tell the forge, these paths of the project do. */
const SIGNS: [string, ForgeKind][] = [
  [".gitlab-ci.yml", "gitlab"],
  [".forgejo", "gitea"],
  [".gitea", "gitea"],
];

/** Only the first of these folders that exists is read, so a new one would turn off the project's workflows. */
const GITEA_FOLDERS = [".forgejo/workflows", ".gitea/workflows", ".github/workflows"];

const NO_GITLAB_FILE = `There is no .gitlab-ci.yml. If your pipeline's file is elsewhere, include Mino's there.
A new one would displace Auto DevOps or an outside CI as the check of a merge. If you use neither, make it with:`;

/** With no other job to join, Mino's must leave the stage .post, or it never runs. */
const ALONE_ON_GITLAB = `mino:
  stage: test
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID || $CI_OPEN_MERGE_REQUESTS == null
`;

export async function pipelineFor(cwd: string, bench: Bench): Promise<Pipeline> {
  const has = (path: string) => existsSync(join(cwd, path));
  const remotes = await readRemotes(cwd);
  const remote = remotes.find(({ name }) => name === "origin") ?? remotes[0];
  const kind = remote?.kind ?? SIGNS.find(([path]) => has(path))?.[1];
  if (kind === "gitea")
    return inNodeImage(bench, `${GITEA_FOLDERS.find(has) ?? ".gitea/workflows"}/mino.yml`, gitea);
  if (kind === "gitlab") return forGitLab(cwd, bench);
  const advice = ["For pull requests, set the model and the key's secret in the workflow."];
  if (remote && !kind)
    advice.push(
      `If ${remote.server} is not GitHub, name it in GITLAB_HOST or GITEA_HOST and run this again.`,
    );
  const actionServers = ["https://github.com", ...(remote ? [remote.server] : [])];
  return { path: ".github/workflows/mino.yml", text: workflowFor(bench), advice, actionServers };
}

/** The review workflow, with steps that install the programs which the bench needs. */
function workflowFor({ parts, services }: Bench): string {
  // GitHub's runners have PostgreSQL and MySQL.
  const redis = services.includes("redis")
    ? [outside("sudo apt-get update && sudo apt-get install -y redis-server")]
    : [];
  const steps = [...parts.flatMap(({ toolchain }) => toolchain), ...redis];
  const yaml = new Set(steps.map((step) => stringify([step], { lineWidth: 0 })));
  const indented = [...yaml].join("").replace(/^(?=.)/gm, " ".repeat(6));
  return github.replace(/(?<=persist-credentials: false\n)/, () => indented);
}

/** The job goes into a file of its own, since even a new .gitlab-ci.yml could displace the checks of a merge. */
function forGitLab(cwd: string, bench: Bench): Pipeline {
  const pipeline = inNodeImage(bench, ".gitlab/mino.yml", gitlab);
  const main = attempt(() => readFileSync(join(cwd, ".gitlab-ci.yml"), "utf8"));
  pipeline.advice.push(...howToInclude(pipeline.path, main));
  return pipeline;
}

function howToInclude(path: string, main: string | undefined): string[] {
  // A file may open with a document that declares its inputs.
  const { include, mino } =
    attempt(() =>
      parseAllDocuments(main ?? "")
        .at(-1)
        ?.toJS(),
    ) ?? {};
  // `include` may be one entry or a list, at any indentation, so a line to add could make the file invalid.
  const lines = stringify({ include: [include ?? [], { local: path }].flat() }, { lineWidth: 0 });
  if (main === undefined) return [`${NO_GITLAB_FILE}\n\n${lines}${ALONE_ON_GITLAB}`];
  if (JSON.stringify(include)?.includes(path)) return [];
  if (mino)
    return [
      `.gitlab-ci.yml has a job named mino. Rename or delete it, and run this again to be told how to include ${path}.`,
    ];
  return [
    `${include ? "Replace include: in .gitlab-ci.yml with this" : "Add this to .gitlab-ci.yml"}:\n\n${lines}`,
  ];
}

/** The job's image has npm and no other toolchain, so the user must add any other. */
function inNodeImage({ parts, services }: Bench, path: string, text: string): Pipeline {
  const advice = [`For reviews in CI, set the variables that ${path} names.`];
  const programs = [...parts.map(({ install }) => install.replace(/^\(| .*/g, "")), ...services];
  const lacking = new Set(programs.filter((name) => name !== "npm"));
  if (lacking.size > 0)
    advice.push(`To have findings proved there, add these to its image: ${[...lacking].join(", ")}.`);
  return { path, text, advice };
}
