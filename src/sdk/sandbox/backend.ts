import type { ChildProcess } from "node:child_process";
import type { Abilities, Plan, Variables } from "../workspace/plan.js";
import type { Limits } from "./limits.js";
import type { HostProxy } from "./proxy/server.js";

/** One way to enforce a plan. Another, such as a container, is a folder with one of these, chosen in `choose.ts`. */
export interface Backend extends Abilities {
  /** Starts the program under the plan, or not at all. */
  start(program: Program, confinement: Confinement): Promise<ChildProcess>;
  /** Absent if programs can only share the host's loopback. */
  openNetwork?(proxy?: HostProxy): Promise<Network>;
}

/** A private network that lasts until it is disposed. Its programs reach each other on loopback, and share one proxy. */
export interface Network extends Disposable {
  start: Backend["start"];
  /** The ports on which its programs listen. */
  ports(): number[];
  /** Makes one of them reachable on the host's loopback. */
  openPort(port: number): Promise<OpenedPort>;
}

export interface OpenedPort {
  /** Its number on the host. */
  port: number;
  close(): void;
}

export interface Program {
  /** A command has no input and writes everything to `stdout`. A server has three pipes. */
  kind: "command" | "server";
  argv: readonly string[];
  /** The default is the plan's. */
  cwd?: string;
  /** Added to the plan's variables. */
  env: Variables;
  /** It sees itself as the user `nobody`, with the same rights. Databases refuse to run as root. */
  asNobody?: boolean;
}

export interface Confinement {
  plan: Plan;
  /** Present if the plan lists hosts, or to learn which one the program wants. The back end connects the program to it. */
  proxy?: HostProxy;
  limits: Limits;
  /** The back end calls this before it kills a program that has passed a limit. */
  onLimit(name: keyof Limits): void;
  /** Registers something to undo once the program has been stopped, or has failed to start. */
  onStop(cleanUp: () => void): void;
}
