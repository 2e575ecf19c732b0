// A workspace says what a program may do in a plan, and a back end in `sandbox/` enforces that plan.
import { isWithin } from "../../util/paths.js";
import type { SandboxSettings } from "./sandbox-options.js";

/** Plain data, made anew for each program. The system's own folders are the back end's to open. */
export interface Plan {
  /** The project's folder, as the program sees it. */
  cwd: string;
  /** The temporary folder, the home and the cache, none of which is the user's own. */
  privateFolders: Mount[];
  /** Whether another program may be using the same private folders at the same time. */
  sharesPrivateFolders: boolean;
  /** All else that the program sees. Of two mounts at one path, the later one shows. */
  mounts: Mount[];
  /** These can be neither changed nor, where they are missing, created. */
  readOnly: PathEntry[];
  /** These can be neither read nor changed. */
  closed: PathEntry[];
  /** The folders that were searched for protected names. A back end that can close a name does so in them. */
  searched: string[];
  /** The protected files that the user has opened for reading. */
  opened: string[];
  /** These cannot be renamed, since that would take a closed or read-only path out of the next search. */
  unmovable: string[];
  /** Of the settings in /etc, the program sees only those that the table of toolchains names. */
  onlyNamedSettings: boolean;
  /** No network, the machine's own, or only these hosts, through Mino's proxy. */
  network: "none" | "host" | { hosts: readonly string[] };
  env: Variables;
}

export type Variables = Readonly<Record<string, string>>;

export interface PathEntry {
  path: string;
  kind: "file" | "folder";
}

/** One piece of the file system that a program sees. */
export type Mount = { target: string } & (
  | { kind: "read" | "write" | "link"; source: string }
  /** A read-only file with this content. */
  | { kind: "copy"; content: Buffer }
  /** An empty folder that lasts for one program. */
  | { kind: "scratch" }
  /** The last of `lower` is on top. Without `writes`, what is written lasts for one program. */
  | { kind: "overlay"; lower: string[]; writes?: { upper: string; work: string } }
);

export interface PlanRequest {
  settings: SandboxSettings;
  /** A server runs beside commands, so on a bench it cannot share their files. */
  kind: "command" | "server";
  /** The program runs on while the user works, as a job does. */
  isLasting?: boolean;
  abilities: Abilities;
  /** Gives the host folder that lasts as long as the sandbox. It is made on first use. */
  tempFolder(): Promise<string>;
  signal: AbortSignal;
}

/** What a back end can do, so that a plan asks for nothing else. */
export interface Abilities {
  /** False if it can only allow or deny the host's paths, and cannot show anything else in their place. */
  canMount: boolean;
  /** Whether a host folder can lie beneath an overlay. */
  canOverlay(folder: string): Promise<boolean>;
}

export const outermostFirst = (a: { target: string }, b: { target: string }) =>
  a.target.length - b.target.length;

/** The mount that a program sees at `path`. */
export function mountAround({ privateFolders, mounts }: Plan, path: string): Mount | undefined {
  return [...privateFolders, ...mounts].sort(outermostFirst).findLast(({ target }) => isWithin(target, path));
}
