import * as z from "zod";
import { sessionOptions } from "../sdk/session/options.js";
import type { SessionOptions } from "../sdk/session/types.js";
import { type SandboxOptions, sandboxShape } from "../sdk/workspace/sandbox-options.js";
import { realPathOf } from "../util/paths.js";
import { type BenchFile, benchFileShape } from "./bench/file.js";
import { type Claim, claimList } from "./claims/shape.js";
import { storedFinding } from "./stored-finding.js";
import { type Finding, SEVERITIES, type Severity } from "./types.js";

/** What running commands on a private copy of the project takes, with a model or without. */
export interface BenchOptions extends Pick<SessionOptions, "cwd" | "home" | "persist"> {
  sandbox?: Pick<SandboxOptions, "readable" | "env" | "hosts" | "limits"> | undefined;
  /** Prepares a revision before its first command, such as "npm ci". It replaces the file's `install` and `build`. */
  setup?: string | undefined;
  /** Serves in place of `.agents/bench.yml`. */
  bench?: BenchFile | undefined;
  /** Runs the `install` of `.agents/bench.yml`, which reaches the network. Default: true if `CI` is set. */
  install?: boolean | undefined;
  /** The longest that each command of a set-up may take. Default: `limits.commandSeconds`. */
  setupSeconds?: number | undefined;
  keptInstalls?:
    | {
        /** Default: `installs` in the Mino home, or with `persist: false` none. */
        folder?: string | undefined;
        /** The most that it may hold. Default 10. */
        gigabytes?: number | undefined;
      }
    | undefined;
  signal?: AbortSignal | undefined;
}

export interface ReviewOptions
  extends BenchOptions,
    Pick<
      SessionOptions,
      | "model"
      | "agentModels"
      | "agents"
      | "agentDirs"
      | "contextFiles"
      | "tools"
      | "mcpServers"
      | "guard"
      | "limits"
      | "budget"
      | "onEvent"
    > {
  /** Default: the remote's default branch, else `main`, else `master`. */
  base?: string | undefined;
  /** Default: the working tree, uncommitted and untracked files included. */
  head?: string | undefined;
  /** Reviews what is staged, in place of the working tree. `base` is then `HEAD` by default. */
  staged?: boolean | undefined;
  /** The last review of this change. Its findings are checked again, and what it has seen is not reviewed again. */
  previous?:
    | {
        /** Without `fingerprints`, all of this commit's change counts as reviewed. */
        head: string | null;
        findings: readonly Finding[];
        unproved?: readonly Finding[];
        /** These are reopened if their defects are back. */
        fixed?: readonly Finding[];
        /** Findings that a person has settled. A repeat of one is dropped, unless it is more severe. */
        withdrawn?: readonly Finding[];
        fingerprints?: readonly string[];
        /** Reviews the whole change even so. */
        reviewAll?: boolean;
      }
    | undefined;
  /** Judged in place of the reviewers' findings, whether or not the change caused them. At most 500. */
  claims?: readonly Claim[] | undefined;
  /** Default: `reviewer`, and every role whose name ends in `-reviewer`. */
  reviewers?: readonly string[] | undefined;
  /** The author's account of the change. Untrusted. Default: its commit messages. */
  description?: string | undefined;
  /** The text of the issue that the change is meant to settle. Untrusted. */
  issue?: string | undefined;
  /** What to look for, from the person who runs the review. */
  focus?: string | undefined;
  /** Globs of files to skip. */
  exclude?: readonly string[] | undefined;
  /** Has `explorer` report on each part first. Default: only if that role is your own. */
  explore?: boolean | undefined;
  /** Has `verifier` try to refute each new finding. Default true. */
  verify?: boolean | undefined;
  /** False gives no role `bash`, and runs no set-up or proof. Default true. */
  commands?: boolean | undefined;
  /** The change is a stranger's, so its code gets nothing private, in `setup` or in any command. Default false. */
  untrusted?: boolean | undefined;
  /** For a repository whose `.git` someone else can write: git runs in the sandbox, and reads only these folders. */
  roots?: readonly string[] | undefined;
  /** Findings with no proof go to `unproved`, not `findings`. Default false. */
  requireProof?: boolean | undefined;
  /** Default "minor". */
  minSeverity?: Severity | undefined;
}

const name = z.string().regex(/^[^\0]+$/, "Expected a name");

const findings = z.array(storedFinding);

const LIMITS = {
  requests: 24,
  toolCalls: 64,
  subagentRequests: 24,
  subagentToolCalls: 64,
  concurrentSubagents: 6,
};

function withReviewLimits(given: unknown = {}): unknown {
  if (typeof given !== "object" || given === null) return given;
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  return { ...LIMITS, ...Object.fromEntries(set) };
}

/** What running a command on a bench takes, with no model. Any other option of a review is ignored. */
export const benchOptions = z.object({
  cwd: sessionOptions.shape.cwd,
  home: sessionOptions.shape.home,
  persist: sessionOptions.shape.persist,
  limits: z.preprocess(withReviewLimits, sessionOptions.shape.limits),
  head: name.optional(),
  sandbox: sandboxShape.pick({ readable: true, env: true, hosts: true, limits: true }).prefault({}),
  setup: z
    .string()
    .trim()
    .refine((text) => !text.includes("\0"), "A command cannot hold a NUL character")
    .optional(),
  bench: benchFileShape.optional(),
  install: z.boolean().default(() => !/^(|0|false)$/i.test(process.env.CI ?? "")),
  setupSeconds: z.number().positive().max(86_400).optional(),
  keptInstalls: z
    .strictObject({ folder: name.optional(), gigabytes: z.number().positive().default(10) })
    .prefault({}),
  untrusted: z.boolean().default(false),
  signal: z.instanceof(AbortSignal).default(() => new AbortController().signal),
});

const realFolder = name
  .transform((path) => realPathOf(path) ?? "")
  .pipe(z.string().min(1, "It does not exist"));
export const rootsOption = z.array(realFolder).min(1).optional();

export const reviewOptions = sessionOptions
  .pick({
    model: true,
    agentModels: true,
    agents: true,
    agentDirs: true,
    contextFiles: true,
    tools: true,
    mcpServers: true,
    guard: true,
    budget: true,
    onEvent: true,
  })
  .extend({
    ...benchOptions.shape,
    base: name.optional(),
    roots: rootsOption,
    staged: z.boolean().default(false),
    previous: z
      .object({
        head: name.nullable(),
        findings,
        unproved: findings.default([]),
        fixed: findings.default([]),
        withdrawn: findings.default([]),
        fingerprints: z.array(z.string()).optional(),
        reviewAll: z.boolean().optional(),
      })
      .optional(),
    claims: claimList.optional(),
    reviewers: z.array(name).min(1).optional(),
    description: z.string().optional(),
    issue: z.string().optional(),
    focus: z.string().optional(),
    exclude: z.array(name).default([]),
    explore: z.boolean().optional(),
    verify: z.boolean().default(true),
    commands: z.boolean().default(true),
    requireProof: z.boolean().default(false),
    minSeverity: z.enum(SEVERITIES).default("minor"),
  })
  .refine(({ head, staged }) => !(head && staged), "Pass head or staged, not both")
  .refine(({ claims, previous }) => !(claims && previous), "Pass claims or previous, not both")
  .refine(({ claims, verify }) => verify || !claims, "claims needs verify, since the verifier judges them")
  .refine(
    ({ requireProof, verify }) => verify || !requireProof,
    "requireProof needs verify, since the verifier writes the proofs",
  );

export type BenchSettings = z.output<typeof benchOptions>;
export type ReviewSettings = z.output<typeof reviewOptions>;
