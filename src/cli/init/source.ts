// Chooses the repository from which a pipeline gets Mino.
import { createInterface } from "node:readline/promises";
import manifest from "../../../package.json" with { type: "json" };
import { usageError } from "../exit.js";
import type { Pipeline } from "./pipeline.js";

type Source = { server: string; repo: string; ref: string };

/** The parts go into YAML and a shell's command, so they hold nothing that either would read. */
const SOURCE =
  /^(?:(?<server>https?:\/\/[\w.:-]+)\/|(?![^/]*\.))(?<repo>\w[\w.-]*(?:\/[\w.-]+)+)\/?(?:@(?<ref>\w[\w./-]*))?$/;

/** Takes the flag, or else the release that this is, or else asks. Returns undefined if nobody can say. */
export async function chooseSource(flag: string | undefined): Promise<Source | undefined> {
  // Only a release's manifest names its repository.
  const { repository, version }: { repository?: { url: string }; version: string } = manifest;
  const released = repository && `${repository.url.replace("git+", "")}@v${version}`;
  const text = flag ?? released ?? (await ask());
  if (text === undefined) return undefined;
  // The address may be one to clone, or that of a branch's page.
  const plain = text
    .trim()
    .replace(/\.git\/?(?=@|$)/, "")
    .replace(/(?<=\/\/[^/]+\/[^/]+\/.+?)(\/-)?\/tree\//, "@");
  const found = SOURCE.exec(plain)?.groups ?? {};
  const { server = "https://github.com", repo, ref = "main" } = found;
  if (repo) return { server, repo, ref };
  throw usageError(
    "Name Mino's repository as acme/mino, acme/mino@v1.2.3 or https://git.example.com/acme/mino.",
  );
}

async function ask(): Promise<string | undefined> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return undefined;
  const editor = createInterface(process.stdin, process.stdout);
  editor.setPrompt(
    "Which repository holds Mino, for CI to get it from? (OWNER/mino or a URL; Enter for no pipeline) ",
  );
  editor.on("SIGINT", () => process.kill(process.pid, "SIGINT")).prompt();
  const { value: line } = await editor[Symbol.asyncIterator]().next();
  editor.close();
  return line?.trim() || undefined;
}

/** Puts the source into a pipeline's text, in place of the one that it names. */
export function withSource({ text, actionServers }: Pipeline, { server, repo, ref }: Source): string {
  // A workflow names no server, so there the same name would be someone else's repository.
  if (actionServers && !actionServers.includes(server))
    throw usageError(
      `GitHub cannot run an Action from ${server}. Name a copy of Mino on GitHub with --from.`,
    );
  return text
    .replace(/^ *#.* is a placeholder.*\n/m, "")
    .replace(/(?<=uses: )\S+(?=\n +with:\n +model:)/, `${repo}@${ref}`)
    .replace(/(?<=git fetch --quiet --depth 1 ).*/, `${server}/${repo}.git ${ref}`);
}
