// Reads the file of `mino review --claims`.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Claim, parseClaims } from "mino-sdk/review";
import * as z from "zod";
import { messageOf } from "../../util/errors.js";
import { usageError } from "../exit.js";
import { MIB, parseJsonFile, readText } from "../settings/files.js";

/** Semgrep's SARIF describes every rule that it ran. */
const MAX_BYTES = 32 * MIB;

export async function readClaims(file: string, cwd: string): Promise<Claim[]> {
  const json = parseJsonFile(file, await readText(file, MAX_BYTES), z.unknown());
  // A scanner that ran in this folder names files from here, and not from the repository's top.
  const fromHere = (path: string) => (path && existsSync(resolve(cwd, path)) ? resolve(cwd, path) : path);
  try {
    return parseClaims(json).map((claim) => ({ ...claim, path: fromHere(claim.path) }));
  } catch (error) {
    throw usageError(`${file}: ${messageOf(error)}`);
  }
}
