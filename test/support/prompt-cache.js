// Bills a request as its vendor's prompt cache would, at four bytes a token.
import { blocksOf, hashOf } from "./anthropic-wire.js";

const LIFETIME_MS = 300_000;
const ANTHROPIC_LOOK_BACK = 20;
const ANTHROPIC_MINIMUMS = [
  [/opus-5|fable|5-5/, 512],
  [/opus-4-7/, 2048],
  [/opus-4-[56]|haiku-4-5/, 4096],
  [/./, 1024],
];
const OPENAI_MINIMUM = 1024;
/** Before GPT-5.6, OpenAI caches a prompt in steps of 128 tokens, wherever its messages end. */
const OPENAI_STEP = /.{1,512}/gs;

function textOf(value) {
  return JSON.stringify(value, (name, each) =>
    /^(cache_control|prompt_cache_breakpoint)$/.test(name) ? undefined : each,
  );
}

/** A prompt is a list of segments. An entry can end with any segment, and is written at a marked one. */
function anthropicPrompt({ model, tools = [], system, messages, thinking, output_config }) {
  const segment = (block, scope) => ({
    text: textOf(block),
    marked: !!block.cache_control,
    type: block.type,
    scope,
  });
  const segments = [
    ...[...tools, ...blocksOf(system)].map((block) => segment(block)),
    // A change of thinking or effort loses the cached messages, but not the tools or the system prompt.
    ...messages.flatMap(({ role, content }) =>
      blocksOf(content).map((block) => segment(block, [role, thinking, output_config])),
    ),
  ];
  const [, minimum] = ANTHROPIC_MINIMUMS.find(([name]) => name.test(model));
  return { segments, minimum, lookBack: ANTHROPIC_LOOK_BACK, billsWrites: true };
}

/** A gateway makes blocks for Claude of either of OpenAI's APIs. A mark on the request is one on its last block. */
function gatewayPrompt({ model, tools, instructions, messages, input = messages, cache_control }) {
  const blocks = input.flatMap((item) => {
    if (item.role === "tool" || item.type === "function_call_output") return { ...item, type: "tool_result" };
    if (!item.role) return { ...item, type: item.type === "function_call" ? "tool_use" : item.type };
    const calls = (item.tool_calls ?? []).map((call) => ({ ...call, type: "tool_use" }));
    return [...blocksOf(item.content ?? []), ...calls];
  });
  const content = blocks.map((block) => ({
    ...block,
    cache_control:
      block.cache_control ?? block.prompt_cache_breakpoint ?? (block === blocks.at(-1) && cache_control),
  }));
  return anthropicPrompt({ model, tools, system: instructions, messages: [{ content }] });
}

function openaiPrompt({ model, tools, instructions, messages, input = messages }) {
  const items = [[tools, instructions], ...input];
  const billsWrites = /gpt-(5\.[6-9]|[6-9])/.test(model);
  const isMarked = (item) =>
    item === items.at(-1) || blocksOf(item.content ?? []).some((part) => part.prompt_cache_breakpoint);
  const segments = billsWrites
    ? items.map((item) => ({ text: textOf(item), marked: isMarked(item) }))
    : items
        .map(textOf)
        .join("")
        .match(OPENAI_STEP)
        .map((text) => ({ text, marked: text.length === 512 }));
  return { segments, minimum: OPENAI_MINIMUM, lookBack: Infinity, billsWrites };
}

/** Returns each prefix of a prompt. For the look-back, a run of calls or of results is one position. */
function prefixesOf(segments, owner, countsEachBlock) {
  let [hash, bytes, position] = [hashOf(owner), 0, 0];
  return segments.map(({ text, marked, type = "", scope }, index) => {
    hash = hashOf([hash, text, scope]);
    bytes += Buffer.byteLength(text);
    if (countsEachBlock || !type.startsWith("tool_") || type !== segments[index - 1]?.type) position++;
    return { hash, tokens: Math.ceil(bytes / 4), position, marked };
  });
}

export class PromptCache {
  #lastUse = new Map();

  constructor(countsEachBlock = false) {
    this.countsEachBlock = countsEachBlock;
  }

  /** Call this when a request arrives, and `store` when its response starts: only then can others read it. */
  bill({ api, body }) {
    const { segments, minimum, lookBack, billsWrites } =
      api === "anthropic"
        ? anthropicPrompt(body)
        : /claude/.test(body.model)
          ? gatewayPrompt(body)
          : openaiPrompt(body);
    const prefixes = prefixesOf(segments, [body.model, body.prompt_cache_key], this.countsEachBlock);
    const marks = prefixes.filter(({ marked, tokens }) => marked && tokens >= minimum);
    const hit = prefixes.findLast(({ hash, position }) => {
      const isFresh = Date.now() - this.#lastUse.get(hash) < LIFETIME_MS;
      return (
        isFresh && marks.some((mark) => mark.position >= position && mark.position - position < lookBack)
      );
    });
    const cachedTokens = hit?.tokens ?? 0;
    const cacheWriteTokens = Math.max(0, (marks.at(-1)?.tokens ?? 0) - cachedTokens);
    return {
      usage: { inputTokens: prefixes.at(-1).tokens, cachedTokens, ...(billsWrites && { cacheWriteTokens }) },
      store: () => {
        for (const { hash } of hit ? [hit, ...marks] : marks) this.#lastUse.set(hash, Date.now());
      },
    };
  }
}
