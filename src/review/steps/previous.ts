import { lineOrNone } from "../../git/output.js";
import { fetchFiles, findCommit } from "../../sdk/checkout/repository.js";
import { lineReader } from "../diff/change.js";
import { place } from "../diff/place.js";
import { type ChangedFile, followLine, readDiff } from "../diff/read.js";
import type { Workbench } from "../open.js";
import type { Previous } from "../options.js";
import type { Finding } from "../types.js";

interface Earlier {
  /** The earlier findings, where their code is now. */
  findings: Finding[];
  /** The files altered since. Absent if the earlier head is not in this one's history. */
  altered?: Set<string>;
}

export async function readEarlier(
  { repository, checkout, change }: Workbench,
  previous: Previous,
): Promise<Earlier> {
  const { git } = checkout.store;
  const head = previous.head ? await findCommit(repository.git, previous.head) : undefined;
  if (head) await fetchFiles(repository, head);
  const since = head ? await readDiff(git, head, checkout.commit) : undefined;
  const isAncestor = head && (await lineOrNone(git(["merge-base", head, checkout.commit]))) === head;
  // With the earlier head gone, the change's own renames are the best guide.
  const moves = new Map((since ?? [...change.files.values()]).map((file) => [file.oldPath, file]));
  const linesThen = head && lineReader(git, head);
  const findings: Finding[] = [];
  for (const finding of previous.findings) {
    const file = moves.get(finding.path);
    // After a partial review, a finding's line is counted in a later commit than `head`.
    const canFollow = file && linesThen && standsIn(await linesThen(finding.path), finding);
    const claim = claimOf(finding, file, Boolean(canFollow));
    const placed = await place(claim, finding.agent, change);
    const { id, verified, evidence } = finding;
    findings.push({ ...placed, id, verified, ...(evidence && { evidence }) });
  }
  return { findings, altered: isAncestor ? new Set(since?.map(({ path }) => path)) : undefined };
}

function standsIn(lines: readonly string[], { line, quote }: Previous["findings"][number]) {
  return line !== null && lines[line - 1]?.startsWith(quote);
}

/** A range and its suggestion hold only while the file stays as it was. */
function claimOf(finding: Previous["findings"][number], file: ChangedFile | undefined, canFollow: boolean) {
  const line = finding.line ?? 0;
  if (!file) return { ...finding, line, start_line: finding.startLine };
  return { ...finding, path: file.path, line: canFollow ? followLine(file, line) : line, suggestion: null };
}
