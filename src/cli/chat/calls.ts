// How chat shows a tool call and its result.
import { stripVTControlCharacters } from "node:util";
import type { CallRequest, SessionEvent } from "mino-sdk";
import { clip, columns, indent, oneLine, paint, safe, toJson } from "../terminal.js";
import { plural, prefix } from "../words.js";

const RESULT_LINES = 5;

/** Every field whole: what a person approves is what they were shown. */
export function describeCall({ tool, fields }: Pick<CallRequest, "tool" | "fields">): string {
  return [paint("bold", `[Tool: ${oneLine(tool)}]`), ...fields.map(describeField)].join("\n");
}

/** Subagents run side by side, so each of their calls keeps to one line, and a diff. */
export function describeSubagentCall({
  tool,
  fields,
  subagent,
}: Extract<SessionEvent, { type: "tool_start" }>): string {
  const shown = fields.filter(({ label }) => label !== "Subagent");
  return `${paint("magenta", prefix(subagent))}${oneLine(tool)} ${shown.map(describeField).join(" ")}`.trimEnd();
}

function describeField({ label, value }: CallRequest["fields"][number]): string {
  const name = paint("dim", `${oneLine(label)}:`);
  if (label !== "Diff") return `${name} ${toJson(value)}`;
  return [name, ...safe(value).replace(/\n$/, "").split("\n").map(colourDiffLine)].join("\n");
}

function colourDiffLine(line: string): string {
  if (line.startsWith("+")) return paint("green", line);
  if (line.startsWith("-")) return paint("red", line);
  return line.startsWith("@@") ? paint("cyan", line) : line;
}

export function describeResult({
  tool,
  status,
  output,
}: Extract<SessionEvent, { type: "tool_result" }>): string {
  const heading = paint(status === "completed" ? "dim" : "yellow", `[Tool result: ${status}]`);
  if (!output.trim()) return heading;
  if (tool === "spawn_agent" || tool === "wait_agents") return `${heading}\n${indent(output.trimEnd(), "")}`;
  const lines = stripVTControlCharacters(output).trimEnd().split(/\r?\n/);
  // A refusal or an error is worth reading to its end.
  const width = status === "completed" ? columns() - 3 : 400;
  const shown = lines.slice(0, RESULT_LINES).map((line) => clip(line.replaceAll("\t", "  "), width));
  if (lines.length > RESULT_LINES) shown.push(`… ${plural(lines.length - RESULT_LINES, "more line")}`);
  return `${heading}\n${paint("dim", indent(shown.join("\n"), "  "))}`;
}
