// A tool is a schema and a function. This one does a sum that models get wrong.
import { tool } from "mino-sdk";
import { z } from "zod";

const DAY_MS = 24 * 60 * 60 * 1000;

export const daysBetween = tool({
  name: "days_between",
  description: "Count the days from one date to another.",
  input: z.object({ from: z.iso.date(), to: z.iso.date() }),
  // It changes nothing, so it runs without asking.
  readOnly: true,
  execute: ({ from, to }) => ({ days: (Date.parse(to) - Date.parse(from)) / DAY_MS }),
});
