import { addUsage, type Usage } from "../sdk/core/usage.js";
import type { Review } from "./types.js";

/** Adds to a review's account what was spent beside it, under this name. */
export function withExtraUsage(review: Review, name: string, usages: Usage[]): Review {
  if (usages.length === 0) return review;
  const extra = usages.reduce(addUsage);
  return {
    ...review,
    usage: addUsage(review.usage, extra),
    usageByAgent: { ...review.usageByAgent, [name]: extra },
  };
}
