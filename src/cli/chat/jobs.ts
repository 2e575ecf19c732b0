// Carries out /jobs, which is about the commands that run in the background.
import { usageError } from "../exit.js";
import { oneLine, paint } from "../output/terminal.js";
import { tail } from "./code.js";
import type { Conversation } from "./conversation.js";
import { type Block, stack } from "./screen.js";

const OUTPUT_LINES = 10;

export async function jobs({ session: { jobs } }: Conversation, argument: string): Promise<Block> {
  const [, verb, number] = /^(open|stop) +[%:]?(\d+)$/i.exec(argument) ?? [];
  if (argument && !verb) throw usageError("Say /jobs, /jobs open PORT or /jobs stop N.");
  if (verb?.toLowerCase() === "open")
    return `Port ${number} is open at http://127.0.0.1:${await jobs.openPort(Number(number))}`;
  if (verb) return jobs.stop(Number(number)).then(() => `Job ${number} has ended.`);
  const listed = jobs
    .list()
    .flatMap(({ id, command, output, exitCode }) => [
      `${paint("bold", `Job ${id}`)} ${exitCode === undefined ? "runs" : `ended with exit code ${exitCode}`}: ${oneLine(command, 200)}`,
      ...(output().trim() ? [tail(output(), OUTPUT_LINES, "dim")] : []),
    ]);
  if (listed.length === 0) return "No command runs in the background.";
  const ports = jobs.ports().map((port) => `/jobs open ${port} lets your browser reach port ${port}.`);
  return stack(...listed, ...[...ports, "/jobs stop N stops one."].map((hint) => paint("dim", hint)));
}
