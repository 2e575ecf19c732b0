import { z } from "zod";
import { plural } from "../../../util/text.js";
import { pathFailure } from "../../workspace/files.js";
import { defineTool } from "../agent-tool.js";
import { filePath, fileText } from "./arguments.js";
import { changeAction } from "./change.js";
import { showPath } from "./page.js";

export const writeFile = defineTool({
  name: "write_file",
  description: "Write a whole file, creating its folders. To change part of a file, use edit_file.",
  input: z.strictObject({
    path: filePath.refine((path) => !path.endsWith("/"), "Must name a file, not a folder"),
    content: fileText,
    mode: z.enum(["create", "overwrite"]).describe('"create" fails if the file exists.'),
  }),
  inspect: ({ path, content, mode }, { workspace }) =>
    changeAction(workspace, {
      path,
      merges: false,
      plan({ stats }, target) {
        if (stats && mode === "create") {
          throw pathFailure(target, 'already exists. Use edit_file, or mode "overwrite" to replace it.');
        }
        const size = plural(Buffer.byteLength(content), "byte");
        return {
          text: content,
          result: `${stats ? "Overwrote" : "Created"} ${showPath(target.relative)} (${size}).`,
        };
      },
    }),
});
