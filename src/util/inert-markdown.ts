// These functions write Markdown in which untrusted text shows as written and has no effect.
// A review's report and a pull request's comments share them, so that there is one escaper to get right.

const BREAK = "\u200b";
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;" };
const INVISIBLE = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;
/** Matches the marks to escape, which leaves out `**` and the underscores of snake_case. */
const MARKUP = /[\\[\]#|~$]|(?<!\*)\*(?!\*)|(?<![a-z\d])_|_(?![a-z\d])/gi;
/** GitHub draws or applies a block in these languages. */
const ACTIVE_LANGUAGES = /^(suggestion|mermaid|math|geojson|topojson|stl)/i;
/** GitLab and some bots obey a line such as `/merge`, some even in a fence. This matches before its slash. */
const COMMAND = /(?=\/\p{L}[\p{L}\d_-]*(?:\s|$))(?<=^[ \t]*)/gmu;

/** GitLab deletes carriage returns before it looks for commands. */
export const holdsCommand = (text: string) =>
  [text, text.replaceAll("\r", "")].some((each) => each.search(COMMAND) !== -1);

/** Breaks `<!--` even in code, since programs look for their own markers in HTML comments. */
function clean(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(INVISIBLE, "")
    .replaceAll("<!--", `<${BREAK}!--`);
}

/** Addresses are broken too: an automatic link can swallow the backtick that opens a code span. */
function escapeProse(text: string): string {
  return text
    .replace(MARKUP, "\\$&")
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

/** Puts the text, exactly as it is, in a block that it cannot close. */
export function fenced(text: string, language: string): string {
  const fence = backticksAround(text, 3);
  // No text is no line, so a lone line end stands for one blank line.
  return `${fence}${language}\n${text === "" || text === "\n" ? text : `${text}\n`}${fence}`;
}

export function codeBlock(text: string, language = ""): string {
  return fenced(clean(text).replace(COMMAND, BREAK), ACTIVE_LANGUAGES.test(language) ? "" : language);
}

/** Makes one line, in which only bold and code spans keep their meaning. */
export function inline(text: string): string {
  const pieces = clean(text)
    .replaceAll("\n", " ")
    .trim()
    .split(/`([^`]+)`/);
  const escaped = pieces.map((piece, index) => (index % 2 === 1 ? codeSpan(piece) : escapeProse(piece)));
  return escaped.join("").replace(/^(?=\/)/, BREAK);
}

/** Makes paragraphs, in which only lists, bold, code spans and fenced code keep their meaning. */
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
