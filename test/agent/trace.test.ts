import { SpanStatusCode } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { beforeEach, expect, test } from "vitest";
import { project } from "../support/project.js";
import { call, start } from "../support/session.js";

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
beforeEach(() => exporter.reset());

function outline(spans, parent = undefined, indent = "") {
  return spans
    .filter((span) => span.parentSpanContext?.spanId === parent)
    .flatMap((span) => [indent + span.name, ...outline(spans, span.spanContext().spanId, `${indent}  `)]);
}

const contents = (spans) =>
  JSON.stringify(spans.map(({ name, attributes, events, status }) => [name, attributes, events, status]));

test("a turn, its requests, calls and subagents are nested spans with token counts and no content", async () => {
  const read = call("read_file", { path: "private.txt" });
  const steps = [
    call("spawn_agent", { tasks: [{ agent: "reader", task: "private" }, "private"] }),
    read,
    { text: "private" },
    { text: "private" },
    { text: "private" },
  ];
  const { session } = await start(
    steps.map((step) => ({ ...step, usage: { inputTokens: 1000, outputTokens: 7 } })),
    {
      cwd: project({ "private.txt": "private" }),
      agents: [{ name: "reader", description: "Reads." }],
      mode: "bypass",
      limits: { concurrentSubagents: 1 },
    },
  );
  await session.run("private");

  const spans = exporter.getFinishedSpans();
  expect(outline(spans)).toEqual([
    "invoke_agent mino",
    "  chat scripted",
    "  execute_tool spawn_agent",
    "    invoke_agent reader",
    "      chat scripted",
    "      execute_tool read_file",
    "      chat scripted",
    "    invoke_agent subagent",
    "      chat scripted",
    "  chat scripted",
  ]);
  expect(spans[0].attributes).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.usage.output_tokens": 7,
  });
  expect(spans.at(-1).attributes).toMatchObject({
    "gen_ai.conversation.id": session.id,
    "gen_ai.usage.input_tokens": 5000,
  });
  expect(contents(spans)).not.toContain("private");
});

test("a failure is marked with its code, and never its message", async () => {
  const { session } = await start([call("private_tool"), new Error("private")]);
  await expect(session.run("Go.")).rejects.toThrow();

  const spans = exporter.getFinishedSpans();
  const failed = spans.filter(({ status }) => status.code === SpanStatusCode.ERROR);
  expect(failed.map(({ attributes }) => attributes["error.type"])).toEqual([
    "unknown_tool",
    "model_error",
    "model_error",
  ]);
  expect(contents(spans)).not.toContain("private");
});
