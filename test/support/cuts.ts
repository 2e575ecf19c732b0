import fc from "fast-check";
import { createSession, deleteSession, readSession, tool } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";
import { expect } from "vitest";
import { z } from "zod";

const SEED = 20_261_227;

// `act` is approved at once. The next three are deferred, and later approved, edited or denied.
const kind = fc.constantFrom("read", "act", "approve", "edit", "deny");
const response = fc.array(kind, { minLength: 1, maxLength: 3 });
const responses = (maxLength) => fc.array(response, { maxLength });
const plans = fc.record({
  before: responses(1),
  beside: fc.array(kind, { maxLength: 1 }),
  first: responses(1).map((steps) => [...steps, ["approve"]]),
  others: fc.array(responses(2), { minLength: 1, maxLength: 2 }),
  followUp: responses(1),
});

const ANSWERS = {
  approve: () => true,
  deny: () => false,
  edit: (input) => ({ approved: true, input: { ...input, edited: true } }),
};

/** Lets `limit` records through. After that, nothing reaches the store, as if the process had died. */
function dyingAfter(limit, store, saved) {
  let left = limit;
  const cutting = (id, write) => async (after, lines) => {
    const kept = lines.slice(0, Math.max(0, left));
    left -= lines.length;
    if (kept.length > 0) expect(await write(after, kept)).toBe(true);
    saved.push(...kept.map((line) => ({ id, line })));
    if (kept.length < lines.length) throw new Error("Cut.");
    return true;
  };
  return {
    ...store,
    append: (id, after, lines) => cutting(id, (...args) => store.append(id, ...args))(after, lines),
    ...(store.openWriter && {
      openWriter(id, notice) {
        const writer = store.openWriter(id, notice);
        return { append: cutting(id, (...args) => writer.append(...args)), close: writer.close };
      },
    }),
  };
}

/** A scripted team, whose every response and call has a name of its own. */
function team({ before, beside, first, others, followUp }) {
  const [ran, asked, planned] = [[], [], []];
  const calls = (owner, steps) =>
    steps.map((kinds, step) =>
      kinds.map((kind, place) => {
        const input = { name: `${owner}.${step}.${place}`, kind };
        if (kind !== "read") planned.push(input);
        return { tool: kind === "read" ? "look" : "act", input };
      }),
    );
  const tasks = Object.fromEntries(
    [first, ...others].map((steps, n) => [`task${n}`, calls(`task${n}`, steps)]),
  );
  const batch = { tool: "spawn_agent", input: { tasks: Object.keys(tasks) } };
  const main = [...calls("main", before), [...calls("beside", [beside])[0], batch], "follow up"];
  const scripts = { ...tasks, main, again: calls("again", followUp) };

  const model = scriptedModel(({ messages }) => {
    const question = messages.findLastIndex(({ role }) => role === "user");
    const owner = messages[question].text;
    const step = messages.slice(question).filter(({ role }) => role === "assistant").length;
    const [text, next] = [`${owner} step ${step}`, scripts[owner][step]];
    asked.push(text);
    if (next !== "follow up") return next ? { text, calls: next } : `${owner} is done`;
    const [, resume] = /session (\w+)/.exec(messages.at(-1).text);
    return { text, calls: [{ tool: "spawn_agent", input: { tasks: [{ task: "again", resume }] } }] };
  });
  const input = z.object({ name: z.string(), kind: z.string(), edited: z.boolean().optional() });
  const act = (args) => ran.push(args) && `did ${args.name}`;
  const tools = [
    tool({ name: "look", description: "Looks.", input, readOnly: true, execute: () => "Seen." }),
    tool({ name: "act", description: "Acts.", input, execute: act }),
  ];
  const approve = ({ input }) => (input.kind in ANSWERS ? { defer: true } : true);
  return {
    options: { model, tools, approve, project: false },
    ran,
    asked,
    planned,
    owners: Object.keys(scripts),
  };
}

/** Opens the session anew for each step, and answers one call each time, until the turn has finished. */
async function finish(id, options) {
  for (let opening = 0; opening < 50; opening++) {
    await using session = await createSession({ ...options, resume: id });
    await session.acknowledge();
    const last = session.pending.at(-1);
    const answers = last && { [last.id]: ANSWERS[last.input.kind](last.input) };
    const turn = session.messages.length === 0 ? session.run("main") : session.continue({ answers });
    const code = await turn.then(
      () => "finished",
      (error) => error.code ?? error,
    );
    if (["finished", "nothing_to_continue", "storage_failed"].includes(code)) return code;
    expect(code).toBe("approval_pending");
  }
  throw new Error("The turn never finished.");
}

/** Returns whether the run was cut. */
async function cutAndContinue(store, plan, limit) {
  const { options, ran, asked, planned, owners } = team(plan);
  const created = await createSession({ ...options, store });
  await created.close();
  const { id } = created;
  const saved = [];
  const wasCut =
    (await finish(id, { ...options, store: dyingAfter(limit, store, saved) })) === "storage_failed";
  const askedBefore = asked.splice(0);
  expect(await finish(id, { ...options, store })).not.toBe("storage_failed");

  const transcript = await readSession(id, { store });
  const messages = [transcript, ...transcript.subagents].flatMap(({ messages }) => messages);
  const calls = messages.flatMap(({ calls = [] }) => calls);
  for (const { name, kind } of planned) {
    const [call, ...repeats] = calls.filter((call) => JSON.parse(call.arguments).name === name);
    const runs = ran.filter((input) => input.name === name);
    // Call ids are unique only within one log, so the result is looked for after its call.
    const after = messages.slice(messages.findIndex(({ calls }) => calls?.includes(call)));
    const { status } = after.find(({ callId }) => callId === call.id);
    expect(repeats).toEqual([]);
    expect(runs.length, `runs of ${name}`).toBeLessThanOrEqual(kind === "deny" ? 0 : 1);
    expect(runs.every(({ edited = false }) => edited === (kind === "edit"))).toBe(true);
    if (kind === "deny") expect(status).toBe("denied");
    else if (!wasCut || status !== "unknown") expect([status, runs.length]).toEqual(["completed", 1]);
  }
  const texts = messages.map(({ text }) => text);
  for (const record of saved.map(({ line }) => JSON.parse(line))) {
    if (record.kind === "tool_result") expect(texts).toContain(record.text);
    if (record.kind === "response") expect(texts.filter((text) => text === record.text)).toHaveLength(1);
  }
  // Each agent can lose only the one response that was under way.
  const repeated = asked.filter((request) => askedBefore.includes(request)).map((text) => text.split(" ")[0]);
  expect(new Set(repeated).size).toBe(repeated.length);
  const heard = transcript.messages.map(({ text }) => text).join("\n");
  for (const owner of owners) expect(heard).toContain(`${owner} is done`);
  await deleteSession(id, { store });
  return wasCut;
}

/** Cuts each of some generated runs at every record, continues it, and checks what ran and what was kept. */
export async function checkEveryCut(store, runs) {
  for (const plan of fc.sample(plans, { seed: SEED, numRuns: runs })) {
    let limit = 0;
    const named = (cause) => {
      throw new Error(`Cut after ${limit} records of ${JSON.stringify(plan)}`, { cause });
    };
    while (await cutAndContinue(store, plan, limit).catch(named)) limit++;
    expect(limit).toBeGreaterThan(30);
  }
}
