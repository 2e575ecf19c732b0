// Turns what a program prints for a terminal into the text that the terminal would be left showing.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file reads

/** Matches a control sequence, a title or link, a short escape, or a character that moves the cursor. */
const CONTROL = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\r\n\x07\x08]/g;

/** Removes colours, and keeps the last frame of what is redrawn. A line that is about to be redrawn ends in CR. */
function lastFrames(text: string): string {
  if (!/[\r\x07\x08\x1b]/.test(text)) return text;
  const lines: string[] = [];
  // The line is a list of pieces, since taking a character off a long string would copy it.
  let line: string[] = [];
  let [atStart, from] = [false, 0];
  const write = (piece: string) => {
    if (!piece) return;
    if (atStart) line = [];
    line.push(piece);
    atStart = false;
  };
  for (const { 0: control, 1: argument, 2: command = "", index } of text.matchAll(CONTROL)) {
    write(text.slice(from, index));
    from = index + control.length;
    const count = Number(argument) || 1;
    if (control === "\n") lines.push(line.splice(0).join(""));
    else if (control === "\b") write(withoutLastCharacter(line.pop() ?? ""));
    else if (control === "\r" || (command === "G" && count === 1) || (command === "D" && count >= 80))
      atStart = true;
    else if (command === "K" && (atStart || count === 2)) line = [];
    else if (command === "A" || command === "F") [line, atStart] = [lines.splice(-count).slice(0, 1), true];
  }
  write(text.slice(from));
  return [...lines, `${line.join("")}${atStart ? "\r" : ""}`].join("\n");
}

const withoutLastCharacter = (text: string) =>
  text.slice(0, (text.codePointAt(text.length - 2) ?? 0) > 0xffff ? -2 : -1);

export const plainText = (text: string) => lastFrames(text).replace(/\r$/, "");

/** Shortens output to which more will be added. Its last escape may be incomplete, and so stays as it is. */
export function plainSoFar(text: string): string {
  const last = text.lastIndexOf("\x1b");
  const end = last < 0 || text.length - last > 4096 ? text.length : last;
  return lastFrames(text.slice(0, end)) + text.slice(end);
}
