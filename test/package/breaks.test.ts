// The check that the API only grows must itself fail when it should.
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { findBreaks } from "../../scripts/api/breaks.js";
import { compile } from "../../scripts/api/declarations.js";

const RELEASE = `
export type Code = "busy" | "closed";
export type SessionEvent = { type: "text"; text: string } | { type: "done"; code: Code };
export interface Limits { requests: number }
export interface Options {
  cwd?: string;
  mode?: "manual" | "bypass";
  tools?: readonly string[];
  env?: Record<string, string>;
  limits?: Partial<Limits>;
  approve?(call: { tool: string }): boolean | undefined;
}
export interface Transcript { id: string; children: Transcript[] }
export interface Session {
  name: string;
  run(prompt: string | { text: string }): Promise<Transcript>;
  run<T>(prompt: string, output: T): Promise<T>;
  stream(): AsyncIterable<SessionEvent>;
}
export declare function open(options?: Options): Session;
export declare class MinoError extends Error { constructor(code: Code); }
`;

// Each row has a change, the text that it replaces, the text that it writes, and the break that it causes.
const BREAKS = [
  ["a removed function", "function open", "function start", "open is gone"],
  ["a removed type", "export interface Limits", "interface Limits", "Limits is gone"],
  ["a class turned into a type", /declare class MinoError.*/, "interface MinoError {}", "no longer a value"],
  ["a removed option", "cwd?: string;", "", "open(options).cwd is gone"],
  ["a narrowed option", '"manual" | "bypass"', '"manual"', 'Options.mode no longer has "bypass"'],
  ["a text narrowed to words", "cwd?: string", 'cwd?: "."', "Options.cwd no longer has string"],
  ["a list that must be writable", "readonly string[]", "string[]", "Options.tools was readonly string[]"],
  ["a narrowed record", "<string, string>", '<string, "1">', "Options.env[key] was string"],
  ["an option that became required", "cwd?:", "cwd:", "Options.cwd is now required"],
  ["a new required option", "cwd?:", "home: string; cwd?:", "Options.home is new and required"],
  ["a new required member", "requests: number", "requests: number; usd: number", "Limits.usd is new and"],
  ["a new required parameter", "stream()", "stream(n: number)", "Session.stream(n) is new and required"],
  ["a parameter that became required", "options?:", "options:", "open(options) no longer has undefined"],
  ["a method's narrowed parameter", "string | { text: string }", "string", "Session.run(prompt)"],
  ["a constructor's narrowed parameter", "(code: Code)", '(code: "busy")', 'no longer has "closed"'],
  ["a removed overload", /run<T>.*/, "", "Session.run(output) is gone"],
  ["a new constraint", "run<T>", "run<T extends object>", "Session.run(output) was unknown"],
  ["a callback that gets less", "{ tool: string }", "{ tool?: string }", "(call).tool may now be undefined"],
  ["a callback that must answer", "boolean | undefined", "boolean", "approve() no longer has undefined"],
  ["a removed result", "id: string;", "", "Session.run().id is gone"],
  ["a result that may be null", "id: string", "id: string | null", "Transcript.id may now be null"],
  ["a result's list made read-only", "Transcript[]", "readonly Transcript[]", "Transcript.children was"],
  ["a member made read-only", "name:", "readonly name:", "Session.name is now read-only"],
  ["a removed event", '{ type: "text"; text: string } |', "", "SessionEvent no longer has"],
  ["a removed field of an event", "; code: Code }", "}", "SessionEvent.code is gone"],
  ["a removed code", ' | "closed"', "", 'Code no longer has "closed"'],
];

const GROWTH = [
  ["a new export", "export type Code", "export type Other = 1; export type Code"],
  ["a new optional member", "requests: number", "requests: number; usd?: number"],
  ["a widened option", "cwd?: string", "cwd?: string | URL"],
  ["a new choice", '"manual" |', '"manual" | "plan" |'],
  ["a new optional parameter", "stream()", "stream(n?: number)"],
  ["a new overload", "stream()", "stream(n: number): void; stream()"],
  ["a callback that gets more", "{ tool: string }", "{ tool: string; path: string }, index: number"],
  ["a new method of what only Mino makes", "name: string;", "name: string; undo(): void;"],
  ["a new event", "SessionEvent =", 'SessionEvent = { type: "retry" } |'],
  ["a new code", '"busy" |', '"busy" | "late" |'],
];

const pathOf = (name) => resolve(`test/package/${name.replace(/\W/g, "-")}.d.ts`);
const texts = new Map(
  [["release", "", ""], ...BREAKS, ...GROWTH].map(([name, from, to]) => [
    pathOf(name),
    `${RELEASE.replace(from, to)}export {};`,
  ]),
);
const compiled = compile(texts.keys(), texts);
const entries = (name) => new Map([["sdk", pathOf(name)]]);
const breaksOf = (name) => findBreaks(compiled, entries("release"), entries(name));

test("every changed package is valid TypeScript, and differs from the others", () => {
  expect(compiled.errors()).toBe("");
  expect(new Set(texts.values()).size).toBe(1 + BREAKS.length + GROWTH.length);
});

test.each(BREAKS)("%s is a break", (name, _from, _to, expected) => {
  expect(breaksOf(name).join("\n")).toContain(expected);
});

test.each(GROWTH)("%s is no break", (name) => {
  expect(breaksOf(name)).toEqual([]);
});

test("a removed entry point is a break", () => {
  expect(findBreaks(compiled, entries("release"), new Map())).toEqual(["sdk is gone"]);
});
