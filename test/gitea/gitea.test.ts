import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connectForge } from "mino-sdk/review";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { roleOf, submit } from "../action/model.js";
import { proveAndFix, TWO_DEFECTS } from "../forges/commands.js";
import { changed, FILES, liveThrough, reviewer, shareALine } from "../forges/life.js";
import { needs } from "../support/needs.js";
import { commit, git, project } from "../support/project.js";
import { startGitea } from "./server.js";

const WAIT = { timeout: 60_000, interval: 200 };

describe.runIf(needs("gitea"))("on a real Gitea", () => {
  let gitea: Awaited<ReturnType<typeof startGitea>>;
  let GITEA_TOKEN = "";

  // In acme, the team of `stranger` may only read. The token is `mino`'s, who is no admin.
  beforeAll(async () => {
    gitea = await startGitea();
    await gitea.api("owner", "POST /orgs", { username: "acme" });
    for (const [permission, names] of Object.entries({
      write: ["mino", "maintainer", "helper-bot"],
      read: ["stranger"],
    })) {
      const units_map = { "repo.code": permission, "repo.issues": permission, "repo.pulls": permission };
      const team = { name: permission, permission, units_map, includes_all_repositories: true };
      const { id } = await gitea.api("owner", "POST /orgs/acme/teams", team);
      for (const name of names) {
        await gitea.addUser(name);
        await gitea.api("owner", `PUT /teams/${id}/members/${name}`);
      }
    }
    const scopes = ["write:repository", "write:issue", "read:user", "read:organization"];
    GITEA_TOKEN = (await gitea.api("mino", "POST /users/mino/tokens", { name: "review", scopes })).sha1;
  });
  afterAll(() => gitea?.stop());

  /** Makes a private repository of `origin`'s `main`. */
  async function publish(repo, origin) {
    const [account, name] = repo.split("/");
    await gitea.api("owner", account === "owner" ? "POST /user/repos" : "POST /orgs/acme/repos", {
      name,
      private: true,
    });
    git(origin, "push", "--quiet", gitea.gitUrl("owner", repo), "main");
    await vi.waitUntil(async () => !(await gitea.api("owner", `GET /repos/${repo}`)).empty, WAIT);
  }

  async function openPull(repo, origin, author = "stranger") {
    git(origin, "push", "--quiet", gitea.gitUrl("owner", repo), "change");
    const pull = { title: "A change", head: "change", base: "main" };
    await vi.waitFor(() => gitea.api(author, `POST /repos/${repo}/pulls`, pull), WAIT);
  }

  async function reviews(repo, page = 1) {
    const some = await gitea.api("owner", `GET /repos/${repo}/pulls/1/reviews?page=${page}`);
    return some.length > 0 ? [...some, ...(await reviews(repo, page + 1))] : [];
  }

  async function threads(repo) {
    const lists = (await reviews(repo)).map(({ id }) =>
      gitea.api("owner", `GET /repos/${repo}/pulls/1/reviews/${id}/comments`),
    );
    const all = (await Promise.all(lists)).flat().sort((a, b) => a.id - b.id);
    const placeOf = ({ path, position }) => `${path}:${position}`;
    return all
      .filter(({ body }) => body.includes("Defect in"))
      .map((first) => {
        const beside = all.filter(
          (each) => placeOf(each) === placeOf(first) && each.commit_id === first.commit_id,
        );
        const { id, path, position, body, resolver, pull_request_review_id: review } = first;
        const replies = beside.slice(1).map((each) => each.body);
        return {
          id,
          path,
          position,
          review,
          place: placeOf(first),
          body,
          replies,
          isResolved: Boolean(resolver),
        };
      });
  }

  const comments = async (repo) =>
    (await gitea.api("owner", `GET /repos/${repo}/issues/1/comments`)).map(({ body }) => body);

  function reply(repo, name, { path, position, review }, content) {
    const form = {
      origin: "timeline",
      side: "proposed",
      single_review: true,
      path,
      line: position,
      reply: review,
      content,
    };
    return gitea.submitForm(name, `/${repo}/pulls/1/files/reviews/comments`, form);
  }

  test.each([
    ["a pull request's whole life", "acme/shop", liveThrough],
    ["two claims on one line", "acme/claims", shareALine],
    ["claims are proved, and fixes committed", "acme/fixes", proveAndFix, TWO_DEFECTS],
  ])("%s", async (_, repo, scenario, files = FILES) => {
    const origin = changed(...files);
    await publish(repo, origin);
    await openPull(repo, origin);
    const { version } = await gitea.api("owner", "GET /version");
    await scenario({
      origin,
      number: 1,
      url: `${gitea.url}/${repo}/pulls/1`,
      remote: `${gitea.url}/${repo}.git`,
      env: { GITEA_TOKEN },
      suggestion: "```diff\n-echo 2 # BUG_a\n+echo 3\n```",
      resolves: !version.startsWith("1.25."),
      threads: () => threads(repo),
      comments: () => comments(repo),
      reply: (...args) => reply(repo, ...args),
      resolve: (name, { id }) =>
        gitea.submitForm(name, `/${repo}/issues/resolve_conversation`, {
          origin: "timeline",
          action: "Resolve",
          comment_id: id,
        }),
      async push(files) {
        const head = commit(origin, files);
        git(origin, "push", "--quiet", gitea.gitUrl("owner", repo), "change");
        // Gitea takes in a push in the background.
        await vi.waitUntil(
          () => git(origin, "ls-remote", gitea.gitUrl("owner", repo), "refs/pull/1/head").startsWith(head),
          WAIT,
        );
      },
      client: () => connectForge({ kind: "gitea", server: gitea.url, repo, token: GITEA_TOKEN }),
      startThread: (name, path, body) =>
        gitea.api(name, `POST /repos/${repo}/pulls/1/reviews`, {
          event: "COMMENT",
          comments: [{ path, new_position: 1, body }],
        }),
      comment: (name, body) => gitea.api(name, `POST /repos/${repo}/issues/1/comments`, { body }),
      protect: (isProtected) =>
        isProtected
          ? gitea.api("owner", `POST /repos/${repo}/branch_protections`, { rule_name: "change" })
          : gitea.api("owner", `DELETE /repos/${repo}/branch_protections/change`),
      pull: () => git(origin, "pull", "--quiet", "--ff-only", gitea.gitUrl("owner", repo), "change"),
      close: () => gitea.api("owner", `PATCH /repos/${repo}/pulls/1`, { state: "closed" }),
    });
  });

  test("a linked issue reaches the reviewer, and one that is missing stops nothing", async () => {
    const [repo, origin] = ["acme/issue", changed()];
    await publish(repo, origin);
    await openPull(repo, origin, "maintainer");
    await gitea.api("owner", `POST /repos/${repo}/issues`, { title: "Round up", body: "Always." });
    await gitea.api("owner", `PATCH /repos/${repo}/pulls/1`, { body: "Fixes #2 and fixes #9." });
    const { run, model } = await reviewer(origin, `${gitea.url}/${repo}`, { GITEA_TOKEN });

    expect((await run(["--pr", "1"])).code).toBe(0);
    expect(JSON.stringify(model.requests[0])).toContain("> #2: Round up");
  });

  test("a reader's request without a fork runs no code, and the account's unsent review stays unsent", async () => {
    const [repo, origin] = ["acme/agit", changed()];
    await publish(repo, origin);
    git(origin, "push", "--quiet", gitea.gitUrl("stranger", repo), "change:refs/for/main/topic");
    const draft = {
      event: "PENDING",
      body: "Unsent.",
      comments: [{ path: "a.js", new_position: 1, body: "Mine." }],
    };
    await gitea.api("mino", `POST /repos/${repo}/pulls/1/reviews`, draft);
    const { run, model } = await reviewer(origin, `${gitea.url}/${repo}`, { GITEA_TOKEN });

    const { code, stderr } = await run(["--pr", "1", "--post"]);

    expect([code, stderr]).toEqual([0, expect.stringContaining("has an unsent review")]);
    expect(model.requests.find((request) => roleOf(request) === "verifier").tools).not.toContain("bash");
    expect(await reviews(repo)).toMatchObject([{ state: "PENDING", comments_count: 1 }]);
    expect(await comments(repo)).toEqual([
      expect.stringMatching(/^<!-- mino:findings .*Why BUG_a fails/s),
      expect.stringMatching(/^<!-- mino:summary .*Why BUG_a fails/s),
    ]);
  });

  test("without a token, a private request says which to set, and a public one is printed", async () => {
    const [repo, origin] = ["owner/public", changed()];
    await publish(repo, origin);
    await openPull(repo, origin, "owner");
    const { run } = await reviewer(origin, `${gitea.url}/${repo}`, {});
    const args = ["--pr", `${gitea.url}/${repo}/pulls/1`];

    expect((await run(args)).stderr).toContain("no such request without a token. Set GITEA_TOKEN.");
    await gitea.api("owner", `PATCH /repos/${repo}`, { private: false });
    expect((await run(args)).stdout).toContain("Defect in BUG_a");
  });

  /** Registers as a runner. Returns a function that takes the next job, and gives its variables. */
  async function runner(repo) {
    const call = async (method, body, headers = {}) => {
      const options = {
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify(body),
      };
      return (await fetch(`${gitea.url}/api/actions/runner.v1.RunnerService/${method}`, options)).json();
    };
    const registration = await gitea.api("owner", `POST /repos/${repo}/actions/runners/registration-token`);
    const { uuid, token } = (
      await call("Register", { name: "test", labels: ["ubuntu-latest"], ...registration })
    ).runner;
    return async () => {
      const next = async () =>
        (await call("FetchTask", {}, { "x-runner-uuid": uuid, "x-runner-token": token })).task;
      const { context, secrets } = await vi.waitUntil(next, WAIT);
      return {
        GITEA_ACTIONS: "true",
        GITEA_TOKEN: secrets.GITHUB_TOKEN,
        GITHUB_SERVER_URL: context.server_url,
        GITHUB_REPOSITORY: context.repository,
        GITHUB_EVENT_PATH: join(project({ event: JSON.stringify(context.event) }), "event"),
      };
    };
  }

  test("the workflow's jobs find their request, with the token that Gitea gives them", async () => {
    const workflow = readFileSync("examples/pipelines/gitea.yml");
    const [repo, origin] = ["owner/jobs", changed({ ".gitea/workflows/mino.yml": workflow })];
    await publish(repo, origin);
    for (const [name, permission] of [
      ["maintainer", "write"],
      ["stranger", "read"],
    ])
      await gitea.api("owner", `PUT /repos/${repo}/collaborators/${name}`, { permission });
    const nextJob = await runner(repo);
    await openPull(repo, origin, "maintainer");
    const { run, roles } = await reviewer(origin, `${gitea.url}/${repo}`, {});

    expect((await run(["--post"], await nextJob())).stderr).toContain("Posted to owner/jobs");
    const [thread] = await threads(repo);

    await reply(repo, "stranger", thread, "Why?");
    expect((await run(["--post"], await nextJob())).stderr).toContain("has no write access");

    roles.replier = () => submit({ reply: "Because.", outcome: "stands" });
    await reply(repo, "maintainer", thread, "Yes, why?");
    expect((await run(["--post"], await nextJob())).code).toBe(0);
    expect((await threads(repo))[0].replies).toEqual([
      "Why?",
      "Yes, why?",
      expect.stringContaining("Because."),
    ]);
  });
});
