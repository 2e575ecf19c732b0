import { tool } from "mino-sdk";
import { expect, test } from "vitest";
import { z } from "zod";
import { project } from "../support/project.js";
import { resultsOf, simpleTool, start, useTool } from "../support/session.js";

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
