import type { AgentDefinition } from "../../sdk/catalog/entries.js";
import { parseRole } from "../../sdk/catalog/role-file.js";
import explorer from "./explorer.md?raw";
import reviewer from "./reviewer.md?raw";
import verifier from "./verifier.md?raw";

/** explorer, reviewer and verifier; pass them as `agents` to use them in any session. */
export const builtinAgents: readonly AgentDefinition[] = [
  parseRole("explorer.md", explorer),
  parseRole("reviewer.md", reviewer),
  parseRole("verifier.md", verifier),
];
