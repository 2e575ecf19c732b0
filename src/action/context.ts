// What the runner says about this job, in its variables and its file with the event.
import { readFileSync } from "node:fs";
import type { GitHubPull } from "../forge/github/github.js";

export interface Payload {
  action?: string;
  pull_request?: GitHubPull;
  issue?: { number: number; pull_request?: object };
  comment?: { id: number; body: string; in_reply_to_id?: number; user: { login: string; type: string } };
}

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. The Action runs only in a job of GitHub Actions.`);
  return value;
}

export function readEvent() {
  const payload: Payload = JSON.parse(readFileSync(variable("GITHUB_EVENT_PATH"), "utf8"));
  return { eventName: variable("GITHUB_EVENT_NAME"), actor: variable("GITHUB_ACTOR"), payload };
}

export function readRepository() {
  const [owner = "", repo = ""] = variable("GITHUB_REPOSITORY").split("/");
  const [server, api] = [variable("GITHUB_SERVER_URL"), variable("GITHUB_API_URL")];
  return { repo: { owner, repo }, urls: { server, api, graphql: process.env.GITHUB_GRAPHQL_URL ?? "" } };
}
