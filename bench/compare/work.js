// The work that every contender does. The URL's first folder tells the server which scenario to play.

export const INSTRUCTIONS = "You look things up.";
export const QUESTION = "Look everything up.";
export const DELTA = "word ";

export const LOOKUP = { name: "lookup", description: "Looks up one entry." };
export const PARAMETERS = { type: "object", properties: { entry: { type: "number" } }, required: ["entry"] };
export const lookup = ({ entry }) => `entry ${entry}: ${"text ".repeat(40)}`;

export const SCENARIOS = {
  start: { sessions: 1, steps: 0, deltas: 1 },
  steps: { sessions: 1, steps: 500, deltas: 1 },
  deltas: { sessions: 1, steps: 0, deltas: 50_000 },
  sessions: { sessions: 200, steps: 5, deltas: 20 },
};
