import { z } from "zod";

const rate = z.number("Expected US dollars per million tokens").nonnegative();

export const priceOption = z.strictObject({
  input: rate,
  output: rate,
  cachedInput: rate.optional(),
  cacheWrite: rate.optional(),
});
