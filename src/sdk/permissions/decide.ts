export const MODES = ["manual", "accept-edits", "bypass"] as const;

/** What runs unasked: reads in "manual", also edits and sandboxed commands in "accept-edits", all in "bypass". */
export type Mode = (typeof MODES)[number];

/** "confined" changes only the project's files, as an edit or most sandboxed commands do; "open" may do more. */
export type Effect = "read" | "confined" | "open";

export function decide(effect: Effect, mode: Mode): "run" | "ask" {
  if (effect === "read" || mode === "bypass") return "run";
  return effect === "confined" && mode === "accept-edits" ? "run" : "ask";
}
