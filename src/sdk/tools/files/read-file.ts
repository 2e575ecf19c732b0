import { readFileSync } from "node:fs";
import * as z from "zod";
import { imageTypeOf } from "../../../util/image-type.js";
import { headOf, plural } from "../../../util/text.js";
import { missing, openFile, pathFailure, statOf } from "../../workspace/files.js";
import { type LineReader, scanLines } from "../../workspace/lines.js";
import type { Opened } from "../../workspace/open.js";
import { type ProjectPath, resolvePath } from "../../workspace/paths.js";
import { temporaryFile } from "../../workspace/temporary-file.js";
import { defineTool } from "../agent-tool.js";
import { ImageResult, MAX_IMAGE_BYTES, TOO_LARGE } from "../images.js";
import { filePath } from "./arguments.js";
import { PAGE_BYTES, Page } from "./page.js";
import { readVersion, startOf } from "./version.js";

const DEFAULT_LINES = 2000;
/** With its number and a note, the longest line fills one page. */
const LINE_BYTES = PAGE_BYTES - 256;

export const readFile = defineTool({
  name: "read_file",
  description:
    "Read a text file. Each line comes after its number and a tab, which are not part of the file. " +
    "A long file comes a page at a time. An image is shown as a picture.",
  input: z.strictObject({
    path: filePath,
    offset: z.int().min(1).optional().describe("The first line to read, counted from 1."),
    limit: z.int().min(1).optional().describe(`How many lines. Default ${DEFAULT_LINES}.`),
  }),
  readOnly: true,
  inspect({ path: given, offset = 1, limit = DEFAULT_LINES }, { workspace, sandbox, signal, noteFile }) {
    const path =
      (sandbox.latestPlan && temporaryFile(sandbox.latestPlan, given)) ?? resolvePath(workspace, given);
    if (!statOf(path)) throw missing(path);
    const run = () => {
      using file = openFile(path);
      const image = readImage(path, file);
      if (image) return image;
      // The version is taken first, so that a change during the read counts as unseen.
      noteFile?.({ path: path.relative, version: readVersion(file).version });
      return readPage(path, offset, limit, signal);
    };
    return { effect: "read", path: path.relative, run };
  },
});

/** Returns undefined for a file that is not an image. */
function readImage(path: ProjectPath, file: Opened): ImageResult | undefined {
  const start = startOf(file);
  const mediaType = imageTypeOf(start);
  // Text can begin with the letters of a signature, and must not hide behind them.
  if (!mediaType || !start.includes(0)) return undefined;
  const { size } = file.stats;
  if (size > MAX_IMAGE_BYTES) throw pathFailure(path, `${TOO_LARGE} (${size} bytes). Read a smaller copy.`);
  const base64 = readFileSync(file.fd, "base64");
  return new ImageResult(`[${mediaType}, ${size} bytes]`, [{ mediaType, base64 }]);
}

async function readPage(path: ProjectPath, offset: number, limit: number, signal: AbortSignal) {
  const page = new Page(limit);
  const reader: LineReader = {
    maxBytes: LINE_BYTES,
    wants: (number) => number >= offset,
    take: (number, text, cutBytes) => page.add(`${number}\t${fitLine(text, cutBytes)}`),
  };
  const last = await scanLines(path, reader, signal);
  if (last === 0) return "[The file is empty.]";
  if (last < offset) throw pathFailure(path, `has only ${plural(last, "line")}. Use a smaller offset.`);
  return page.text(`More follows. Continue with offset=${last}.`);
}

function fitLine(text: string, cutBytes: number): string {
  // Each byte that is not UTF-8 grows to three when decoded.
  const excess = Math.max(0, Buffer.byteLength(text) - LINE_BYTES);
  if (cutBytes + excess === 0) return text;
  const note = `[truncated ${cutBytes + excess} bytes] [Only a command can show the rest of this line.]`;
  return `${headOf(text, LINE_BYTES)} ${note}`;
}
