// Reads git's index (gitformat-index(5)) in place of running git, which would obey a configuration that a
// command may have written.

const HEADER_BYTES = 12;
const MAX_NAME_BYTES = 4096;
/** The offset of the hash in an entry. */
const HASH = 40;
/** A bit in the first byte of an entry's flags. */
const EXTENDED = 0x40;

/** The size of a hash in a repository with this configuration. */
export const hashBytesOf = (config?: Buffer) => (/objectformat\s*=\s*sha256/i.test(String(config)) ? 32 : 20);

/** How many entries the header promises. */
export const entryCount = (bytes: Buffer) =>
  bytes.length < HEADER_BYTES ? undefined : bytes.readUInt32BE(8);

/** Stops at anything that is not a whole entry. */
export function* entriesOf(bytes: Buffer, hashBytes: number) {
  if (bytes.length < HEADER_BYTES || bytes.toString("latin1", 0, 4) !== "DIRC") return;
  const sharesPrefixes = bytes.readUInt32BE(4) === 4;
  let name = Buffer.alloc(0);
  let start = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const flagsAt = start + HASH + hashBytes;
    const afterFlags = flagsAt + ((bytes[flagsAt] ?? 0) & EXTENDED ? 4 : 2);
    const [dropped, nameAt] = sharesPrefixes ? readVarint(bytes, afterFlags) : [name.length, afterFlags];
    const end = bytes.indexOf(0, nameAt);
    if (end < 0 || name.length > MAX_NAME_BYTES) return;
    name = Buffer.concat([name.subarray(0, name.length - dropped), bytes.subarray(nameAt, end)]);
    yield { path: name.toString(), name, start, flagsAt };
    // Up to version 3, an entry is padded with NULs to a multiple of eight bytes.
    start = sharesPrefixes ? end + 1 : start + ((end - start + 8) & ~7);
  }
}

/** Returns the value, and the offset after it. */
function readVarint(bytes: Buffer, start: number): [number, number] {
  let value = -1;
  for (let at = start; ; at++) {
    const byte = bytes[at] ?? 0;
    value = (value + 1) * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
}
