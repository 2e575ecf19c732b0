import { jsonSchema, tool } from "mino-sdk";
import { expect, test } from "vitest";
import { z } from "zod";
import { official } from "../mcp/support.js";
import { project } from "../support/project.js";
import { call, resultsOf, simpleTool, start, useTool } from "../support/session.js";

const notesOf = ({ messages }) =>
  messages.filter(({ role, text }) => role === "user" && /^\[Mino/.test(text));

const schema = z.object({
  count: z.int(),
  on: z.boolean(),
  level: z.literal([1, 2]),
  rows: z.array(z.object({ size: z.number().nullable(), label: z.string() })),
  either: z.union([z.string(), z.number()]),
  anything: z.unknown(),
  absent: z.number().optional(),
});

test.each([
  ["zod", schema],
  ["JSON Schema", jsonSchema(z.toJSONSchema(schema))],
])("quoted values are repaired by a schema of %s, and the approver sees them", async (_, input) => {
  const rows = '[{"size": "1.5", "label": "[1]"}, {"size": "null", "label": "true"}]';
  const sent = { count: " 20", on: "False", level: "2", rows, either: "3", anything: "4", absent: "None" };
  const tools = [tool({ name: "echo", description: "", input, execute: (input) => input })];
  const asked = [];
  const approve = ({ input }) => asked.push(input) > 0;

  const { output } = await useTool("echo", sent, { tools, approve, mode: undefined });

  expect(JSON.parse(output)).toEqual({
    ...{ count: 20, on: false, level: 2, either: "3", anything: "4" },
    rows: [
      { size: 1.5, label: "[1]" },
      { size: null, label: "true" },
    ],
  });
  expect(asked).toEqual([JSON.parse(output)]);
});

test("a built-in tool's and an MCP server's arguments are repaired too", async () => {
  const cwd = project({ "a.txt": "one\ntwo\n" });
  const mcpServers = { all: official("everything") };

  expect((await useTool("read_file", { path: "a.txt", offset: "2" }, { cwd })).output).toBe("2\ttwo");
  expect((await useTool("mcp_all_get-sum", { a: "1", b: "2" }, { mcpServers })).output).toContain("is 3");
});

const JSON_CALL = '{"name": "ping", "arguments": {}}';
const fenced = (text, language = "") => `\`\`\`${language}\n${text}\n\`\`\``;

async function answerAfter(text, options = {}) {
  const tools = [simpleTool("ping", () => expect.unreachable(), true)];
  const { session } = await start([text, "Second."], { tools, persist: false, project: false, ...options });
  return (await session.run("Go.")).text;
}

test.each([
  `<tool_call>\n${JSON_CALL}\n</tool_call>`,
  `I will look. <tool_call>${JSON_CALL}</tool_call>`,
  `<tool_call>${JSON_CALL}</tool_call>\nNow I wait for the result.`,
  '<tool_call>{"name": "ping", "argu',
  "<tool_call>\n<function=ping>\n<parameter=a>\n```js\n1\n```\n</parameter>\n</function>\n</tool_call>",
  "<tool_call>ping\n<arg_key>a</arg_key><arg_value>1</arg_value></tool_call>",
  "<function=ping>{}</function>",
  '<function_calls>\n<invoke name="ping">\n</invoke>\n</function_calls>',
  `<|python_tag|>${JSON_CALL}`,
  `[TOOL_CALLS] [${JSON_CALL}]`,
  "[TOOL_CALLS]ping[ARGS]{}",
  "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>ping\n```json\n{}\n```<｜tool▁call▁end｜>",
  "<|tool_calls_section_begin|><|tool_call_begin|>functions.ping:0<|tool_call_argument_begin|>{}",
  "<|channel|>commentary to=functions.ping <|constrain|>json<|message|>{}",
  "<|channel|>commentary to=functions.ping json{}",
  '<|tool_call>call:ping{a:<|"|>b<|"|>}<tool_call|>',
  JSON_CALL,
  '{"arguments": {"a": 1}, "name": "ping"}',
  JSON.stringify([{ type: "function", function: { name: "ping", arguments: "{}" } }], null, 2),
  `Let me check.\n${fenced(JSON_CALL, "json")}`,
  fenced('print(default_api.ping(a="b"))', "tool_code"),
  "[ping()]",
  "<ping>\n<a>1</a>\n</ping>",
  "Thought: I must look.\nAction: ping\nAction Input: {}",
])("the text %j is sent back", async (text) => {
  expect(await answerAfter(text)).toBe("Second.");
});

test.each([
  "Qwen wraps its calls in <tool_call> tags (as Hermes does)",
  `It prints <tool_call>${JSON_CALL}</tool_call> when it wants a tool.`,
  `The parser takes \`<tool_call>${JSON_CALL}</tool_call>\``,
  `A call looks like this:\n${fenced(`<tool_call>${JSON_CALL}</tool_call>`)}`,
  `${fenced(JSON_CALL)}\nThat is what the log held.`,
  `> <tool_call>${JSON_CALL}</tool_call>`,
  '{"name": "Ada", "arguments": []}',
  '{"name": "ping", "version": "1.0.0"}',
  fenced("<tools>\n<hammer/>\n</tools>", "xml"),
])("the text %j is an answer", async (text) => {
  expect(await answerAfter(text)).toBe(text);
});

test("a model with no tools, or no request left, is not sent back", async () => {
  const text = `<tool_call>${JSON_CALL}</tool_call>`;

  expect(await answerAfter(text, { allowedTools: [] })).toBe(text);
  expect(await answerAfter(text, { limits: { requests: 1 } })).toBe(text);
});

test("a call written as text is sent back once, even if another process goes on with the turn", async () => {
  const text = `<tool_call>${JSON_CALL}</tool_call>`;
  const first = await start([text, new Error("Offline.")]);
  await expect(first.session.run("Go.")).rejects.toMatchObject({ code: "model_error" });
  await first.session.close();

  const { session } = await start([text], { resume: first.session.id });

  expect((await session.continue()).text).toBe(text);
  expect(notesOf(session)).toHaveLength(1);
});

let ticks = 0;
const tools = [
  simpleTool("poll", () => "Not yet.", true),
  simpleTool("tick", () => ticks++, true),
  simpleTool("broken", () => Promise.reject(new Error("No.")), true),
];

test.each([
  ["broken", "limit_reached", 10, [3]],
  ["poll", "Done.", 24, [3]],
  ["tick", "Done.", 24, []],
  ["broken absent", "limit_reached", 20, [6]],
  ["broken poll", "Done.", 24, [6]],
  ["broken tick", "Done.", 24, []],
])("calling %s over and over ends in %j after %i calls", async (circle, ending, calls, toldAfter) => {
  const names = circle.split(" ");
  const script = [...Array.from({ length: 24 }, (_, at) => call(names[at % names.length])), "Done."];
  const { session } = await start(script, { tools, persist: false });

  const outcome = await session.run("Go.").catch((error) => ({ text: error.code }));

  expect([outcome.text, resultsOf(session).length]).toEqual([ending, calls]);
  expect(notesOf(session).map((note) => (session.messages.indexOf(note) - 1) / 2)).toEqual(toldAfter);
});

test("repeats are counted across a resume, whatever the order of keys, and anew after their limit", async () => {
  const [a, b] = [call("read_file", { path: "x", limit: 1 }), call("read_file", { limit: 1, path: "x" })];
  const first = await start([a, b, new Error("Offline.")]);
  await first.session.run("Go.").catch(() => {});
  await first.session.close();
  const { session } = await start([...Array(9).fill(a), "Done."], { resume: first.session.id });

  await expect(session.continue()).rejects.toMatchObject({ code: "limit_reached" });

  expect([resultsOf(session).length, notesOf(session).length]).toEqual([10, 1]);
  expect((await session.continue()).text).toBe("Done.");
});

test.each([
  [String.raw`printf '\e[1;31mred\e[0m \e]8;;file:///a\e\\link\e]8;;\e\\\e(B\a\r\n'`, "red link\n"],
  [String.raw`printf 'a\n10%%\r\e[K55%%\r100%%\r\nb -\b/\b|\n1\e[1G2\r'`, "a\n100%\nb |\n2\n"],
  [String.raw`printf 'top\na 1\nb 1\n\e[2A\e[2Ka 2\nb 2\n'`, "top\na 2\nb 2\n"],
  [
    String.raw`echo start; printf '\r\e[32mframe %d\e[0m' {1..60000}; echo; echo end`,
    "start\nframe 60000\nend\n",
  ],
])("the model gets plain text and the last frame of %s", async (command, text) => {
  const { output } = await useTool("bash", { command }, { sandbox: { use: "off" } });

  expect(output).toBe(`${text}Exit code: 0`);
});
