import type { AgentDefinition } from "../catalog/entries.js";
import { parseRole } from "../catalog/role-file.js";
import explorer from "./roles/explorer.md?raw";
import reviewer from "./roles/reviewer.md?raw";
import verifier from "./roles/verifier.md?raw";

/** explorer, reviewer and verifier; pass them as `agents` to use them in any session. */
export const builtinAgents: readonly AgentDefinition[] = [
  parseRole("explorer.md", explorer),
  parseRole("reviewer.md", reviewer),
  parseRole("verifier.md", verifier),
];
