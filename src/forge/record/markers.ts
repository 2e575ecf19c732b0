// Hidden lines in Mino's comments hold all that it knows of a pull request. They are a stored format: see docs/reference/action.md.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type * as z from "zod";
import { storedFinding } from "../../review/stored-finding.js";
import type { Finding } from "../../review/types.js";
import { clip } from "../../util/bounded-markdown.js";
import { attempt } from "../../util/paths.js";

export type ThreadKind = "finding" | "fixed" | "withdrawn" | "duplicate";
type MarkerKind = ThreadKind | "summary" | "open" | "findings" | "data" | "review" | "answer" | "reply";

/** One finding takes at most this much of a comment. */
const FINDING_BYTES = 32_000;
const CLIPPED_LENGTH = 1000;
const LAST_LINE = /^\s*<!-- mino:data v1 (\S+) -->\s*$/;
/** A proved finding whose script is lost stays open until the verifier writes another. */
const LOST_SCRIPT = "echo 'The script was too long to keep.'; exit 1";

export function marker(kind: MarkerKind, value: string | number): string {
  return `<!-- mino:${kind} v1 ${value} -->`;
}

/** Only the very start counts: further down, a comment may quote what anyone wrote. */
export function readMarker(body: string | undefined, kind: MarkerKind) {
  const [, found, version, value] = body?.match(/^<!-- mino:(\w+) v(\d+) (\S+) -->/) ?? [];
  return found === kind && value ? { version: Number(version), value } : undefined;
}

export const pack = (value: unknown) => deflateRawSync(JSON.stringify(value)).toString("base64");

/** Returns undefined if the text is damaged. */
export function unpack<T>(schema: z.ZodType<T>, packed: string): T | undefined {
  return attempt(() => schema.parse(JSON.parse(inflateRawSync(Buffer.from(packed, "base64")).toString())));
}

/** Leaves out what a later run has no use for: the suggestion, and what the script printed. */
export function forStorage({ suggestion: _, proof, ...finding }: Finding): Finding {
  const silent = JSON.stringify(proof, (key, value) => (key === "output" ? "" : value));
  return proof ? { ...finding, proof: JSON.parse(silent) } : finding;
}

/** A finding that is too large gives up the ends of its texts, then its fix, then its script. */
export function packFinding(whole: Finding): string {
  const finding = forStorage(whole);
  const { proof, path, title, body, evidence, origin } = finding;
  const cut = (text: string) => clip(text, CLIPPED_LENGTH);
  const texts = { path: cut(path), title: cut(title), body: cut(body), evidence: evidence && cut(evidence) };
  const short = { ...finding, ...texts, origin: origin && { ...origin, path: cut(origin.path) } };
  for (const form of [
    finding,
    short,
    { ...short, proof: proof && { ...proof, fix: undefined, test: undefined } },
  ]) {
    const packed = pack(form);
    if (packed.length <= FINDING_BYTES) return packed;
  }
  return pack({ ...short, proof: proof && { script: LOST_SCRIPT, head: proof.head, base: proof.base } });
}

export const withoutData = (body: string) => body.slice(0, dataStart(body));

/** Ends a comment with these packed findings, in place of any that it had. */
export const withData = (body: string, packed: string[]) =>
  `${withoutData(body)}\n\n${marker("data", packed.join(","))}`;

/** The findings that a comment's last line holds. */
export function readData(body: string): Finding[] {
  const packed = LAST_LINE.exec(body.slice(dataStart(body)))?.[1]?.split(",") ?? [];
  return packed.flatMap((each) => unpack(storedFinding, each) ?? []);
}

function dataStart(body: string): number {
  const start = body.lastIndexOf("<!-- mino:data ");
  return start >= 0 && LAST_LINE.test(body.slice(start))
    ? body.slice(0, start).trimEnd().length
    : body.length;
}
