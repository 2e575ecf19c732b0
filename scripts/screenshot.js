// Draws docs/chat.svg from a real chat on a scripted model. Needs tmux and a build.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BAD_LINE, createShop, GOOD_LINE } from "./demo/project.js";
import { serveScript } from "./demo/service.js";
import { openTerminal } from "./tmux.js";

const COLUMNS = 86;
const [CELL, ROW, MARGIN, TITLE_BAR] = [8.4, 19, 20, 36];
const INK = "#e6edf3";
const COLOURS = { 31: "#ff7b72", 32: "#7ee787", 33: "#e3b341", 35: "#d2a8ff", 36: "#79c0ff", 39: INK };

const TEST = `import { exportOrders } from "./src/orders.js";
const { length } = exportOrders(Array(120).fill({}));
console.log(length === 120 ? "ok" : "not ok", "- exported", length, "of 120 orders");
process.exitCode = length === 120 ? 0 : 1;
`;

const runTest = { tool: "bash", input: { command: "node test.js" } };
const STEPS = [
  runTest,
  { tool: "edit_file", input: { path: "src/pages.js", old_string: BAD_LINE, new_string: GOOD_LINE } },
  runTest,
  "`pageCount` rounded **down**, so a last page that was not full was never read. It rounds up now, and the test passes.",
];

async function record(folder) {
  const env = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: folder,
    ...(await serveScript(({ results }) => STEPS[results.length])),
  };
  const cwd = realpathSync(createShop(folder));
  const save = (name, value) => writeFileSync(join(folder, ".mino", name), JSON.stringify(value));
  writeFileSync(join(cwd, "test.js"), TEST);
  mkdirSync(join(folder, ".mino"));
  save("permissions.json", { [cwd]: { commands: ["node test.js"] } });
  // A scripted model has no price of its own.
  save("config.json", { price: { input: 1, output: 5 } });
  const cli = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
  const terminal = openTerminal([process.execPath, cli], { cwd, env, columns: COLUMNS, rows: 60 });
  try {
    await terminal.waitFor("type /help");
    terminal.enter("The export loses orders, and @test.js fails. Fix it.");
    await terminal.waitFor(/edit_file.*\[y\/N\]$/s);
    terminal.enter("y");
    await terminal.waitFor(/tokens in.*You>$/s);
    terminal.type("/re");
    await terminal.waitFor("→ /rewind");
    return terminal.capture("-e").split("\n");
  } finally {
    terminal.close();
  }
}

/** One text element for each run of one style. The style carries over from row to row. */
function drawRows(rows) {
  const plain = { fill: INK, bold: false, dim: false };
  const style = { ...plain };
  return rows.flatMap((row, index) => {
    let column = 0;
    return `m${row}`.split("\x1b[").flatMap((run) => {
      const [, codes, text] = /^([\d;]*)m(.*)$/.exec(run);
      for (const code of codes.match(/\d+/g) ?? []) {
        Object.assign(
          style,
          { 0: plain, 1: { bold: true }, 2: { dim: true }, 22: { bold: false, dim: false } }[code] ?? {
            fill: COLOURS[code] ?? style.fill,
          },
        );
      }
      const x = MARGIN + (column + text.length - text.trimStart().length) * CELL;
      column += text.length;
      return text.trim() ? drawText(text.trim(), x, TITLE_BAR + MARGIN + index * ROW, style) : [];
    });
  });
}

function drawText(text, x, y, { fill, bold, dim }) {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const size = `textLength="${(text.length * CELL).toFixed(1)}"${bold ? ' font-weight="bold"' : ""}`;
  return `<text x="${x.toFixed(1)}" y="${y}" fill="${dim ? "#9198a1" : fill}" ${size}>${escaped}</text>`;
}

function draw(rows) {
  const [width, height] = [COLUMNS * CELL + 2 * MARGIN, TITLE_BAR + MARGIN + rows.length * ROW];
  const title = "mino: a real run, on a scripted model";
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" xml:space="preserve">
<title>${title}</title>
<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>
<rect y="${TITLE_BAR - 4}" width="${width}" height="1" fill="#30363d"/>
${drawText(title, (width - title.length * CELL) / 2, 21, { dim: true })}
${drawRows(rows).join("\n")}
</svg>
`;
}

const folder = mkdtempSync(join(tmpdir(), "mino-"));
try {
  writeFileSync(new URL("../docs/chat.svg", import.meta.url), draw(await record(folder)));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
