export { ask } from "./ask.js";
export type { ReviewOptions } from "./options.js";
export { toMarkdown } from "./report/markdown.js";
export { toSarif } from "./report/sarif.js";
export { review } from "./review.js";
export { builtinAgents } from "./roles/builtin.js";
export type { Finding, Proof, ProofRun, Review, Severity } from "./types.js";
