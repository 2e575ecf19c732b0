export const MODES = ["manual", "accept-edits", "bypass"] as const;

export type Mode = (typeof MODES)[number];

/** "confined" changes only the project, as an edit or a sandboxed command does; "open" may do anything. */
export type Effect = "read" | "confined" | "open";

export function decide(effect: Effect, mode: Mode): "run" | "ask" {
  if (effect === "read" || mode === "bypass") return "run";
  return effect === "confined" && mode === "accept-edits" ? "run" : "ask";
}
