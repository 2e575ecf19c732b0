// A withdrawn finding is never raised again. Its comment keeps its id, and the summary's state what it said.
import type { Finding, Review } from "mino-sdk/review";
import { ellipsize, paragraphs } from "../util/text.js";
import type { ReviewState } from "./markers.js";

export interface Withdrawn {
  ids: Set<string>;
  findings: Finding[];
}

/** `candidates` may hold findings that were withdrawn since the state was written. */
export function withdrawnOf(
  ids: string[],
  state: ReviewState | undefined,
  candidates: Finding[] = [],
): Withdrawn {
  // The last of each id counts, so that what was withdrawn keeps the words that it had.
  const known = [...candidates, ...(state?.findings ?? []), ...(state?.withdrawn ?? [])];
  const byId = new Map(known.map((finding) => [finding.id, { ...finding, body: "", proof: undefined }]));
  return { ids: new Set(ids), findings: ids.flatMap((id) => byId.get(id) ?? []) };
}

/** An edited line or a renamed file gives a finding another id, so its title is compared too. */
export function isWithdrawn({ ids, findings }: Withdrawn, { id, title, path, quote }: Finding): boolean {
  const isSame = (other: Finding) =>
    other.title.toLowerCase() === title.toLowerCase() && (other.path === path || other.quote === quote);
  return ids.has(id) || findings.some(isSame);
}

export function withoutWithdrawn<T extends Review>(review: T, withdrawn: Withdrawn): T {
  const kept = (findings: Finding[]) => findings.filter((finding) => !isWithdrawn(withdrawn, finding));
  return {
    ...review,
    findings: kept(review.findings),
    fixed: kept(review.fixed),
    unproved: review.unproved && kept(review.unproved),
    questions: review.questions && kept(review.questions),
    notes: [...review.notes, ...withdrawn.findings.map(({ title }) => `Withdrawn: ${title}`)],
  };
}

/** Only a model can tell the same point in other words on another line, so the roles hear of them too. */
export function describeWithdrawn({ findings }: Withdrawn, description: string): string {
  const lines = findings.map(({ path, title }) => `- ${JSON.stringify(path)}: ${ellipsize(title, 200)}`);
  const heading = "The maintainers have settled that these are no defects, so they are not to be reported:";
  return paragraphs(lines.length > 0 && [heading, ...lines].join("\n"), description);
}
