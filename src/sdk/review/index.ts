export type { Finding, Review, Severity } from "./types.js";
