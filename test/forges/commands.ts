// `/mino prove`, `/mino fix` and `--fix`, which must go the same way on every forge.
import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { finding, submit, taskOf } from "../action/model.js";
import { git, project } from "../support/project.js";
import { reviewer } from "./life.js";

export const TWO_DEFECTS = [
  { "a.sh": "echo 3\n", "b.sh": "echo 5\n" },
  { "a.sh": "echo 2 # BUG_a\n", "b.sh": "echo 4\n" },
];

/** A verdict that mends `name`.sh, with a regression test. */
export function proving(name, wrong, right) {
  const path = `tests/${name}_test.sh`;
  return submit({
    verdict: "confirmed",
    evidence: "Ran it.",
    script: `bash ${path}`,
    test: { path, content: `[ "$(bash ${name}.sh)" = ${right} ]` },
    fix: [{ path: `${name}.sh`, old_string: wrong, new_string: `echo ${right}` }],
  });
}

/**
 * On a request of `TWO_DEFECTS`. Beside what `liveThrough` needs, `forge` can `startThread` on the first line of a file,
 * `comment` on no line, `protect` the branch, and `pull` it into `origin`.
 */
export async function proveAndFix(forge) {
  const { origin } = forge;
  const { cwd, roles, model, run } = await reviewer(origin, forge.remote, forge.env);
  const post = (...flags) => run(["--pr", `${forge.number}`, "--post", "--fail-on", "major", ...flags]);
  const thread = async (name) =>
    (await forge.threads()).find(({ body }) => body.includes(`Defect in ${name}`));
  const head = async () => [await forge.pull(), git(origin, "rev-parse", "change")][1];
  const refs = git(cwd, "for-each-ref");
  const found = [[finding("a.sh", 1, "echo 2 # BUG_a")]];
  roles.reviewer = () => submit({ findings: found.pop() ?? [] });
  roles.verifier = (request) =>
    taskOf(request).includes("Defect in b") ? proving("b", "echo 4", 5) : proving("a", "echo 2 # BUG_a", 3);

  // A writer has a bot's claim proved. A stranger's commands are not heard.
  await forge.startThread("helper-bot", "b.sh", "Defect in b: it prints 4. <!-- UNSEEN -->");
  await forge.reply("maintainer", await thread("b"), "/mino prove");
  await forge.comment("stranger", "/mino fix");
  const first = await post();
  expect(first.stderr).toMatch(/Answered 1 command.*1 finding at or above/s);
  expect((await thread("b")).replies).toEqual([
    "/mino prove",
    expect.stringMatching(/\*\*Proved\.\*\*.*reply `\/mino fix`/s),
  ]);
  expect(JSON.stringify(model.requests)).not.toContain("UNSEEN");

  // Where Mino may not push, the answer has that thread's patch and no other.
  const before = await head();
  await forge.protect(true);
  await forge.reply("maintainer", await thread("b"), "/Mino fix, please.");
  await post();
  const answer = (await thread("b")).replies.at(-1);
  const input = /```diff\n(.*\n)```/s.exec(answer)[1];
  expect(answer).toContain("Nothing is committed: the push was refused.");
  expect(
    execFileSync("git", ["apply", "--check", "--numstat"], { cwd: origin, input, encoding: "utf8" }),
  ).toBe("1\t1\tb.sh\n1\t0\ttests/b_test.sh\n");
  expect(await head()).toBe(before);
  await forge.protect(false);

  // The author pushes while the fix's scripts run.
  const scripts = await forge
    .client()
    .runCommands(await forge.client().readPull(forge.number), { cwd, fix: true });
  await forge.push({ "notes.txt": "Words.\n" });
  const moved = await head();
  expect(await scripts.post()).toMatchObject({
    message: expect.stringContaining("has moved"),
    pushed: undefined,
  });
  expect(await head()).toBe(moved);

  // The user's own pushes go elsewhere, but Mino's goes to the request's repository.
  const elsewhere = project();
  git(elsewhere, "init", "--quiet", "--bare");
  git(cwd, "config", "remote.origin.pushurl", elsewhere);
  git(cwd, "config", `url.${elsewhere}/.pushInsteadOf`, "http");
  const fixed = await post("--fix");
  expect(fixed.code, fixed.stderr).toBe(0);
  const last = await head();
  expect(git(origin, "show", "--name-status", "--format=%an %P", last)).toBe(
    `Mino ${moved}\n\nM\ta.sh\nA\ttests/a_test.sh`,
  );
  expect((await thread("BUG_a")).body).toContain(`**Fixed** in ${last}`);
  expect(await forge.comments()).toContainEqual(expect.stringContaining(`Committed ${last}.`));
  expect((await thread("b")).replies).toHaveLength(4);
  expect([git(cwd, "for-each-ref"), git(cwd, "status", "--short")]).toEqual([refs, ""]);
}
