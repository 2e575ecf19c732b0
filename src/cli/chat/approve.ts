import type { CallRequest } from "mino-sdk";
import { askAboutHosts, HOST_WARNING } from "../approvals/hosts.js";
import { askUnlessAllowed, type Person } from "../approvals/policy.js";
import { oneLine, paint } from "../output/terminal.js";
import { indent } from "../output/wrap.js";
import { briefly, describeCall } from "./calls.js";
import { stack } from "./screen.js";
import type { EventView } from "./view.js";

const AS_BEFORE = paint("dim", "The folder, environment and limits are as before.");

/** Asks the person. An answer that is none of the choices is a no, and its words go to the model as the reason. */
export async function askPerson(view: EventView, project: string) {
  const { dialogue } = view;
  // Terms that the person has approved word for word are not repeated, so that the script stands out.
  const approvedTerms = new Set<string>();
  const person: Person = {
    onAllowed: (request) => view.showUnasked(request),
    onSaved: (rules) => dialogue.print(paint("dim", `Always allowed: ${rules}. /permissions takes it back.`)),
    onError: (error) => dialogue.report(error),
    async ask(request, offer) {
      const { tool, warning, sandboxed, signal } = request;
      const details = approvedTerms.has(termsOf(request))
        ? [describeCall(briefly(request)), AS_BEFORE]
        : [describeCall(request), ...(warning ? [paint("yellow", indent(warning, ""))] : [])];
      const always = offer.tool ? ` · a: always allow ${tool} in this session` : "";
      if (dialogue.interactive) details.push(paint("dim", `y: yes · n [reason]: no${always}`));
      if (offer.rules) details.push(paint("dim", `p: always allow ${offer.rules} in this project`));

      const answer = await dialogue.ask("Approve this operation?", { details: stack(...details) }, signal);
      if (answer === undefined) return undefined;
      if (sandboxed && /^(y|yes|p|project)$/i.test(answer)) approvedTerms.add(termsOf(request));
      if (/^y(es)?$/i.test(answer)) return true;
      if (/^a(lways)?$/i.test(answer)) return "allow_tool";
      if (/^p(roject)?$/i.test(answer)) return "save_rules";
      return { approved: false, reason: answer.replace(/^no?(?:$|[\s,.:;]+)/i, "") || undefined };
    },
  };
  // The saved rules answer for a person, and so not in a pipe.
  if (!dialogue.interactive) return { approve: askUnlessAllowed(person), hosts: [] };
  return askAboutHosts(
    async ({ host, command, signal }) => {
      const details = stack(
        `${paint("bold", `The sandbox refused ${oneLine(host)}`)} to: ${oneLine(command, 200)}`,
        paint("yellow", indent(HOST_WARNING, "")),
        paint("dim", "y: yes, in this session · n: no · p: always in this project"),
      );
      const answer = await dialogue.ask("Allow this host?", { details }, signal);
      if (answer === undefined) return undefined;
      if (/^(y(es)?|a(lways)?)$/i.test(answer)) return "session";
      return /^p(roject)?$/i.test(answer) ? "project" : "no";
    },
    person,
    project,
  );
}

/** All that a question about a command says besides the script. */
function termsOf({ tool, fields, warning }: CallRequest): string {
  return JSON.stringify([tool, warning, fields.filter(({ kind }) => kind !== "command")]);
}
