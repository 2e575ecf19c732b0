import { existsSync } from "node:fs";
import * as z from "zod";
import { attempt } from "../../../util/paths.js";
import { resolvePath } from "../../workspace/paths.js";
import type { Workspace } from "../../workspace/workspace.js";
import { defineTool } from "../agent-tool.js";
import { scopeArguments } from "./arguments.js";
import { Page, showPath } from "./page.js";
import { type FilesInScope, scopedAction } from "./scope.js";

const MAX_FILES = 1000;

export const listFiles = defineTool({
  name: "list_files",
  description: "List the files under a folder, at any depth, sorted. Leaves out what .gitignore excludes.",
  input: z.strictObject(scopeArguments),
  readOnly: true,
  inspect: (input, context) => scopedAction(input, context, (scope) => list(scope, context.workspace)),
});

async function list({ files, mayShow }: FilesInScope, workspace: Workspace): Promise<string> {
  const page = new Page(MAX_FILES);
  for (const file of files) {
    if (isReachable(file, workspace) && (await mayShow(file, "name")) && !page.add(showPath(file))) break;
  }
  const note = `Cut after ${page.lines.length} of ${files.length} files. Narrow the path or glob for the rest.`;
  return page.text(note) || "No files found.";
}

/** Drops links to closed places, and names that git saw through a folder swapped for a link. */
const isReachable = (file: string, workspace: Workspace) =>
  attempt(() => existsSync(resolvePath(workspace, `./${file}`).real));
