// The inputs, as options for the SDK.
import { openaiModel } from "mino-sdk";
import type { ReviewOptions } from "mino-sdk/review";
import { fetchCommits } from "./fetch.js";
import type { Inputs } from "./inputs.js";
import { isFork, type PullData } from "./pull.js";
import { logProgress } from "./runner.js";

export function sessionOptions(inputs: Inputs) {
  const { model, apiKey, baseURL, api, contextWindow } = inputs;
  if (!model) throw new Error("The input model is empty. Set it to the name of a model of your service.");
  return {
    cwd: process.env.GITHUB_WORKSPACE ?? process.cwd(),
    model: openaiModel({ model, apiKey, baseURL, api, contextWindow }),
    agentDirs: inputs.agentDirs,
    limits: { tokens: inputs.maxTokens, concurrentSubagents: inputs.concurrency },
    persist: false,
    onEvent: logProgress,
  };
}

export function mayRunCommands({ commands }: Inputs, fork: boolean): boolean {
  return commands === "auto" ? !fork : commands === "true";
}

/** Fetches the pull request's commits, and gives the options with which to review it or ask about it. */
export async function prepareChange(inputs: Inputs, pull: PullData, signal: AbortSignal) {
  const options = sessionOptions(inputs);
  const [base, head] = [pull.base.sha, pull.head.sha];
  await fetchCommits(options.cwd, [base, head], inputs.githubToken ?? "", signal);
  const { reviewers, exclude, focus, minSeverity, explore, verify, sandbox, setup, requireProof } = inputs;
  // What a person who reads the pull request cannot see, the model does not see either.
  const description = `${pull.title}\n\n${pull.body ?? ""}`
    .replace(/<!--.*?(-->|$)|[\p{Cf}\p{Default_Ignorable_Code_Point}]/gsu, "")
    .trim();
  const commands = mayRunCommands(inputs, isFork(pull));
  return {
    ...options,
    base,
    head,
    description,
    reviewers,
    exclude,
    focus,
    minSeverity,
    explore,
    verify,
    commands,
    sandbox,
    setup,
    untrusted: isFork(pull),
    requireProof,
    signal,
  } satisfies ReviewOptions;
}
