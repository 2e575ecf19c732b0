// The job's checkout and its event are not always what the pull request is now.
import { chmodSync, existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { commit, git, project } from "../support/project.js";
import { checkout, pullRequest } from "./harness.js";

test("a checkout in a subfolder, which has another owner as in a container, is reviewed", async () => {
  const pr = await pullRequest();
  const folder = realpathSync(checkout(pr.hub, "main"));
  // Git's own switch for tests stands in for a second user.
  const bin = project({
    git: `#!/bin/sh\n[ "$2" = '${folder}' ] && export GIT_TEST_ASSUME_DIFFERENT_OWNER=1\nPATH="\${PATH#*:}" exec git "$@"\n`,
  });
  chmodSync(`${bin}/git`, 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: project() };

  await pr.run({ checkout_path: basename(folder) }, { workspace: dirname(folder), env });

  expect(pr.anchors()).toEqual([["a.js", 1, "BUG_a"]]);
  expect(existsSync(join(env.HOME, ".gitconfig"))).toBe(false);
});

test("the base is the tip of the branch that the request has now, whatever the event and base.sha say", async () => {
  const pr = await pullRequest({}, { "old.js": "BUG_old\n" });
  const payload = { action: "synchronize", pull_request: pr.hub.pullData() };
  git(pr.origin, "checkout", "--quiet", "-b", "release/1");
  commit(pr.origin, {
    ".agents/agents/reviewer.md": "---\nname: reviewer\ndescription: New.\n---\nBe NEWER.\n",
  });
  git(pr.origin, "checkout", "--quiet", "change");
  pr.push({ "a.js": "BUG_a\n" });
  payload.pull_request.head = pr.hub.pullData().head;
  Object.assign(pr.hub.pull, { base: "release/1", laggingBase: payload.pull_request.base.sha });

  const { review } = await pr.run({}, { payload });

  expect(review.reviewed).toEqual(["a.js"]);
  expect(JSON.stringify(pr.asked("reviewer")[0].body)).toContain("Be NEWER.");
});

test("a request that closes during the run gets no review", async () => {
  const pr = await pullRequest();
  pr.roles.verifier = () => void Object.assign(pr.hub.pull, { state: "closed" });

  const { code, outputs } = await pr.run();

  expect([code, outputs.status, pr.hub.reviews, pr.hub.comments]).toEqual([0, "skipped", [], []]);
});
