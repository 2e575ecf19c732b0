import { totalmem } from "node:os";
import type { SandboxSettings } from "../workspace/sandbox-options.js";

export type Limits = Required<SandboxSettings["limits"]>;

export const MB = 1024 * 1024;

/** In a container, this is the container's share. */
export const MACHINE_MEMORY_MB = Math.min(totalmem(), process.constrainedMemory?.() || Infinity) / MB;

export function limitsOf(limits: Partial<Limits>): Limits {
  const { memoryMb = Math.floor(0.75 * MACHINE_MEMORY_MB), processes = 2048, tempMb = 8192 } = limits;
  return { memoryMb, processes, tempMb };
}

/** The line that ends the output of a program that passed this limit. */
export function limitNote(name: keyof Limits, limits: Limits): string {
  const what = { memoryMb: "MB of memory", processes: "processes", tempMb: "MB in /tmp" }[name];
  return `Mino ended this command, because it had over ${limits[name]} ${what} (sandbox.limits.${name}).\n`;
}
