import type { Catalogs } from "../catalog/entries.js";
import type { SessionLogs } from "../log/session-logs.js";
import type { AgentTool } from "../tools/agent-tool.js";
import { bashTool } from "../tools/bash.js";
import { fileTools } from "../tools/files/index.js";
import { withRules } from "../tools/files/with-rules.js";
import type { Workspace } from "../workspace/workspace.js";
import { reportSkipped } from "./catalogs.js";
import type { CheckedOptions } from "./options.js";

export interface ProjectContext {
  workspace: Workspace;
  catalogs: Catalogs;
  notice(message: string): void;
  logs: SessionLogs;
}

/** The file tools and `bash`. Only a session that offers one of them loads this file, and the sandbox with it. */
export function projectTools(
  { sandbox, limits, defaultCommandSeconds, home, contextFiles, catalogRoot, approveHost }: CheckedOptions,
  { catalogs, notice, logs, workspace }: ProjectContext,
): AgentTool[] {
  const files = contextFiles
    ? fileTools
    : withRules(
        fileTools,
        (taskCwd) => ({ root: catalogRoot ?? taskCwd ?? catalogs.root, home, readable: sandbox.readable }),
        { messages: () => logs.main.state.messages, onSkipped: (skipped) => reportSkipped(skipped, notice) },
      );
  return [
    ...files,
    bashTool({
      sandbox,
      commandSeconds: limits.commandSeconds,
      defaultCommandSeconds,
      notice,
      approveHost,
      isOnBench: workspace.isCheckout,
    }),
  ];
}
