import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { start } from "../support/session.js";

async function ask(options) {
  const { session, model, eventsOf } = await start(["Done."], options);
  await session.run("Hi.");
  const [{ instructions, messages }] = model.requests;
  return { instructions, texts: messages.map(({ text }) => text), notices: eventsOf("notice") };
}

test("AGENTS.md comes before the question as labelled data, not as an instruction", async () => {
  const { instructions, texts } = await ask({
    cwd: project({ "AGENTS.md": "\uFEFFUse tabs.\r\nTest.\r\n" }),
  });

  expect(texts).toEqual([expect.stringMatching(/^Project file "AGENTS.md".*:\nUse tabs.\nTest.$/), "Hi."]);
  expect(instructions).not.toContain("Use tabs.");
});

test("absent and empty files add nothing", async () => {
  const options = { cwd: project({ "empty.md": "\n" }), contextFiles: ["AGENTS.md", "empty.md"] };
  expect(await ask(options)).toMatchObject({ texts: ["Hi."], notices: [] });
});

test.each([
  ["outside the project", () => join(project({ far: "Far." }), "far")],
  ["protected", () => ".env"],
  ["protected", () => "home/config.json"],
  ["over 64 KiB", () => "big.md"],
])("a link to a file that is %s is left out, with a notice (%#)", async (cause, target) => {
  const cwd = project({ ".env": "A=1", "home/config.json": "{}", "big.md": "x".repeat(65_537) });
  symlinkSync(target(), join(cwd, "AGENTS.md"));

  expect(await ask({ cwd, home: join(cwd, "home") })).toMatchObject({
    texts: ["Hi."],
    notices: [{ message: expect.stringContaining(cause) }],
  });
});
