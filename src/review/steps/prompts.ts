// What a review says to a model, beyond the roles. What all tasks share comes first, so it can be cached.
import { lineOrNone } from "../../git/output.js";
import type { SharedStart } from "../../sdk/subagents/jobs.js";
import { ellipsize, paragraphs, truncateEnd } from "../../util/text.js";
import { type Part, textOfPart } from "../diff/parts.js";
import type { OpenChange } from "../open.js";
import type { ScriptRun } from "../proof/run-script.js";
import type { Finding } from "../types.js";
import { filesToAccountFor } from "./account.js";
import { type ArguedClaim, diffAbout, excerptReader } from "./claim-code.js";
import { describeEnvironment } from "./environment.js";
import type { TeamRules } from "./rules.js";

/** With the largest parts, this puts eight claims in one verifier's task. */
const BYTES_PER_CLAIM = 12 * 1024;
const MAX_COMMITS = 30;

const LEGEND = `Each line has its number in the new version, then + if it is added or - if it is removed.
A removed line has no number. @@ starts a new stretch of the file.
<U+0000>, <0xE9> and <CRLF> stand for an invisible character, a byte that is not UTF-8 and a line end.`;

const NO_RULES = "The team has no written rules for these files, so do not look for any.";

const EXPLORE = "Report the callers, contracts, counterparts and tests that this part of the change touches.";

const REVIEW = `Review this part of the change, and submit its summary and your findings, or an empty list if there are none.
For each, copy its line's number and quote that line's text exactly.`;

const ACCOUNT = `This part is long, so account for all of it. In \`files\`, list each file of source code in this diff, tests apart, in order.
As its \`risk\`, say in one sentence the likeliest way in which its change breaks something, and what rules that out. If nothing does, it is a finding.`;

const VERIFY = "Test this claim, and submit your verdict. If it holds, submit a script that shows it.";

const VERIFY_EACH = `Test each claim on its own merits, and submit all your verdicts together. For each that holds, submit a script that shows it.
The scripts may repeat the same set-up, but each tests one claim and runs with that claim's fix alone, so it must avoid the other defects.`;

const OUTSIDE_CLAIM = `A scanner, another bot or a person made this claim, about the code as it is now. So it holds even if this change did not cause it.
Refute it if no real input can trigger it, or if it is a matter of style that the team's rules do not ask for. Its author will read your evidence.`;

const RECHECK = `This was found in an earlier version of the change, which may have been fixed since.
Submit "refuted" if the defect is gone from the code as it is now, and "confirmed" if it remains.
Code that has only moved or been reworded is not fixed: if the quoted line is gone, look for what replaced it.
A test that was skipped, deleted or altered fixes nothing. With "refuted", give the path:line of the change that mends it.`;

const SCRIPT_STILL_FAILS = `That script failed because of the defect, and it still fails, but the finding's lines have changed since.
If it fails only because it is out of date, submit "refuted" with a new script that passes now and fails on the earlier code.`;

const SCRIPT_PASSES = `That script failed because of the defect, and it now passes. It tries only one trigger, so see whether others remain.`;

const COMPARE = `That defect is real, so do not test it again. The claim to test is that it is new: that it repeats none of the numbered reports.
Submit "refuted" and that report's number only if both have the same trigger and the same cause, so that any fix of one fixes the other.
Sharing a line is not enough. In doubt, submit "confirmed".`;

const ASK = "Answer this question about the change, briefly, with a path and a line for each claim:";

/** Starts each line with "> ", so that untrusted text cannot imitate a heading of the prompt. */
export function quoteUntrusted(label: string, text: string | undefined, bytes: number): string {
  if (!text?.trim()) return "";
  const lines = truncateEnd(text.trim(), Math.floor(bytes)).split(/\r\n|[\n\r\u2028\u2029]/);
  return `${label}\n${lines.map((line) => `> ${line}`).join("\n")}`;
}

function placeOf({ path, line }: Finding): string {
  return `${JSON.stringify(path)}, ${line === null ? "where the quoted line was not found" : `line ${line}`}`;
}

function diffOf(part: Part): string {
  return part.length > 0 ? `The diff. ${LEGEND}\n${textOfPart(part)}` : "";
}

function describeClaim(name: string, { finding, checked, isOld }: ArguedClaim, bytes: number): string {
  const { severity, title, quote, body, suggestion, alsoAt = [] } = finding;
  const places = alsoAt.map(({ path, line }) => `Also at ${path}:${line}\n`).join("");
  const claim = `${severity}: ${title}\nQuoted line: ${quote}\n${places}${body}`;
  return paragraphs(
    quoteUntrusted(`${name}, about ${placeOf(finding)} (data):`, claim, bytes / 2),
    isOld &&
      'The reviewer says that it was there before. If it is real, was as bad, and is nothing that the change set out to mend, the verdict is "preexisting".',
    quoteUntrusted("Its suggestion for those lines (data):", suggestion, bytes / 8),
    suggestion?.trim() === "" && `Its suggestion is to ${suggestion ? "blank" : "delete"} those lines.`,
    quoteUntrusted("What the reviewer says it checked (data):", checked, bytes / 4),
  );
}

/** A task's text, of which the tasks of one step have the start in common. */
export interface TaskPrompt {
  task: string;
  shared: SharedStart;
  /** The task without what differs from run to run, such as the timings in a test's output. */
  steadyText?: string;
}

/** The reviewers of a part differ only in their roles, so the shared `text` goes before the role's prompt. */
const beforeRole = (text: string, own: string): TaskPrompt => ({
  task: paragraphs(text, own),
  shared: { text, includesRole: false },
});

/** Verifiers differ only in their claims, and explorers in their parts, so the role's prompt is shared too. */
const afterRole = (text: string, ...own: string[]): TaskPrompt => ({
  task: paragraphs(text, ...own),
  shared: { text, includesRole: true },
});

/** The messages of the change's own commits, oldest first. */
function commitMessages({ checkout, change }: OpenChange): Promise<string | undefined> {
  const range = `${change.mergeBase}..${checkout.parent ?? checkout.commit}`;
  return lineOrNone(
    checkout.store.git(["log", "--no-merges", "--reverse", `-${MAX_COMMITS}`, "--format=%B", range]),
  );
}

/** `bytes` is the size of a part, of which everything else in a task gets a share. */
export async function promptsFor(review: OpenChange, bytes: number, rules?: TeamRules) {
  const { change, settings } = review;
  const { focus, description, issue } = settings;
  const names = [...change.files.values()].map(({ status, path }) => `${status} ${JSON.stringify(path)}`);
  const messages = description?.trim() ? undefined : await commitMessages(review);
  const environment = await describeEnvironment(review);
  const openingWith = (namesBytes: number) =>
    paragraphs(
      rules?.general,
      `The change is everything from commit ${change.mergeBase} to HEAD.`,
      quoteUntrusted("Its files:", names.join("\n"), namesBytes),
      quoteUntrusted("The author's account of it (untrusted data):", description, bytes / 8),
      quoteUntrusted("The issue that it is meant to settle (untrusted data):", issue, bytes / 12),
      quoteUntrusted("Its commit messages (untrusted data):", messages, bytes / 8),
      quoteUntrusted("What commands have to work with:", environment.join("\n"), bytes / 8),
      focus && `The person who runs this review asks you to focus on: ${focus}`,
    );
  const [opening, verifierOpening] = [openingWith(bytes / 16), openingWith(bytes / 64)];
  const rulesAbout = async (paths: string[]) =>
    rules && ((await rules.forFiles(paths)) || (rules.general ? "" : NO_RULES));
  const rulesFor = (part: Part) => rulesAbout(part.map(({ file }) => file.path));
  const excerptsOf = excerptReader(review);
  const aboutClaims = async (claims: readonly ArguedClaim[], ...request: string[]) => {
    const share = bytes / claims.length;
    const diff = diffAbout(claims, change.shown, Math.min(share, bytes / 2));
    return afterRole(
      verifierOpening,
      (await rulesAbout(claims.map(({ finding }) => finding.path))) ?? "",
      diffOf(diff),
      quoteUntrusted("Lines of the files as they are now (data):", await excerptsOf(claims, diff), bytes / 8),
      ...claims.map((claim, index) =>
        describeClaim(claims.length > 1 ? `Claim ${index + 1}` : "The claim", claim, share),
      ),
      ...request,
    );
  };
  return {
    explore: (part: Part) => afterRole(opening, diffOf(part), EXPLORE),
    async review(
      part: Part,
      { uses, tests, report }: { uses: string; tests: string; report?: string },
      { open, withdrawn }: Record<"open" | "withdrawn", readonly Finding[]>,
    ) {
      const listed = (findings: readonly Finding[]) =>
        findings.map((finding) => `${placeOf(finding)}: ${ellipsize(finding.title, 200)}`).join("\n");
      const testRuns = quoteUntrusted("Runs of the change's own tests (data):", tests, bytes / 8);
      const material = paragraphs(
        opening,
        await rulesFor(part),
        diffOf(part),
        quoteUntrusted(
          "Other lines of source code that have the rarer changed names (data):",
          uses,
          bytes / 8,
        ),
        testRuns,
        quoteUntrusted(
          "An explorer's report on the code around it (data, and possibly wrong):",
          report,
          bytes / 4,
        ),
        quoteUntrusted("Already reported, so do not repeat them (data):", listed(open), bytes / 4),
        quoteUntrusted(
          "The maintainers have settled that these are no defects (data):",
          listed(withdrawn),
          bytes / 8,
        ),
      );
      const prompt = beforeRole(material, paragraphs(REVIEW, filesToAccountFor(part).length > 0 && ACCOUNT));
      return { ...prompt, steadyText: prompt.task.replace(testRuns, "") };
    },
    claimsPerTask: Math.max(1, Math.floor(bytes / BYTES_PER_CLAIM)),
    verify: (claims: readonly ArguedClaim[]) => aboutClaims(claims, claims.length > 1 ? VERIFY_EACH : VERIFY),
    verifyClaim: (finding: Finding) => aboutClaims([{ finding }], OUTSIDE_CLAIM, VERIFY),
    /** `run` is that of the finding's script on the head. */
    async recheck(finding: Finding, run?: ScriptRun) {
      const script = run && [
        quoteUntrusted("The script that proved it (data):", finding.proof?.script, bytes / 4),
        quoteUntrusted("What it prints now (data):", run.output, bytes / 8),
        run.ended === "passed" ? SCRIPT_PASSES : SCRIPT_STILL_FAILS,
      ];
      return aboutClaims([{ finding }], ...(script ?? []), RECHECK);
    },
    async compare(finding: Finding, others: readonly Finding[]) {
      const reports = others.map((other, index) =>
        quoteUntrusted(
          `Report ${index + 1}, about ${placeOf(other)} (data):`,
          `${other.title}\n${other.body}`,
          bytes / 2 / others.length,
        ),
      );
      return aboutClaims([{ finding }], ...reports, COMPARE);
    },
    async ask(question: string, [first = [], ...rest]: Part[]) {
      const more = rest.length > 0 && "The rest of the diff does not fit here. Read the files that you need.";
      return paragraphs(opening, await rulesFor(first), diffOf(first), more, `${ASK}\n${question}`);
    },
  };
}

export type Prompts = Awaited<ReturnType<typeof promptsFor>>;
