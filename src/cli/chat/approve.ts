import type { Policy } from "mino-sdk";
import { paint } from "../terminal.js";
import { indent } from "../wrap.js";
import { describeCall } from "./calls.js";
import type { Dialogue } from "./dialogue.js";
import type { EventView } from "./view.js";

const PROMPT = `${paint("bold", "Approve this operation?")} [y/N] `;

/** Asks the person. Anything but a plain yes is a no, and its words go to the model as the reason. */
export function askPerson(dialogue: Dialogue, view: EventView): Policy {
  const always = new Set<string>();
  return async (request) => {
    const { tool, sandboxed, warning, signal } = request;
    const repeatable = tool !== "bash" || sandboxed;
    if (repeatable && always.has(tool)) {
      view.showUnasked(request);
      return true;
    }
    const choices = `y: yes · n [reason]: no${repeatable ? ` · a: always allow ${tool} in this session` : ""}`;
    const details = [describeCall(request)];
    if (warning) details.push(paint("yellow", indent(warning, "")));
    if (dialogue.interactive) details.push(paint("dim", choices));

    const answer = (await dialogue.ask(details.join("\n"), PROMPT, signal))?.trim();
    // With no answer, a new call is denied, and a deferred one stays pending.
    if (answer === undefined) return undefined;
    if (/^y(es)?$/i.test(answer)) return true;
    if (/^a(lways)?$/i.test(answer)) {
      if (repeatable) always.add(tool);
      return repeatable;
    }
    return { approved: false, reason: answer.replace(/^no?(?:$|[\s,.:;]+)/i, "") || undefined };
  };
}
