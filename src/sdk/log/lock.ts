import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, constants, mkdirSync, openSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { hasCode } from "../../util/errors.js";
import { MinoError } from "../core/errors.js";

type Release = () => void;

/** The kernel holds the lock, so it ends with its owner, however that ends. */
export async function lockSession(folder: string, id: string): Promise<Release> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const name = join(realpathSync(folder), `${id}.lock`);
  try {
    return process.platform === "darwin" ? lockFile(name) : await lockAddress(name);
  } catch (error) {
    if (!hasCode(error, "EADDRINUSE", "EAGAIN")) throw error;
    throw new MinoError("session_busy", `Session ${id} is open elsewhere. Close it there, or fork it.`);
  }
}

async function lockAddress(name: string): Promise<Release> {
  const key = `mino-${createHash("sha256").update(name).digest("hex")}`;
  // Node's versions pad a short abstract address differently, so this one has the full length.
  const path = process.platform === "win32" ? `\\\\.\\pipe\\${key}` : `\0${key}`.padEnd(108, "-");
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path, exclusive: true }), "listening");
  return () => server.close();
}

/** macOS has no abstract sockets, but can lock a file as it opens it. */
function lockFile(name: string): Release {
  const O_EXLOCK = 0x20;
  const descriptor = openSync(name, constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => closeSync(descriptor);
}
