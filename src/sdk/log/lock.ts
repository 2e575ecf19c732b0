import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, constants, mkdirSync, openSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { hasCode } from "../../util/errors.js";

/**
 * Takes the lock of this name, or returns undefined if it is taken. The kernel holds it, so it ends with its
 * owner, even in a crash, where a plain lock file would stay behind.
 */
export async function tryLock(folder: string, name: string): Promise<AsyncDisposable | undefined> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(realpathSync(folder), name);
  try {
    const release = process.platform === "darwin" ? lockByOpening(path) : await lockByListening(path);
    return { [Symbol.asyncDispose]: async () => release() };
  } catch (error) {
    if (hasCode(error, "EADDRINUSE", "EAGAIN")) return undefined;
    throw error;
  }
}

/**
 * Node has no `flock`, but only one socket can listen at an address, so listening serves as a lock. The address
 * is a named pipe on Windows. On Linux it is an abstract one, which has no file and is seen only within one
 * network namespace.
 */
async function lockByListening(path: string): Promise<() => void> {
  const key = `mino-${createHash("sha256").update(path).digest("hex")}`;
  // Node's versions pad a short abstract address differently, so this one has the full length.
  // Bun refuses that length.
  const length = process.versions.bun ? 107 : 108;
  const address = process.platform === "win32" ? `\\\\.\\pipe\\${key}` : `\0${key}`.padEnd(length, "-");
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path: address, exclusive: true }), "listening");
  return () => server.close();
}

/** macOS has no abstract sockets, but can lock a file as it opens it. */
function lockByOpening(path: string): () => void {
  const O_EXLOCK = 0x20;
  const descriptor = openSync(path, constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => closeSync(descriptor);
}
