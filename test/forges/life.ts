// A pull request's whole life, which must go the same way on every forge.
import { checkSandbox } from "mino-sdk";
import { expect } from "vitest";
import { finding, reviewScript, submit, taskOf } from "../action/model.js";
import { mino, modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { needs } from "../support/needs.js";
import { commit, git, project, repository } from "../support/project.js";

export const hasSandbox = needs("a sandbox", (await checkSandbox()).available);

/** A repository whose branch `change` makes these changes to these files. */
export function changed(files = {}, changes = { "a.js": "BUG_a\n" }) {
  const origin = repository(files);
  git(origin, "checkout", "--quiet", "-b", "change");
  commit(origin, changes);
  return origin;
}

export const FILES = [{ "a.sh": "echo 3\n" }, { "a.sh": "echo 2 # BUG_a\n", "b.js": "BUG_b\nBUG_c\n" }];

/** The command in a shallow clone of `main` that has work of its own, on a scripted model. */
export async function reviewer(origin, remote, forgeEnv) {
  const cwd = project();
  git(cwd, "clone", "--quiet", "--depth=1", "--branch=main", `file://${origin}`, ".");
  git(cwd, "remote", "set-url", "origin", remote);
  commit(cwd, { "mine.txt": "Unrelated work.\n" });
  const roles = {};
  const model = await modelServer(reviewScript(origin, roles));
  const run = (args, env = {}) =>
    mino(["review", ...args], { cwd, env: { ...modelEnv(model), ...forgeEnv, ...env } });
  return { cwd, roles, model, run };
}

/**
 * `forge` plays the people, on a request of `FILES` that `stranger` opened. `threads()` gives
 * `{ place, body, replies, isResolved }` for each thread, and `comments()` the bodies on no line.
 */
export async function liveThrough(forge) {
  const { cwd, roles, model, run } = await reviewer(forge.origin, forge.remote, forge.env);
  const post = () => run(["--pr", `${forge.number}`, "--post", "--fail-on", "major"]);
  const everything = async () => [await forge.threads(), await forge.comments()];
  const thread = async (name) =>
    (await forge.threads()).find(({ body }) => body.includes(`Defect in ${name}`));
  async function summary() {
    const summaries = (await forge.comments()).filter((body) => body.startsWith("<!-- mino:summary"));
    expect(summaries).toHaveLength(1);
    return summaries[0];
  }
  const checkout = () =>
    ["status --porcelain", "for-each-ref", "reflog"].map((line) => git(cwd, ...line.split(" ")));
  const untouched = checkout();

  const found = [
    finding("a.sh", 1, "echo 2 # BUG_a", { suggestion: "echo 3" }),
    finding("b.js", 1, "BUG_b", { body: "Wrong.\n/merge\n```\n/approve\n```", suggestion: "/close" }),
    finding("b.js", 2, "BUG_c"),
  ];
  roles.reviewer = () => submit({ findings: found });
  const proved = { verdict: "confirmed", evidence: "Ran it.", script: '[ "$(bash a.sh)" = 3 ]' };
  roles.verifier = (request) =>
    hasSandbox && taskOf(request).includes("Defect in BUG_a") ? submit(proved) : undefined;
  roles.replier = (request) => {
    const outcome = taskOf(request).includes("on purpose") ? "intended" : "stands";
    return submit({ reply: `It is so (${outcome}).\n/merge`, outcome, rule: "Allow BUG_c.\n/merge" });
  };

  // Without --post, it only prints.
  const printed = await run(["--pr", forge.url]);
  expect([printed.code, printed.stdout], printed.stderr).toEqual([0, expect.stringContaining("> 2 │ BUG_c")]);
  expect(await everything()).toEqual([[], []]);

  const first = await post();
  expect([first.code, first.stderr]).toEqual([1, expect.stringContaining("3 findings at or above")]);
  expect((await forge.threads()).map(({ place }) => place).sort()).toEqual(["a.sh:1", "b.js:1", "b.js:2"]);
  expect((await thread("BUG_a")).body).toContain(forge.suggestion);
  if (hasSandbox) expect((await thread("BUG_a")).body).toContain("Fails on this change, passes on `main`");
  expect(await summary()).toContain("**3 open findings:**");
  roles.reviewer = undefined;

  // A stranger's reply and a bot's reach no model, and a stranger's resolving dismisses nothing.
  model.requests.length = 0;
  await forge.reply("stranger", await thread("BUG_b"), "UNHEARD: this is on purpose.");
  await forge.reply("helper-bot", await thread("BUG_b"), "UNHEARD: this is on purpose.");
  await forge.resolve("stranger", await thread("BUG_c"));
  const before = await forge.threads();
  expect((await post()).stderr).toContain("3 findings at or above");
  expect(await forge.threads()).toEqual(before);
  expect(model.requests.filter((request) => taskOf(request).includes("UNHEARD"))).toEqual([]);

  // A writer gets an answer in the thread, once, and can have a finding withdrawn.
  await forge.reply("maintainer", await thread("BUG_b"), "Why?");
  await forge.reply("maintainer", await thread("BUG_c"), "We do this on purpose.");
  expect((await post()).stderr).toContain("2 findings at or above");
  expect((await thread("BUG_b")).replies.at(-1)).toContain("It is so (stands).");
  expect((await thread("BUG_c")).replies.at(-1)).toContain("**Withdrawn:** this is intended.");
  expect((await thread("BUG_c")).replies.at(-1)).toMatch(/REVIEW\.md.*\n- Allow BUG_c\. \/merge\n/s);
  expect((await thread("BUG_b")).replies.at(-1)).not.toContain("REVIEW.md");
  const answered = await forge.threads();
  await post();
  expect(await forge.threads()).toEqual(answered);
  expect(JSON.stringify(model.requests)).not.toContain("UNHEARD");

  // A push fixes one finding, and brings another. A reply to a thread of the earlier commit is still answered.
  await forge.reply("maintainer", await thread("BUG_b"), "Are you sure?");
  // The push is not the suggested fix, so the verifier has to agree, as the usual one does.
  roles.verifier = undefined;
  await forge.push({ "a.sh": "echo $((1 + 2))\n", "b.js": "BUG_d\nBUG_b\nBUG_c\n" });
  const pushed = await post();
  expect(pushed.stderr, pushed.stdout).toContain("2 findings at or above");
  expect(await thread("BUG_a")).toMatchObject({
    body: expect.stringContaining("**Fixed** in"),
    isResolved: forge.resolves,
  });
  expect(await forge.threads()).toHaveLength(4);
  expect(await thread("BUG_d")).toMatchObject({ place: "b.js:1", replies: [] });
  expect(JSON.stringify(await everything()).match(/It is so \(stands\)/g)).toHaveLength(2);

  // A writer dismisses what is left, and the gate opens.
  for (const name of ["BUG_b", "BUG_d"]) await forge.resolve("maintainer", await thread(name));
  const last = await post();
  expect(last.code, last.stderr).toBe(0);
  expect(await summary()).toMatch(/No open findings\..*Dismissed by maintainer: Defect in BUG_d/s);

  const end = await everything();
  await forge.push({ "c.js": "BUG_e\n" });
  await forge.close();
  expect((await post()).stderr).toContain("Nothing is posted: the request is closed.");
  expect(await everything()).toEqual(end);
  expect(JSON.stringify(end)).not.toMatch(/\\n *\/(merge|approve|close)/);
  expect(checkout()).toEqual(untouched);
}

/** On a request of `FILES`, two claims share a line, and each is settled on its own. */
export async function shareALine(forge) {
  const { roles, run } = await reviewer(forge.origin, forge.remote, forge.env);
  const post = () => run(["--pr", `${forge.number}`, "--post", "--fail-on", "major"]);
  const claims = ["BUG_b leaks", "BUG_b hangs"].map((text) =>
    finding("b.js", 1, "BUG_b", { title: `Defect in ${text}` }),
  );
  const open = async () => (await forge.threads()).filter(({ body }) => body.startsWith("<!-- mino:finding"));
  const summaries = async () =>
    (await forge.comments()).filter((body) => body.startsWith("<!-- mino:summary"));
  roles.reviewer = () => submit({ findings: claims });
  await post();
  roles.reviewer = () => submit({ findings: [] });

  expect((await post()).stderr).toContain("2 findings at or above");
  expect([(await open()).length, (await summaries()).length]).toEqual([2, 1]);

  await forge.resolve("maintainer", (await open())[1]);
  expect((await post()).stderr).toContain("1 finding at or above");

  await forge.push({ "b.js": "fine\n" });
  expect([(await post()).code, await open()]).toEqual([0, []]);
}
