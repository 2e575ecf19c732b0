// Reads git's index (gitformat-index(5)) in place of running git, which would obey a configuration
// that a command may have written.

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const MAX_NAME_BYTES = 4096;
const ASSUME_UNCHANGED = 0x80;
const EXTENDED = 0x40;

/**
 * Marks the entries for `paths` assume-unchanged, in place, and returns the paths that had one.
 * The checksum goes stale, which only `git fsck` looks at.
 */
export function assumeUnchanged(index: Buffer, hashBytes: number, paths: ReadonlySet<string>): string[] {
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC") return [];
  const sharesPrefixes = index.readUInt32BE(4) === 4;
  const marked: string[] = [];
  let name = Buffer.alloc(0);
  let start = HEADER_BYTES;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flagsAt = start + STAT_BYTES + hashBytes;
    const flags = index[flagsAt] ?? 0;
    const afterFlags = flagsAt + (flags & EXTENDED ? 4 : 2);
    const [dropped, nameAt] = sharesPrefixes ? readVarint(index, afterFlags) : [name.length, afterFlags];
    const end = index.indexOf(0, nameAt);
    if (end < 0 || name.length > MAX_NAME_BYTES) break;
    name = Buffer.concat([name.subarray(0, name.length - dropped), index.subarray(nameAt, end)]);
    if (paths.has(name.toString())) {
      index[flagsAt] = flags | ASSUME_UNCHANGED;
      marked.push(name.toString());
    }
    // Up to version 3, an entry is padded with NULs to a multiple of eight bytes.
    start = sharesPrefixes ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return marked;
}

/** The value, and the place after it. */
function readVarint(bytes: Buffer, start: number): [number, number] {
  let value = -1;
  for (let at = start; ; at++) {
    const byte = bytes[at] ?? 0;
    value = (value + 1) * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
}
