import { tool } from "mino-sdk";
import { expect, test } from "vitest";
import { z } from "zod";
import { project } from "../support/project.js";
import { call, deferred, forever, resultsOf, simpleTool, start, useTool } from "../support/session.js";

const tree = z.object({
  name: z.string().optional(),
  get children() {
    return z.array(tree).optional();
  },
});

const echo = tool({
  name: "echo",
  description: "Returns its input.",
  input: z.object({
    text: z.string().transform((text) => text.toUpperCase()),
    times: z.number().default(1),
    note: z.string().nullish(),
    tree: tree.optional(),
    labels: z.record(z.string(), z.unknown()).optional(),
    trees: z.record(z.string(), tree).optional(),
    pet: z
      .discriminatedUnion("kind", [
        z.object({ kind: z.literal("cat"), name: z.string().optional() }),
        z.object({ kind: z.literal("dog"), name: z.string().nullable(), breed: z.string() }),
      ])
      .optional(),
    shape: z.union([z.object({ radius: z.number() }), z.object({ side: z.number() })]).optional(),
  }),
  readOnly: true,
  execute: (input) => input,
});

async function sent(text) {
  const responses = [
    { text: "", calls: [{ id: "a", name: "echo", arguments: text }] },
    { text: "Done.", calls: [] },
  ];
  const model = { name: "raw", contextWindow: 128_000, respond: async () => responses.shift() };
  const { session } = await start([], { model, tools: [echo] });
  await session.run("Go.");
  return resultsOf(session)[0];
}

test.each([
  ['{"text": "a"}', { text: "A", times: 1 }],
  ['{"text": "a", "times": null, "note": null}', { text: "A", times: 1, note: null }],
  [
    '{"text": "a", "tree": {"children": [{"name": null}]}}',
    { text: "A", times: 1, tree: { children: [{}] } },
  ],
  ['{"text": "a", "trees": {"oak": {"name": null}}}', { text: "A", times: 1, trees: { oak: {} } }],
  ['{"text": "a", "pet": {"kind": "cat", "name": null}}', { text: "A", times: 1, pet: { kind: "cat" } }],
  ['{"text": "a", "labels": {"any": null}}', { text: "A", times: 1, labels: { any: null } }],
  ['{"text": "a", "shape": {"side": 2, "radius": null}}', { text: "A", times: 1, shape: { side: 2 } }],
  ['{"text": "\\\\\\": \\":"}', { text: '\\": ":', times: 1 }],
])("the arguments %s are accepted", async (text, input) => {
  expect(JSON.parse((await sent(text)).text)).toEqual(input);
});

test.each([
  ['{"text": "a"', "Not JSON"],
  ["[]", "one JSON object"],
  ["", "text: Invalid input"],
  ['{"text": null}', "text: Invalid input"],
  ['{"text": "a", "txet": 1}', 'Unknown key "txet". The keys are: text, times'],
  ['{"text": "a", "__proto__": {}}', 'Unknown key "__proto__"'],
  ['{"text": "a", "tree": {"children": [{"nmae": "x"}]}}', 'Unknown key "nmae"'],
  ['{"text": "a", "trees": {"oak": {"nmae": "x"}}}', 'Unknown key "nmae"'],
  ['{"text": "a", "pet": {"kind": "cat", "breed": "x"}}', 'Unknown key "breed". The keys are: kind, name'],
  ['{"text": 1}', "text: Invalid input"],
  ['{"text": "a", "times": ""}', "times: Invalid input"],
  ['{"text": "a", "times": "12345678901234567890"}', "times: Invalid input"],
  ['{"text": "a", "tree": "{\\"nmae\\": 1}"}', 'Unknown key "nmae"'],
  ['{"text": "a", "shape": {"side": "two"}}', "or (side: Invalid input: expected number, received string)"],
  ['{"text": "a", "text": "b"}', "repeated"],
])("the arguments %s are refused with the reason", async (text, reason) => {
  expect(await sent(text)).toMatchObject({
    status: "invalid_arguments",
    text: expect.stringContaining(reason),
  });
});

test("a tool that was not offered is unknown, and the offered ones are listed", async () => {
  expect(await useTool("bash", { command: "true" }, { allowedTools: ["*_files", "!search*"] })).toMatchObject(
    {
      status: "unknown_tool",
      output: 'Unknown tool "bash". The tools are: list_files.',
    },
  );
});

test("a custom tool gets its context, and its throw is a failed result", async () => {
  const cwd = project();
  const tools = [
    simpleTool("where", (_, context) => context),
    simpleTool("broken", () => Promise.reject(new Error("Offline."))),
  ];

  expect(JSON.parse((await useTool("where", {}, { cwd, tools })).output)).toMatchObject({
    cwd,
    callId: "call_1",
  });
  expect(await useTool("broken", {}, { tools })).toMatchObject({ status: "failed", output: "Offline." });
});

test("a long result keeps its start and end, in whole characters, within 64 KiB", async () => {
  const text = `start${"😀".repeat(50_000)}end`;
  const { output } = await useTool("flood", {}, { tools: [simpleTool("flood", () => text)] });

  const [, head, cut, tail] = /^(start(?:😀)+)\n\[truncated (\d+) bytes\]\n((?:😀)+end)$/u.exec(output);
  expect(Buffer.byteLength(output)).toBeLessThanOrEqual(65_536);
  expect(Buffer.byteLength(head + tail) + Number(cut)).toBe(Buffer.byteLength(text));
});

test("an integer is shown with only the bounds that its author gave", async () => {
  const input = z.object({ page: z.int().min(1), offset: z.int() });
  const { session, model } = await start(["Done."], { tools: [{ ...echo, input }], allowedTools: ["echo"] });
  await session.run("Go.");

  expect(model.requests[0].tools[0].parameters.properties).toEqual({
    page: { type: "integer", minimum: 1 },
    offset: { type: "integer" },
  });
});

test("a recursive union is checked a hundred levels deep", async () => {
  const form = (op) => z.object({ op: z.enum([op, op.toUpperCase()]), of: z.array(filter) });
  const filter = z.lazy(() => z.discriminatedUnion("op", ["and", "or", "not"].map(form)));
  const nested = (depth) => ({ op: "and", of: depth > 0 ? [nested(depth - 1)] : [] });
  const tools = [{ ...echo, input: z.object({ filter }) }];

  expect((await useTool("echo", { filter: nested(100) }, { tools })).status).toBe("completed");
});

test("a schema with an id is an object like any other", async () => {
  const input = z.object({ text: z.string() }).meta({ id: "notes/Note" });
  const { session, model } = await start(
    [call("echo", { text: "a" }), call("submit_result", { text: "b" })],
    {
      tools: [{ ...echo, input }],
      allowedTools: ["echo"],
    },
  );

  expect((await session.run("Go.", { output: input })).output).toEqual({ text: "b" });
  expect(resultsOf(session)[0].text).toBe('{"text":"a"}');
  expect(model.requests[0].tools[0].parameters).toMatchObject({ type: "object", required: ["text"] });
});

test("close does not wait for a refinement that never ends", async () => {
  const checking = deferred();
  const input = z.object({}).refine(() => {
    checking.resolve();
    return forever();
  });
  const { session } = await start([call("echo")], { tools: [{ ...echo, input }] });
  const turn = session.run("Go.").catch((error) => error.code);
  await checking.promise;
  await session.close();

  expect(await turn).toBe("cancelled");
});

test.each([
  [{ message: "Over quota.", status: 429 }, "Over quota."],
  [Object.assign(Object.create(null), { status: 429 }), '{"status":429}'],
  [{ size: 1n }, "An error without a message"],
  [new AggregateError([]), "AggregateError"],
  ["Offline.", "Offline."],
])("whatever a tool throws is a failed result with a text (%#)", async (thrown, output) => {
  const tools = [simpleTool("broken", () => Promise.reject(thrown))];

  expect(await useTool("broken", {}, { tools })).toMatchObject({ status: "failed", output });
});

test("a tool's context holds what its type names, and none of the agent's own state", async () => {
  const execute = (_input, context) => Object.keys(context).sort().join();
  const tools = [tool({ name: "keys", description: "Keys.", input: z.object({}), readOnly: true, execute })];
  const { session } = await start([call("keys"), "Done."], { tools });

  await session.run("Go.");

  expect(resultsOf(session)[0].text).toBe("callId,cwd,sessionId,signal");
});
