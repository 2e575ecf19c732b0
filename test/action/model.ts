// A scripted model for reviews: every added line with a word like BUG_total is a defect while that word stays.
import { spawnSync } from "node:child_process";

export const submit = (input) => ({ calls: [{ tool: "submit_result", input }] });

export const taskOf = (request) => request.messages.filter(({ role }) => role === "user").at(-1).text;

export function roleOf({ definitions }) {
  const answer = JSON.stringify(definitions.find(({ name }) => name === "submit_result") ?? "");
  if (answer.includes('"verdict"')) return "verifier";
  if (answer.includes('"intended"')) return "replier";
  return answer.includes('"findings"') ? "reviewer" : "other";
}

export function finding(path, line, quote, fields = {}) {
  const name = quote.match(/BUG\w*/)?.[0] ?? path;
  const severity = name.match(/critical|minor/)?.[0] ?? "major";
  const words = { title: `Defect in ${name}`, body: `Why ${name} fails.` };
  return { path, line, start_line: null, quote, severity, ...words, suggestion: null, ...fields };
}

function defectsIn(task) {
  let path = "";
  return task.split("\n").flatMap((text) => {
    const [, heading] = text.match(/^### ("(?:\\.|[^"\\])*")/) ?? [];
    if (heading) path = JSON.parse(heading);
    const [, line, quote] = text.match(/^ *(\d+) \+ (.*BUG.*)/) ?? [];
    return quote ? [finding(path, Number(line), quote)] : [];
  });
}

/** `roles` may replace a role's step; where it returns nothing, the usual one is taken. */
export function reviewScript(origin, roles) {
  const usual = {
    other: () => "Nothing else depends on this.",
    replier: () => submit({ reply: "It still fails.", outcome: "stands" }),
    reviewer: (request) => submit({ findings: defectsIn(taskOf(request)) }),
    verifier(request) {
      const name = taskOf(request).match(/Defect in (BUG\w*)/)?.[1];
      const gone = name && spawnSync("git", ["grep", "-qw", name, "change"], { cwd: origin }).status !== 0;
      return submit({ verdict: gone ? "refuted" : "confirmed", evidence: "Read the code." });
    },
  };
  return async (request) => (await roles[roleOf(request)]?.(request)) ?? usual[roleOf(request)](request);
}
