// A new feature's tests fail without its code just as a fix's do, so only its author's words tell the two apart.
import type { Commit } from "./commits.js";

/** "A fixed size" is left out, and so is "Fixes #12", which closes a request for a feature as well. */
const FAULT =
  /\b((?!(?<=\ba )fixed)(bug|hot)?fix(e[sd]|ing)?(?!:? *([\w/-]*#\d|https?:))|bugs?|regression|crash\w*|broken?|incorrect\w*|wrong\w*|leak\w*|vulnerab\w+|CVE-\d+|injection|bypass\w*)\b/i;
const MENDING_START =
  /^(fix\w*|mend|repair|correct|prevent|avoid|ensure|stop|handle|guard|escape|don't|do not)\b/i;
const OTHER_START =
  /^(feat|chore|docs?|tests?|refactor|style|perf|build|ci|add|allow|support|implement|introduce|enable|bump|upgrade|rename|release|deprecate)(s|e?d|ure)?\b/i;

/** A missed fix costs nothing, while a feature taken for one makes a false case, so a doubtful message is refused. */
export function describesFix({ subject, body }: Commit): boolean {
  // A subject may start with its area, as in "[parser] " or "parser: ".
  const starts = [subject, subject.replace(/^(\[[^\]]*\]:?|\S+:) +/, "")];
  if (starts.some((start) => OTHER_START.test(start))) return false;
  // Later paragraphs of a squashed request list the mends of its own drafts.
  const [opening = ""] = body.split(/\n\n|^\* /m);
  return starts.some((start) => MENDING_START.test(start)) || FAULT.test(`${subject}\n${opening}`);
}
