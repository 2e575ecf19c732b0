import { stringify } from "yaml";
import template from "../../../examples/workflows/review.yml?raw";
import type { Bench } from "./bench-file.js";
import { outside } from "./ecosystem.js";

/** The review workflow, with steps that install the programs which the bench needs. */
export function workflowFor({ parts, services }: Bench): string {
  // GitHub's runners have PostgreSQL and MySQL.
  const redis = services.includes("redis")
    ? [outside("sudo apt-get update && sudo apt-get install -y redis-server")]
    : [];
  const steps = [...parts.flatMap(({ toolchain }) => toolchain), ...redis];
  const yaml = new Set(steps.map((step) => stringify([step], { lineWidth: 0 })));
  const indented = [...yaml].join("").replace(/^(?=.)/gm, " ".repeat(6));
  return template.replace(/(?<=persist-credentials: false\n)/, () => indented);
}
