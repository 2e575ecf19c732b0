// GitHub Copilot names a tool alone (`editFiles`), under its set (`edit/editFiles`), or by the set (`edit`).

const EDITING = ["edit_file", "write_file"];
const FINDING = ["search_files", "list_files"];

const TOOLS = new Map(
  Object.entries({
    readfile: ["read_file"],
    view: ["read_file"],
    notebookread: ["read_file"],
    search: FINDING,
    codebase: ["read_file", ...FINDING],
    textsearch: ["search_files"],
    usages: ["search_files"],
    filesearch: ["list_files"],
    listdirectory: ["list_files"],
    editfiles: EDITING,
    createfile: ["write_file"],
    create: ["write_file"],
    execute: ["bash"],
    shell: ["bash"],
    powershell: ["bash"],
    runcommands: ["bash"],
    runinterminal: ["bash"],
  }),
);

const SET = /^(read|search|edit|execute|runCommands|runTasks|runNotebooks|web|vscode|agent|browser|new)$/i;

/** Returns our tools of the same power, if there are any. `runTests` has none, since `bash` can do more. */
export function fromCopilot(name: string): string[] | undefined {
  // Copilot's `edit` also creates files. `Edit`, with a capital, is another product's and does not.
  if (name === "edit") return EDITING;
  const [, owner, tool = name] = /^([\w-]+)\/([\w-]+)$/.exec(name) ?? [];
  return owner && !SET.test(owner) ? [`mcp_${owner}_${tool}`] : TOOLS.get(tool.toLowerCase());
}
