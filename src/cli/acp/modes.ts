import { RequestError, type SessionConfigOption, type SessionModeState } from "@agentclientprotocol/sdk";
import type { Mode } from "mino-sdk";
import { MODES } from "../flags.js";

export const MODE_OPTION = "mode";

const LABELS: Record<Mode, { name: string; description: string }> = {
  manual: { name: "Manual", description: "Reads run; everything else asks." },
  "accept-edits": { name: "Accept edits", description: "Edits and sandboxed commands run without asking." },
  bypass: { name: "Bypass", description: "Every call runs without asking." },
};

/** The protocol has an older and a newer way to offer modes, and editors differ in which they read. */
export function modeState(mode: Mode): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
  const options = MODES.map((value) => ({ value, ...LABELS[value] }));
  return {
    modes: { currentModeId: mode, availableModes: MODES.map((id) => ({ id, ...LABELS[id] })) },
    configOptions: [
      { id: MODE_OPTION, name: "Mode", category: "mode", type: "select", currentValue: mode, options },
    ],
  };
}

export function parseMode(name: unknown): Mode {
  const mode = MODES.find((mode) => mode === name);
  if (!mode) throw RequestError.invalidParams(undefined, `The modes are ${MODES.join(", ")}.`);
  return mode;
}
