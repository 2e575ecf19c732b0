import { existsSync, lstatSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type AgentDefinition, listAgents } from "mino-sdk";
import { builtinAgents } from "mino-sdk/review";
import { stringify } from "yaml";
import { repositoryTop } from "../../git/top.js";
import { attempt, makeFolder } from "../../util/paths.js";
import { explain, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { paint, print, safe } from "../output/terminal.js";
import { projectOf } from "../settings/options.js";
import { describeBench } from "./bench-file.js";
import { Folder } from "./folder.js";
import { pipelineFor } from "./pipeline.js";
import { chooseSource, withSource } from "./source.js";

export async function init(flags: Flags & { from?: string }): Promise<void> {
  const cwd = projectOf(flags);
  // A bench runs its commands at the top of the repository, and a forge looks for pipelines there.
  const top = repositoryTop(cwd) ?? cwd;
  const bench = describeBench(await Folder.open(top));
  const pipeline = await pipelineFor(top, bench);
  const { path, advice } = pipeline;
  const exists = existsSync(join(top, path));
  const source = exists ? undefined : await chooseSource(flags.from);
  const text = source ? withSource(pipeline, source) : pipeline.text;
  const { agents } = await listAgents({ cwd });
  for (const role of builtinAgents) {
    // The project may have this role under another spelling, such as Explorer.agent.md.
    const existing = agents.find(({ name }) => name === role.name)?.source;
    create(cwd, existing ?? `.agents/agents/${role.name}.md`, roleFile(role));
  }
  // A second spelling beside the project's own would make both unusable.
  const spelling = attempt(() => readdirSync(join(top, ".agents")))?.find((name) =>
    /^bench\.ya?ml$/i.test(name),
  );
  create(top, `.agents/${spelling ?? "bench.yml"}`, bench.text);
  if (source || exists) create(top, path, text);
  print(
    "\nRead .agents/bench.yml, and try it with mino doctor. Reviews follow it once it is on the base branch.",
  );
  print("Edit the roles to suit the project, and try them with mino review.");
  const missing = `${path} is not written, since it must name the repository that holds Mino. Run mino init --from OWNER/mino`;
  for (const step of source || exists ? advice : [missing]) print(safe(step));
}

function roleFile({ prompt = "", ...frontMatter }: AgentDefinition): string {
  return `---\n${stringify(frontMatter, { lineWidth: 0 })}---\n${prompt.trim()}\n`;
}

function create(cwd: string, name: string, text: string): void {
  const path = join(cwd, name);
  if (lstatSync(path, { throwIfNoEntry: false })) {
    print(`${paint("dim", "Kept ")} ${safe(name)}`);
    return;
  }
  try {
    makeFolder(dirname(path));
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw usageError(
      `Cannot write ${path}. Name a folder that you can write to with --cwd. ${explain(error)}`,
    );
  }
  print(`${paint("green", "Wrote")} ${name}`);
}
