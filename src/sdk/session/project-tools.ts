import type { AgentTool } from "../tools/agent-tool.js";
import { bashTool } from "../tools/bash.js";
import { fileTools } from "../tools/files/index.js";
import { withRules } from "../tools/files/with-rules.js";
import { reportSkipped } from "./catalogs.js";
import type { CheckedOptions } from "./options.js";
import type { ToolboxContext } from "./toolbox.js";

/** The file tools and `bash`. Only a session that offers one of them loads this file, and the sandbox with it. */
export function projectTools(
  { sandbox, limits, home, contextFiles }: CheckedOptions,
  { workspace, catalogs, notice, logs }: ToolboxContext,
): AgentTool[] {
  const files = contextFiles
    ? fileTools
    : withRules(
        fileTools,
        { root: catalogs.root, home, readable: sandbox.readable },
        { messages: () => logs.main.state.messages, onSkipped: (skipped) => reportSkipped(skipped, notice) },
      );
  return [
    ...files,
    bashTool({ sandbox, commandSeconds: limits.commandSeconds, inReview: workspace.inReview }),
  ];
}
