import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Where an agent's file tools and commands are rooted. */
export interface Workspace {
  /** A real path. */
  root: string;
  /** The Mino home, closed to every tool. Absolute, but it may be a link or not exist. */
  home: string;
  /** False when nothing may be written under the home. */
  persist: boolean;
  /** Present in a throw-away checkout, which holds no uncommitted protected file. */
  checkout?: { mounts: readonly Mount[] };
}

/** Laid over a checkout in order: a read-only host folder, or without `source` an empty writable one. */
export interface Mount {
  source?: string;
  target: string;
}

export function minoHome(given?: string): string {
  return resolve(given ?? (process.env.MINO_HOME || join(homedir(), ".mino")));
}
