// A service that does not know its model's syntax for calls passes them on as text.

/** The marks with which open models begin a call. A mark counts only if something like a call follows it. */
const MARKS = [
  /<(\w+:)?(tool_?calls?|tool_use|function_calls?|start_function_call)>/, // Hermes, Qwen, GLM, MiniMax
  /<function=[\w.-]+>|<(function|invoke|tool_call|tool) name="[\w.-]+">/, // Llama, Qwen Coder
  /<[|｜](python_tag|action_start|START_ACTION|DSML|tool[_▁]call)[^<>\s]{0,30}>/, // Llama, DeepSeek, Kimi, Granite
  /\[TOOL_(CALLS?|REQUEST)\]|\bfunctools(?=\[)/, // Mistral, Phi
  /\bto=functions\.[\w.-]{1,64}/, // gpt-oss
];
const PAYLOAD = /\s*([{[<]|[\w.:-]{1,80}(\(|\s*[{[<]))/;
const MARKED_CALL = `(${MARKS.map(({ source }) => source).join("|")})${PAYLOAD.source}`;
const AT_LINE_START = new RegExp(`^[ \\t]*${MARKED_CALL}`, "im");
const ANYWHERE = new RegExp(MARKED_CALL, "i");

/** Calls that have no mark. These count only if they name a tool that is offered. */
const UNMARKED = [
  /^[{[](?=.{0,300}?"(?:arguments|parameters|args|input|action_input)"\s*:).{0,300}?"(?:name|tool|tool_name|function|action)"\s*:\s*"(?:functions\.)?([\w-]+)"/ms,
  /^\[?(?:print\()?(?:default_api\.|functions\.)?([\w-]+)\(\s*(?:\w+ ?=|[{)"])/m,
  /^<([\w-]+)>\s*[<{]/m,
  /^Action: *([\w-]+)\s+Action Input:/m,
];

const ANNOUNCEMENT = /\b(I['’]ll|I will|I['’]m going to|I need to|let me|let['’]s)\b/i;
const EXPLANATION = /\b(example|e\.g\.|syntax|format|such as|like this|looks? like)[^.\n]{0,60}:\s/i;
/** A call is looked for in this much of the end of an answer, and of its start. */
const REACH = 32_000;

/** Whether an answer is an attempt to call a tool, and does not just speak of calls. */
export function isWrittenCall(answer: string, tools: readonly { name: string }[]): boolean {
  if (tools.length === 0 || !/[<{[(]/.test(answer)) return false;
  const text = answer.length > 2 * REACH ? `${answer.slice(0, REACH)}\n${answer.slice(-REACH)}` : answer;
  // Every second piece is a fenced block.
  const pieces = text.split(/^ {0,3}(?:```|~~~).*$/m);
  const prose = pieces
    .filter((_, index) => index % 2 === 0)
    .join("\n")
    .replace(/`[^`\n]*`|^>.*/gm, "…")
    .trim();
  const endsLikeCall = (part: string) => /[>}\])]$/.test(part);
  const holdsCall = (part: string) =>
    endsLikeCall(part) &&
    (ANYWHERE.test(part) || UNMARKED.some((form) => isOffered(form.exec(part)?.[1], tools)));
  // What follows the start of a call may be its arguments, which can say anything.
  const explains = EXPLANATION.test(prose.split(/[<{[]/, 1)[0] ?? "");
  if (!explains && (holdsCall(prose) || AT_LINE_START.test(prose))) return true;
  // A fenced block is a quotation, unless it is the whole answer or ends one that announces an act.
  if (pieces.length < 3 || pieces.at(-1)?.trim()) return false;
  const isAct = prose === "" || (ANNOUNCEMENT.test(prose) && !explains);
  return (isAct || /^```tool_(code|call)/m.test(text)) && holdsCall(pieces.at(-2)?.trim() ?? "");
}

const isOffered = (name: string | undefined, tools: readonly { name: string }[]) =>
  tools.some((tool) => tool.name === name);
