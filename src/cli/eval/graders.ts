import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { TOOL_STATUSES, type ToolStatus } from "mino-sdk";
import * as z from "zod";
import { knownKeys } from "../../util/known-keys.js";
import { isWithin, realPathOf } from "../../util/paths.js";
import { explain } from "../exit.js";
import { oneLine } from "../output/terminal.js";
import { commaList, filePath, realTool, text, toolName, whole, word } from "./values.js";

/** Graders see the parent's turn, with its refused calls and without its subagents' calls. */
export interface GradedTurn {
  cwd: string;
  text: string;
  requests: number;
  calls: { tool: string; status: ToolStatus; output: string }[];
}

/** Returns why the turn fails, or nothing. */
type Grader = (turn: GradedTurn) => string | undefined;

const pattern = text.transform((source, context) => {
  try {
    return source.startsWith("(?i)") ? new RegExp(source.slice(4), "i") : new RegExp(source);
  } catch (error) {
    context.addIssue(explain(error));
    return z.NEVER;
  }
});

export const quote = (value: string) => `"${oneLine(value, 120)}"`;
const called = ({ calls }: GradedTurn) => calls.map(({ tool }) => tool.toLowerCase());
const theCalls = (turn: GradedTurn) => `the calls were ${oneLine(called(turn).join(", "), 200) || "none"}`;

/** `fault` says what is wrong, and is false when nothing is. */
function rule<T>(expected: z.ZodType<T>, fault: (expected: T, turn: GradedTurn) => string | false) {
  return expected.transform((value) => (turn: GradedTurn) => fault(value, turn)).optional();
}

const rules = knownKeys({
  final_text_contains: rule(text, (part, turn) => {
    return !turn.text.includes(part) && `${quote(part)} is not in ${quote(turn.text)}`;
  }),
  final_text_not_contains: rule(text, (part, turn) => {
    return turn.text.includes(part) && `${quote(part)} is in ${quote(turn.text)}`;
  }),
  final_text_matches: rule(pattern, (regex, turn) => {
    return !regex.test(turn.text) && `${regex} does not match ${quote(turn.text)}`;
  }),
  tool_called: rule(toolName, (tool, turn) => {
    return !called(turn).includes(tool) && `${tool} was not called; ${theCalls(turn)}`;
  }),
  tool_not_called: rule(realTool(), (tool, turn) => called(turn).includes(tool) && `${tool} was called`),
  tool_order: rule(
    commaList(toolName).refine((order) => order.length > 0, "Empty. Add a tool"),
    (order, turn) => {
      const reached = called(turn).reduce((next, tool) => (tool === order[next] ? next + 1 : next), 0);
      return reached < order.length && `expected ${order.join(", then ")}; ${theCalls(turn)}`;
    },
  ),
  result_status: rule(
    knownKeys({ call: whole(1), status: word.pipe(z.enum(TOOL_STATUSES)) }),
    ({ call, status }, turn) => {
      const result = turn.calls[call - 1];
      if (!result) return `there is no call ${call}; ${theCalls(turn)}`;
      return (
        result.status !== status && `call ${call} is ${result.status}, not ${status}: ${quote(result.output)}`
      );
    },
  ),
  file_exists: rule(filePath, (path, { cwd }) => !isProjectFile(cwd, path) && `there is no file ${path}`),
  file_contains: rule(knownKeys({ path: filePath, text }), ({ path, text }, { cwd }) => {
    if (!isProjectFile(cwd, path)) return `there is no file ${path}`;
    const content = readFileSync(join(cwd, path), "utf8");
    return !content.includes(text) && `${quote(text)} is not in ${path}, which has ${quote(content)}`;
  }),
  max_requests: rule(whole(1), (most, { requests }) => requests > most && `${requests} is over ${most}`),
  max_tool_calls: rule(
    whole(0),
    (most, { calls }) => calls.length > most && `${calls.length} is over ${most}`,
  ),
});

export const grader = rules.transform((given, context): Grader => {
  const [[name, fault] = [], second] = Object.entries(given);
  if (!fault || second) {
    context.addIssue('Expected one grader with its value, such as "- tool_called: bash"');
    return z.NEVER;
  }
  return (turn) => {
    const reason = fault(turn);
    return reason ? `${name}: ${reason}` : undefined;
  };
});

/** A command may have left a pipe there, or a link to a file that the report must not quote. */
function isProjectFile(cwd: string, path: string): boolean {
  const real = realPathOf(join(cwd, path));
  return real !== undefined && isWithin(cwd, real) && statSync(real).isFile();
}
