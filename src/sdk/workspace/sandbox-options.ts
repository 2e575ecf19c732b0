import { homedir } from "node:os";
import * as z from "zod";
import { messageOf } from "../../util/errors.js";
import { formatEndpoint, parseEntry } from "./hosts.js";
import { type Service, scriptShape, servicesShape } from "./service-options.js";

/** "required" never runs a command unconfined, "preferred" may, and "off" always does. */
export type SandboxUse = "required" | "preferred" | "off";

export interface SandboxOptions {
  use?: SandboxUse | undefined;
  /** "read": commands write only to their temporary folders and `writable`. Default "write". */
  project?: "read" | "write" | undefined;
  /** True shares the host's network, unless `hosts` is given. Default false. */
  network?: boolean | undefined;
  /** Reachable through Mino's proxy: "example.com", "*.example.com", "127.0.0.1:8080", or "*" for any public address. */
  hosts?: readonly string[] | undefined;
  /** Further folders to read: absolute, from `~` or project-relative. A protected file opens only if it is named itself. */
  readable?: readonly string[] | undefined;
  /** Further folders that commands may write, given as `readable` is. */
  writable?: readonly string[] | undefined;
  /** Added to the commands' minimal environment. */
  env?: Readonly<Record<string, string>> | undefined;
  /** Names in `env` whose values are no secrets, such as a test database's password. Output shows them as they are. */
  notSecret?: readonly string[] | undefined;
  /** False hides this machine's package caches, which may hold private packages. Default true. */
  caches?: boolean | undefined;
  /** Started before the first command, in a private network. Each session and each task gets new ones. Linux only. */
  services?: readonly Service[] | undefined;
  /** A bash command that runs once the services are up and before the first command, such as a migration. */
  start?: string | undefined;
  /** A command that passes one of these is ended. Linux only. */
  limits?:
    | {
        /** The default is three quarters of the machine's memory. */
        memoryMb?: number | undefined;
        /** Default 2048. */
        processes?: number | undefined;
        /** What it adds to /tmp. Default 8192. */
        tempMb?: number | undefined;
      }
    | undefined;
}

export type SandboxSettings = Required<SandboxOptions>;

const folders = z.array(
  z
    .string()
    .min(1)
    .transform((path) => path.replace(/^~(?=\/|$)/, () => homedir())),
);

const host = z.string().transform((typed, context) => {
  try {
    return formatEndpoint(parseEntry(typed));
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});

const variables = z
  .record(z.string(), z.string())
  .refine(
    (env) =>
      Object.entries(env).every(([name, value]) => /^[^=]+$/.test(name) && !`${name}${value}`.includes("\0")),
    'A name cannot be empty or hold "=", and nothing can hold a NUL character',
  );

const limit = z.int().positive().optional();

export const sandboxShape = z.strictObject({
  use: z.enum(["required", "preferred", "off"]).default("required"),
  project: z.enum(["read", "write"]).default("write"),
  network: z.boolean().default(false),
  hosts: z.array(host).default([]),
  readable: folders.default([]),
  writable: folders.default([]),
  env: variables.default({}),
  notSecret: z.array(z.string()).default([]),
  caches: z.boolean().default(true),
  services: servicesShape.default([]),
  start: scriptShape.default(""),
  limits: z.strictObject({ memoryMb: limit, processes: limit, tempMb: limit }).default({}),
});

export const sandboxSettings: z.ZodType<SandboxSettings> = z.preprocess(
  (value = {}) => (typeof value === "string" ? { use: value } : value),
  sandboxShape
    .refine(
      ({ use, services, start }) => use !== "off" || (services.length === 0 && !start),
      'Services and start run in the sandbox. Remove them, or use: "off"',
    )
    .refine(
      ({ network, hosts, services }) => !network || hosts.length > 0 || services.length === 0,
      'Services need a private network. In place of network: true, give hosts, such as ["*"]',
    ),
);
