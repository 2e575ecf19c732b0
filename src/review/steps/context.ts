import type { Part } from "../diff/parts.js";
import type { OpenChange } from "../open.js";
import type { Prompts } from "./prompts.js";
import type { TaskRunner } from "./tasks.js";

/** What every step of a review is given. */
export interface StepContext extends OpenChange {
  tasks: TaskRunner;
  prompts: Prompts;
  /** Where the names that a part changes are used. */
  usesOf(part: Part): string;
}
