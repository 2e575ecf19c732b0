import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { MinoError } from "../core/errors.js";

export const FORMAT_VERSION = 1;

export const newSessionId = () => randomBytes(16).toString("hex");

export const sessionsFolder = (home: string) => join(home, "sessions");

export const subagentsFolder = (home: string, id: string) => join(sessionsFolder(home), `${id}.agents`);

export const logPath = (folder: string, id: string) => join(folder, `${id}.jsonl`);

/** The id of the log with this file name, if it is one. */
export const idOf = (fileName: string) => /^([0-9a-f]{32})\.jsonl$/.exec(fileName)?.[1];

/** The id of a saved session, from the way that a person may have typed it. */
export function savedId(home: string, typed: string): string {
  const id = idOf(`${typed.trim().toLowerCase()}.jsonl`);
  if (id && existsSync(logPath(sessionsFolder(home), id))) return id;
  throw new MinoError(
    "session_not_found",
    `No session ${JSON.stringify(typed)} in ${sessionsFolder(home)}. List them with listSessions() or "mino sessions".`,
  );
}
