// Markdown in which text from a model or a repository shows as written and does nothing.

const BREAK = "\u200b";
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;" };
const INVISIBLE = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;
/** GitHub draws or applies a block in these languages. */
const ACTIVE_LANGUAGES = /^(suggestion|mermaid|math|geojson|topojson|stl)/i;

/** Not even code may hold the start of a comment, in which programs look for their markers. */
function clean(text: string): string {
  return text.replace(INVISIBLE, "").replaceAll("<!--", `<${BREAK}!--`);
}

/** Addresses are broken too: an automatic link can swallow the backtick that opens a code span. */
function escapeProse(text: string): string {
  return text
    .replace(/[\\*_[\]#|~$]/g, "\\$&")
    .replace(/@|:(?=\/\/)|www(?=\.)|#(?=\d)/gi, `$&${BREAK}`)
    .replace(/[&<>`]/g, (character) => ENTITIES[character] ?? "");
}

function backticksAround(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function codeSpan(text: string): string {
  const content = clean(text).replaceAll("\n", " ") || " ";
  const ticks = backticksAround(content, 1);
  return content.includes("`") ? `${ticks} ${content} ${ticks}` : ticks + content + ticks;
}

export function codeBlock(text: string, language = ""): string {
  const content = clean(text);
  const fence = backticksAround(content, 3);
  return `${fence}${ACTIVE_LANGUAGES.test(language) ? "" : language}\n${content}\n${fence}`;
}

/** One line, in which only code spans keep their meaning. */
export function inline(text: string): string {
  const pieces = clean(text)
    .replaceAll("\n", " ")
    .trim()
    .split(/`([^`]+)`/);
  return pieces.map((piece, index) => (index % 2 === 1 ? codeSpan(piece) : escapeProse(piece))).join("");
}

/** Paragraphs, in which only lists, code spans and fenced code keep their meaning. */
export function prose(text: string): string {
  const output: string[] = [];
  const lines = clean(text).split("\n").values();
  for (const line of lines) {
    const [, fence, language] = /^(`{3,})([\w+-]*)$/.exec(line.trim()) ?? [];
    // A line of dashes or equals signs would make a heading or a table of the line above.
    if (!fence) output.push(inline(line).replace(/^(?=[-=: \t]+$)/, BREAK));
    else output.push(codeBlock(takeUntil(fence, lines).join("\n"), language));
  }
  return output.join("\n").trim();
}

function takeUntil(fence: string, lines: Iterable<string>): string[] {
  const taken: string[] = [];
  for (const line of lines) {
    if (line.trim() === fence) break;
    taken.push(line);
  }
  return taken;
}
