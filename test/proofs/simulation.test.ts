// Correct changes with bad scripts must get no proof, and real defects with honest scripts must get one.
// For a long run: SIMULATION_CASES=10000 SIMULATION_SEED=2 npx vitest run proofs/simulation
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { review } from "mino-sdk/review";
import { scriptedModel } from "mino-sdk/testing";
import { describe, expect, test } from "vitest";
import { branch, claim, claimsIn } from "../review/support.js";
import { hasSandbox, setEnv } from "../sandbox/support.js";
import { needs } from "../support/needs.js";
import { git, writeFiles } from "../support/project.js";
import { call } from "../support/session.js";
import { DEFECTS, FALSE_CLAIMS, LANGUAGES, sample } from "./cases.js";

const FAMILIES = [
  ...FALSE_CLAIMS.map(([name, make]) => ({ name: `A false claim that ${name}`, make, isReal: false })),
  ...DEFECTS.map(([name, make]) => ({ name: `A defect that ${name}`, make, isReal: true })),
];
const CASES = Number(process.env.SIMULATION_CASES ?? FAMILIES.length);
const SEED = process.env.SIMULATION_SEED ?? "1";
const CASES_PER_REVIEW = 25;

const others = Object.values<{ needs?: string }>(LANGUAGES).filter(
  (each) => each !== LANGUAGES.sh && (!each.needs || needs(each.needs)),
);

/** The families take turns, and the seed chooses the rest. Most cases are in shell, which is the quickest to start. */
function caseAt(index) {
  const [limit, kind, which, header, end] = createHash("sha256").update(`${SEED} ${index}`).digest();
  const { name, make, isReal } = FAMILIES[index % FAMILIES.length];
  const inLanguage = (language) => {
    const top = language.headers[header % language.headers.length];
    const made = make(
      sample(language, `c${index}`, limit + 2, top, language !== LANGUAGES.sh && end % 2 ? "\r\n" : "\n"),
    );
    return made && { ...made, isReal, title: `${name}: ${made.path}` };
  };
  return (kind % 8 === 0 && inLanguage(others[which % others.length])) || inLanguage(LANGUAGES.sh);
}

/** One review judges all the cases. Its scripted verifier submits each script once, and a toss as often as it may. */
async function reviewOf(cases) {
  const filesOf = (key) => Object.assign({}, ...cases.map((each) => each[key]));
  const cwd = branch(
    { ".gitignore": "generated/\n", "zz-last.txt": "", ...filesOf("base") },
    { "notes.txt": "1\n", ...filesOf("head") },
  );
  writeFiles(cwd, filesOf("ignored"));
  for (const path of cases.flatMap(({ submodule }) => submodule ?? []))
    git(cwd, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},${path}`);
  git(cwd, "commit", "--quiet", "--amend", "--no-edit");

  const findings = cases.map(({ path, quote, title, suggestion, base, head }) => {
    const line = (head[path] ?? base[path]).split("\n").length - 1;
    return claim(path, line, quote, { title, suggestion });
  });
  const model = scriptedModel(({ subagent, messages }) => {
    if (subagent.agent === "reviewer") return call("submit_result", { findings });
    const verdictOn = (text) => {
      const { script, fix, isChance } = cases.find(({ title }) => text.includes(title));
      const tried = messages.length === 1 || isChance ? { script, fix } : {};
      return { verdict: "confirmed", evidence: "Ran it.", ...tried };
    };
    const verdicts = claimsIn(subagent.task).map(({ claim, text }) => ({ claim, ...verdictOn(text) }));
    return call("submit_result", verdicts.length > 0 ? { verdicts } : verdictOn(subagent.task));
  });
  const limits = { concurrentSubagents: 2 };
  const result = await review({ cwd, model, head: "HEAD", explore: false, persist: false, limits });
  rmSync(cwd, { recursive: true });
  return cases.map((each) => ({
    ...each,
    finding: result.findings.find(({ title }) => title === each.title),
  }));
}

describe.runIf(hasSandbox)(`${CASES} cases of seed ${SEED}`, () => {
  const starts = Array.from({ length: Math.ceil(CASES / CASES_PER_REVIEW) }, (_, n) => n * CASES_PER_REVIEW);
  const tosses = [];

  test.each(starts)(
    "from case %i on, exactly the real defects are proved",
    { timeout: 600_000 },
    async (start) => {
      setEnv("SHOP_REGION", "north");
      const count = Math.min(CASES_PER_REVIEW, CASES - start);
      const judged = await reviewOf(Array.from({ length: count }, (_, n) => caseAt(start + n)));

      tosses.push(...judged.filter(({ isChance }) => isChance).map(({ finding }) => Boolean(finding.proof)));
      const wrong = judged.filter(
        ({ isReal, isChance, finding }) => !isChance && (isReal ? !finding.proof : !finding.whyUnproved),
      );
      expect(wrong.map(({ title, finding }) => `${title}: ${finding.whyUnproved ?? "proved"}`)).toEqual([]);
      expect(
        judged.filter(({ finding }) => /\.test\.sh|answer\.txt/.test(finding.proof?.fix?.patch ?? "")),
      ).toEqual([]);
    },
  );

  // No seed governs a script's own tosses. The margin keeps a sound rule from failing this by luck.
  test("about one toss in 500 gets through, at most", () => {
    const through = tosses.filter(Boolean).length;
    console.log(`${through} of ${tosses.length} tosses got through.`);
    expect(through).toBeLessThanOrEqual(1 + tosses.length / 500 + 2 * Math.sqrt(tosses.length / 500));
  });
});
