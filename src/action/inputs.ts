import { getInput } from "@actions/core";
import type { Severity } from "mino-sdk/review";

/** Most severe first. */
export const SEVERITIES: readonly Severity[] = ["critical", "major", "minor"];

export type Inputs = ReturnType<typeof readInputs>;

/** What is left undefined gets the SDK's default. */
export function readInputs() {
  const inputs = {
    model: text("model") ?? process.env.MINO_MODEL,
    apiKey: text("api_key"),
    baseURL: text("base_url"),
    api: choice("api", ["responses", "chat"]),
    contextWindow: count("context_window", 1),
    githubToken: text("github_token"),
    reviewers: list("reviewers"),
    agentDirs: list("agent_dirs"),
    exclude: list("exclude"),
    focus: text("focus"),
    minSeverity: choice("min_severity", SEVERITIES),
    explore: choice("explore", ["true", "false"]) !== "false",
    verify: choice("verify", ["true", "false"]) !== "false",
    commands: choice("commands", ["auto", "true", "false"]) ?? "auto",
    maxComments: count("max_comments", 0) ?? 20,
    maxTokens: count("max_tokens", 1),
    concurrency: count("concurrency", 1) ?? 6,
    failOn: choice("fail_on", ["never", ...SEVERITIES]) ?? "never",
    trigger: text("trigger") ?? "/mino",
    dryRun: choice("dry_run", ["true", "false"]) === "true",
    prompt: text("prompt"),
    agent: text("agent"),
  };
  if (inputs.agent && !inputs.prompt) {
    throw new Error("The input agent needs a prompt. To choose who reviews, set reviewers.");
  }
  return inputs;
}

/** The SDK's errors name its options, which a workflow spells otherwise. */
export function withInputNames(message: string): string {
  return message.replace(/\b(api|base|context)(Key|URL|Window)\b/g, (_, first, second) =>
    `${first}_${second}`.toLowerCase(),
  );
}

function text(name: string): string | undefined {
  return getInput(name) || undefined;
}

function choice<const T extends string>(name: string, choices: readonly T[]): T | undefined {
  const value = text(name);
  const chosen = choices.find((each) => each === value?.toLowerCase());
  if (value && !chosen) throw invalid(name, `one of ${choices.join(", ")}`);
  return chosen;
}

function count(name: string, least: number): number | undefined {
  const value = text(name);
  if (value === undefined) return undefined;
  if (/^\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
  throw invalid(name, `a whole number of at least ${least}, in digits only`);
}

/** Items end at a comma or a line's end. The comma in a glob's `{a,b}` ends nothing. */
function list(name: string): string[] | undefined {
  const items = text(name)?.match(/(?:\{[^{}\r\n]*\}|[^,\r\n])+/g);
  const trimmed = items?.map((item) => item.trim()).filter(Boolean);
  // Inputs are strings, so YAML's list syntax would arrive as part of a name or a glob.
  if (trimmed?.some((item) => /^(- |\[?["'])/.test(item))) {
    throw invalid(name, "a list by commas or lines, without dashes or quotes");
  }
  return trimmed;
}

function invalid(name: string, expected: string): Error {
  return new Error(`The input ${name} must be ${expected}. It is ${JSON.stringify(getInput(name))}.`);
}
