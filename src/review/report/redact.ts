import { type Redact, redactJson, redactor } from "../../util/redact.js";
import { knownSecrets } from "../../util/secrets.js";
import type { Finding, Review } from "../types.js";

/** Returns the review as it may be shown. A suggestion with a secret goes whole, or "[redacted]" could be committed. */
export function redactReview(review: Review, redact: Redact = redactor(knownSecrets())): Review {
  const safe = (finding: Finding): Finding => {
    const { suggestion = "", ...rest } = finding;
    return redact(suggestion) === suggestion ? finding : rest;
  };
  const { findings, unproved, questions, preexisting } = review;
  const lists = {
    findings: findings.map(safe),
    unproved: unproved?.map(safe),
    questions: questions?.map(safe),
    preexisting: preexisting?.map(safe),
  };
  return redactJson({ ...review, ...lists }, redact);
}
