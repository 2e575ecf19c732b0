// Text from a model or a pull request, as Markdown that only shows it.

// A fenced block, which runs to the end if nothing closes it, or a code span.
const CODE =
  /^[ \t]*(?<fence>`{3,})(?<language>[^`\n]*)\n(?<lines>[\s\S]*?)(?:^[ \t]*\k<fence>`*[ \t]*$|(?![\s\S]))|(?<!`)`[^`\n]+`(?!`)/gm;
// What opens a link, an image, code or a formula; and a table or a bare URL, which can split a code span.
const MARKUP = /[\\`~$[\]|]|:(?=[-/])|(?<=-):|(?<=www)\./gi;
// GitHub acts on these blocks, or draws them.
const LIVE_LANGUAGE = /^(suggestion|mermaid|math|geojson|topojson|stl)/i;

export const bytesOf = (text: string) => Buffer.byteLength(text);

/** Keeps emphasis, lists and code. Mentions, links, images and HTML are shown as they were typed. */
export function inert(text: string, bytes: number): string {
  for (let length = bytes; ; length = Math.floor(length * 0.8)) {
    const markdown = escapeOutsideCode(clean(clip(text, length)).trim());
    if (bytesOf(markdown) <= bytes) return markdown;
  }
}

export function inertLine(text: string, bytes = 600): string {
  return inert(text.replace(/\s+/g, " "), bytes);
}

/** Not even code may hold the start of an HTML comment, as other bots look for their markers anywhere. */
function clean(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "")
    .replaceAll("<!--", "<\u200b!--");
}

function escapeOutsideCode(text: string): string {
  let [markdown, from] = ["", 0];
  for (const match of text.matchAll(CODE)) {
    const { language = "", lines } = match.groups ?? {};
    const highlighted = /^[\w+#-]+$/.test(language) && !LIVE_LANGUAGE.test(language);
    markdown += escapeProse(text.slice(from, match.index));
    markdown += lines === undefined ? match[0] : codeBlock(lines, highlighted ? language : "");
    from = match.index + match[0].length;
  }
  return markdown + escapeProse(text.slice(from));
}

function escapeProse(text: string): string {
  return text
    .replace(MARKUP, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replace(/@|#(?=\d)/g, "$&\u200b");
}

export function codeBlock(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${fence}`;
}

export function codeSpan(text: string): string {
  const line = clean(clip(text, 300)).replace(/\s/g, " ");
  const fence = fenceFor(line, 1);
  return fence.length === 1 ? `\`${line || " "}\`` : `${fence} ${line} ${fence}`;
}

/** More backticks than any run inside, so that the text cannot close it. */
function fenceFor(text: string, least: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), least));
}

/** At most `length` UTF-16 units and an ellipsis, in whole characters. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** As many whole blocks as fit, then a count of the others. */
export function fitting(blocks: readonly string[], bytes: number, separator = "\n"): string {
  let room = bytes;
  const end = blocks.findIndex((block) => {
    room -= bytesOf(block + separator);
    return room < 0;
  });
  if (end === -1) return blocks.join(separator);
  return `${blocks.slice(0, end).join(separator)}\n\n… and ${blocks.length - end} more, in the \`findings_file\` output.`;
}
