// A scripted model that knows the code, and sometimes misses a defect or changes its mind.
import { scriptedModel } from "mino-sdk/testing";
import { claimsIn } from "../../review/support.js";
import { call } from "../../support/session.js";
import { seeded } from "../../support/simulation.js";
import { checkOf, DEFECTS, filesOf, isBroken, lineOf, pathOf } from "./code.js";

const submit = (input) => call("submit_result", input);
export const defectsIn = (text) => DEFECTS.filter(({ name }) => text.includes(`Word ${name}`));

/**
 * `traits` gives each defect its severity and its kind of proof. `mayDeny` says whether code could catch a
 * verifier that wrongly calls it fixed. Each answer has a seed of its own, since tasks arrive in any order.
 */
export function modelFor({ code, baseLines, traits, seed, isFlawless, mayDeny, onShown }) {
  const errs = (odds, ...subject) => !isFlawless && seeded([seed, ...subject].join()).chance(odds);

  function review(task) {
    const added = Array.from(task.matchAll(/^ *(\d+) \+ (.*)/gm), ([, number, text]) => ({ number, text }));
    for (const { text } of added) onShown(text);
    const findings = DEFECTS.filter(
      (defect) => isBroken(code, defect) && !errs(0.35, "miss", defect.name),
    ).flatMap((defect) => {
      const quote = lineOf(code, defect.line);
      const title = `Word ${defect.name} ${errs(0.2, "words", defect.name) ? "is not good" : "is wrong"}`;
      const claim = {
        path: pathOf(code, defect.file),
        quote,
        title,
        body: "It is bad.",
        severity: traits[defect.name].severity,
      };
      return added
        .filter(({ text }) => text === quote)
        .map(({ number }) => ({ ...claim, line: Number(number) }));
    });
    return submit({ findings });
  }

  function verify(task) {
    const verdicts = claimsIn(task).map(({ claim, text }) => ({ claim, ...verdictOn(text, task) }));
    return submit(
      verdicts.length > 0 ? { verdicts } : verdictOn(task.match(/^The claim, about.*\n.*/m)[0], task),
    );
  }

  function verdictOn(claim, task) {
    const [defect] = defectsIn(claim);
    const path = pathOf(code, defect.file);
    const quote = lineOf(code, defect.line);
    const evidence = `See ${path}:${filesOf(code, baseLines)[path].split("\n").indexOf(quote) + 1}.`;
    if (task.includes("Report 1, about")) {
      const repeats = task.match(new RegExp(`^Report (\\d+), .*\n> Word ${defect.name}`, "m"))?.[1];
      const isSeen = repeats && !errs(0.3, "repeat", defect.name);
      return { evidence, verdict: isSeen ? "refuted" : "confirmed", repeats: Number(repeats ?? 0) };
    }
    const isThere = isBroken(code, defect);
    const changesItsMind = errs(0.35, "mind", defect.name) && (!isThere || mayDeny(defect, task));
    if (isThere === changesItsMind) return { evidence, verdict: "refuted" };
    const script = { own: checkOf(defect), test: `sh check.sh ${defect.name}` }[traits[defect.name].proof];
    const mended = { ...code, words: { ...code.words, [defect.name]: { text: "good", spelling: 0 } } };
    const fix = [{ path, old_string: quote, new_string: lineOf(mended, defect.line) }];
    return { evidence, verdict: "confirmed", ...(isThere && script && { script, fix }) };
  }

  return scriptedModel(({ subagent, messages }) => {
    if (!subagent) return submit({ reply: "Understood.", outcome: "intended" });
    if (messages.length > 1) return submit({ evidence: "It has no script.", verdict: "confirmed" });
    return subagent.agent === "verifier" ? verify(subagent.task) : review(subagent.task);
  });
}
