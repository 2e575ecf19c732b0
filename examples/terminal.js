// What the examples need of a terminal.
import { MinoError } from "mino-sdk";

const CONTROLS = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/**
 * Spells out control characters, with which a model or a file could redraw the screen.
 * @param {string} text
 */
export function print(text, end = "\n") {
  process.stdout.write(text.replace(CONTROLS, encodeURIComponent) + end);
}

// A MinoError says what to do next, and needs no stack trace.
process.on("uncaughtException", (error) => {
  if (error instanceof MinoError) console.error(error.message.replace(CONTROLS, encodeURIComponent));
  else console.error(error);
  process.exit(1);
});
