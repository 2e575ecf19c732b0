import { z } from "zod";
import { connect as connectMino } from "./mino.js";

export const connect = (baseURL, scenario) =>
  connectMino(baseURL, scenario, { input: z.object({ entry: z.number() }) });
