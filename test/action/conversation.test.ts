import { checkSandbox } from "mino-sdk";
import { expect, test } from "vitest";
import { Refusal } from "../support/github-api.js";
import { needs } from "../support/needs.js";
import { pullRequest } from "./harness.js";
import { finding, submit, taskOf } from "./model.js";

const GATE = { fail_on: "major" };
const answersOf = ({ hub }) =>
  hub.inline.filter(({ user, body }) => user.login === hub.login && body.startsWith("<!-- mino:reply"));
const says = (reply, outcome) => () => submit({ reply, outcome });

async function reviewed(changes = undefined) {
  const pr = await pullRequest({}, changes);
  await pr.run();
  return pr;
}

test("a writer's reply is answered once, in its thread, and nobody else is heard or answered", async () => {
  const pr = await reviewed();
  pr.hub.permissions["helper[bot]"] = "write";
  const stranger = pr.reply("STRANGER", "stranger");
  pr.reply("ROBOT", "helper[bot]");
  const first = pr.reply("Are you sure?");
  pr.reply(`<!-- mino:reply v1 ${first.payload.comment.id} --> STRANGER`, "stranger");

  expect((await pr.run({}, stranger)).outputs.status).toBe("skipped");
  expect((await pr.run({}, first)).outputs).toEqual({ status: "completed", text: "It still fails." });
  expect((await pr.run({}, first)).outputs.status).toBe("skipped");
  await pr.run({}, pr.reply("Even for zero?", "owner"));

  const inThread = { in_reply_to_id: pr.hub.inline[0].id, body: expect.stringContaining("It still fails.") };
  expect(answersOf(pr)).toMatchObject([inThread, inThread]);
  expect(taskOf(pr.asked("replier")[1])).toMatch(
    /"a\.js".*Why BUG_a fails.*maintainer wrote:\n> Are you sure\?.*You wrote:\n> It still.*Even for zero/s,
  );
  expect(JSON.stringify(pr.model.requests)).not.toMatch(/STRANGER|ROBOT/);
  expect(pr.hub.inline[0].body).toContain("mino:finding");
});

test("with a person's token, Mino answers that person, and never itself", async () => {
  const pr = await pullRequest();
  pr.hub.login = "maintainer";
  await pr.run();
  const event = pr.reply("Why?");
  await pr.run({}, event);

  const own = await pr.run({}, { ...event, payload: { ...event.payload, comment: answersOf(pr)[0] } });

  expect([own.outputs.status, answersOf(pr).length, pr.asked("replier").length]).toEqual(["skipped", 1, 1]);
});

test("a withdrawn finding leaves the summary and the gate, and stays out when its line or its file changes", async () => {
  const pr = await reviewed({ "a.js": "BUG_a\n", "b.js": "BUG_minor\n" });
  pr.roles.replier = says("You are right.", "wrong");

  await pr.run({}, pr.reply("The caller checks that."));

  expect(pr.hub.inline[0].body).toMatch(/^<!-- mino:withdrawn v1 \w+ -->\n\*\*Withdrawn.*Why BUG_a fails/s);
  expect(pr.hub.inline[0].resolvedBy).toEqual({ login: pr.hub.login });
  expect(pr.summary()).toMatch(/\*\*1 open finding:\*\* 1 minor\.\n\n~~.*BUG_a.*~~ Withdrawn/);

  const reworded = finding("a.js", 1, "BUG_a", { body: "In other words." });
  pr.roles.reviewer = () => submit({ findings: [reworded] });
  const again = await pr.comment("/mino review", GATE);
  pr.roles.reviewer = undefined;
  pr.push({ "a.js": "BUG_a // edited\n", "moved.js": "BUG_a\n" });
  const later = await pr.run(GATE);

  for (const { code, review } of [again, later]) {
    expect([code, review.findings.map(({ path }) => path), review.fixed]).toEqual([0, ["b.js"], []]);
  }
  expect(taskOf(pr.asked("reviewer").at(-1))).toMatch(
    /are no defects \(data\):\n> "a\.js", line 1: Defect in BUG_a/,
  );
  expect([pr.hub.reviews.length, answersOf(pr).length]).toEqual([1, 1]);
});

test("on a fork the next run answers, with no commands, and its gate already knows the withdrawal", async () => {
  const pr = await reviewed();
  pr.hub.pull.fork = true;
  pr.roles.replier = says("Understood.", "intended");
  const keyless = await pr.run({ api_key: "" }, pr.reply("We want that."));
  await pr.run({ dry_run: "true" });
  expect([keyless.outputs.status, pr.asked("replier")]).toEqual(["skipped", []]);

  const { code, review } = await pr.comment("/mino review", GATE);

  expect([code, review.findings, answersOf(pr).length]).toEqual([0, [], 1]);
  expect(pr.asked("replier")[0].tools).not.toContain("bash");
  expect(review.usageByAgent.replies.inputTokens).toBeGreaterThan(0);
  expect(pr.summary()).toMatch(/No open findings.*Withdrawn: Defect in BUG_a/s);
});

test("a withdrawal that the host refuses loses no finding", async () => {
  const pr = await reviewed();
  pr.roles.replier = says("You are right.", "wrong");
  pr.reply("Are you sure?");
  pr.hub.once("pulls/update-review-comment", () => {
    throw new Refusal(422, "Refused");
  });
  expect((await pr.run()).log).toContain("A reply stays unanswered");
  pr.roles.replier = says("It does fail.", "stands");

  const { code, review } = await pr.run(GATE);

  expect([code, review.findings.length, pr.hub.reviews.length]).toEqual([1, 1, 1]);
});

test.runIf(needs("a sandbox", (await checkSandbox()).available))(
  "an answer can run commands, after the set-up",
  async () => {
    const pr = await reviewed();
    pr.roles.replier = ({ messages }) =>
      messages.at(-1).role === "tool"
        ? submit({ reply: messages.at(-1).text, outcome: "stands" })
        : { calls: [{ tool: "bash", input: { command: "cat made" } }] };

    await pr.run({ setup: "echo installed > made" }, pr.reply("Show me."));

    expect(answersOf(pr)[0].body).toContain("installed");
  },
);

test("an answer that fails counts against the budget of the next", async () => {
  const pr = await reviewed({ "a.js": "BUG_a\n", "b.js": "BUG_b\n" });
  for (const { id } of [...pr.hub.inline])
    pr.hub.add(pr.hub.inline, { body: "Why?", in_reply_to_id: id }, "maintainer");
  const usage = { inputTokens: 900_000, outputTokens: 1 };
  pr.roles.replier = () => ({ calls: [{ tool: "list_files", input: {} }], usage });

  const { log } = await pr.run({ max_tokens: "500000" });

  expect(log.match(/A reply stays unanswered.*budget/g)).toHaveLength(2);
  expect(pr.asked("replier")).toHaveLength(1);
});

test("a reply waits while the budget is spent, and its answer survives a host's faults", async () => {
  const pr = await reviewed();
  pr.reply("Why?");
  pr.push({ "a.js": "BUG_a\nfine\n" });
  const spent = await pr.run({ max_tokens: "1" });
  expect([spent.code, pr.asked("replier")]).toEqual([0, []]);
  expect(spent.log).toMatch(/::warning::A reply stays unanswered.*budget/);

  pr.hub.once("pulls/create-reply-for-review-comment", (proceed) => {
    proceed();
    throw new Refusal(502, "Bad gateway", { "retry-after": "0" });
  });
  await pr.comment("/mino what else?");
  expect(answersOf(pr)).toHaveLength(1);

  // A host without replies answers so.
  pr.hub.once("pulls/create-reply-for-review-comment", () => {
    throw new Refusal(404, "Not Found");
  });
  const event = pr.reply("And now?");
  await pr.run({}, event);
  await pr.run({}, event);
  const outside = pr.hub.comments.filter(({ body }) => body.startsWith("<!-- mino:reply"));
  expect(outside).toMatchObject([{ body: expect.stringContaining(`(${pr.hub.inline[0].html_url})`) }]);
});
