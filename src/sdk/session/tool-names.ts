import { SUBMIT_RESULT } from "../log/turn-state.js";

export const PROJECT_TOOLS = [
  "read_file",
  "list_files",
  "search_files",
  "write_file",
  "edit_file",
  "bash",
] as const;

// Policies trust these names, so no custom tool takes one, even where the built-in is not offered.
export const BUILT_IN_TOOLS = [
  ...PROJECT_TOOLS,
  "skill_view",
  "memory_view",
  "memory_save",
  "spawn_agent",
  "wait_agents",
  "stop_agents",
  SUBMIT_RESULT,
] as const;
