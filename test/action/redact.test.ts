import { expect, test } from "vitest";
import { redactor } from "../../src/forge/redact.js";

test.each([
  ["a key saved with a line end", { modelKeys: ["made-up-key\n"] }, "made-up-key"],
  ["a key that holds another", { modelKeys: ["made-up-key", "made-up-key-longer"] }, "made-up-key-longer"],
  ["a key in a header", { headerValues: [" Bearer  made-up-key"] }, "made-up-key"],
])("%s is taken out whole", (_, secrets, text) => {
  const redact = redactor({ tokens: [], modelKeys: [], headerValues: [], ...secrets });

  expect(redact(`It is ${text}.`)).toBe("It is [redacted].");
});
