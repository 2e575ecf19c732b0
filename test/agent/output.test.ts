import { expect, test } from "vitest";
import { z } from "zod";
import { call, start } from "../support/session.js";

const output = z.object({ owners: z.array(z.string()), sure: z.boolean().default(true) });
const submit = (input) => call("submit_result", input);

test("a valid submission ends the turn, unasked, whatever the allowed tools and limits", async () => {
  const { session, model } = await start([submit({ owners: ["b", "a"] })], {
    allowedTools: [],
    limits: { requests: 1, toolCalls: 0 },
  });

  const result = await session.run("Who?", { output });

  expect(result.output).toEqual({ owners: ["b", "a"], sure: true });
  expect(result.output.owners.sort()).toEqual(["a", "b"]);
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["submit_result"]);
});

test.each([
  [z.array(z.number()), [1, 2]],
  [z.string().nullable(), null],
  [z.boolean(), false],
  [z.union([z.object({ a: z.number() }), z.object({ b: z.number() })]), { b: 1 }],
])("a schema that is not an object is wrapped (%#)", async (output, result) => {
  const { session, model } = await start([submit({ result })]);

  expect((await session.run("What?", { output })).output).toEqual(result);
  expect(model.requests[0].tools.at(-1).parameters).toMatchObject({ type: "object", required: ["result"] });
});

test("a plain answer and an invalid call are each sent back with the reason", async () => {
  const { session, model } = await start(["Ann.", submit({ owners: "Ann" }), submit({ owners: ["Ann"] })]);

  expect((await session.run("Who?", { output })).output.owners).toEqual(["Ann"]);
  expect(model.requests[1].messages.at(-1).text).toContain("submit_result");
  expect(model.requests[2].messages.at(-1).text).toContain("owners: Invalid input: expected array");
});

test("the third bad answer is invalid_output", async () => {
  const { session, model } = await start(() => submit({}));

  await expect(session.run("Who?", { output })).rejects.toMatchObject({ code: "invalid_output" });
  expect(model.requests).toHaveLength(3);
});

test("a schema with no JSON form is refused by name", async () => {
  const { session } = await start([]);

  await expect(session.run("When?", { output: z.date() })).rejects.toThrow(
    /output: Date cannot be represented/,
  );
  await expect(session.run("What?", { output: { type: "object" } })).rejects.toThrow(
    /output: Expected a zod 4 schema/,
  );
});
