// Edits a copy of git's index (gitformat-index(5)) in place of running git, which would obey a
// configuration that a command may have written. Only `git fsck` minds the stale checksum.

interface Index {
  bytes: Buffer;
  hashBytes: number;
  /** When the original was written, in whole seconds. */
  written: number;
}

const HEADER_BYTES = 12;
const MAX_NAME_BYTES = 4096;

/** Offsets in an entry. */
const MODIFIED = 8;
const SIZE = 36;
const HASH = 40;

/** Bits in the first byte of an entry's flags. */
const ASSUME_UNCHANGED = 0x80;
const EXTENDED = 0x40;

/** Marks the entries for `paths` assume-unchanged, and returns the paths that had one. */
export function assumeUnchanged(index: Index, paths: ReadonlySet<string>): string[] {
  const { bytes, written } = index;
  const marked: string[] = [];
  for (const { path, start, flagsAt } of entriesOf(index)) {
    // Git rereads a file that is as new as the index. The copy looks newer, so a size of 0 forces that reread.
    if (bytes.readUInt32BE(start + MODIFIED) >= written) bytes.writeUInt32BE(0, start + SIZE);
    if (!paths.has(path)) continue;
    bytes.writeUInt8(bytes.readUInt8(flagsAt) | ASSUME_UNCHANGED, flagsAt);
    marked.push(path);
  }
  return marked;
}

/** Stops at anything that is not a whole entry. */
function* entriesOf({ bytes, hashBytes }: Index) {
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
    yield { path: name.toString(), start, flagsAt };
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
