import type { OpenChange } from "../open.js";
import type { Prompts } from "./prompts.js";
import type { TaskRunner } from "./tasks.js";

/** What every step of a review is given. */
export interface StepContext extends OpenChange {
  tasks: TaskRunner;
  prompts: Prompts;
  /** The files that are reviewed anew. Undefined if the change and the settings are those that were last reviewed. */
  news: string[] | undefined;
  /** What the change's own tests show. They run once, when the first reviewer needs them. */
  ownTests(): Promise<string>;
}
