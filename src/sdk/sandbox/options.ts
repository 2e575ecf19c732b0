import { z } from "zod";

export type SandboxUse = "required" | "preferred" | "off";

export interface SandboxOptions {
  use?: SandboxUse;
  /** "read": commands write only to their temporary folders and `writable`. Default "write". */
  project?: "read" | "write";
  /** Default false. */
  network?: boolean;
  /** Further folders, absolute or project-relative. Protected paths and the Mino home stay closed. */
  readable?: readonly string[];
  writable?: readonly string[];
  /** Added to the commands' minimal environment. */
  env?: Readonly<Record<string, string>>;
}

export type SandboxSettings = Required<SandboxOptions>;

export const sandboxSettings: z.ZodType<SandboxSettings> = z.preprocess(
  (value = {}) => (typeof value === "string" ? { use: value } : value),
  z.strictObject({
    use: z.enum(["required", "preferred", "off"]).default("required"),
    project: z.enum(["read", "write"]).default("write"),
    network: z.boolean().default(false),
    readable: z.array(z.string().min(1)).default([]),
    writable: z.array(z.string().min(1)).default([]),
    env: z.record(z.string(), z.string()).default({}),
  }),
);
