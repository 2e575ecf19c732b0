export { builtinAgents } from "./agents.js";
export { ask } from "./ask.js";
export { toMarkdown } from "./markdown.js";
export type { ReviewOptions } from "./options.js";
export { review } from "./review.js";
export { toSarif } from "./sarif.js";
export type { Finding, Review, Severity } from "./types.js";
