import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";

export const GOOD_LINE = "  return Math.ceil(items.length / size);";
export const BAD_LINE = "  return Math.floor(items.length / size);";

const pages = (countLine) => `export function pageCount(items, size) {
${countLine}
}

export function page(items, size, index) {
  return items.slice(index * size, (index + 1) * size);
}
`;

const ORDERS = `import { page, pageCount } from "./pages.js";

export function exportOrders(orders) {
  const rows = [];
  for (let index = 0; index < pageCount(orders, 50); index++) {
    rows.push(...page(orders, 50, index));
  }
  return rows;
}
`;

/** A small repository whose uncommitted change has a defect. */
export function createShop(parent) {
  const cwd = join(parent, "shop");
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid", ...args], {
      cwd,
      env,
    });
  mkdirSync(join(cwd, "src"), { recursive: true });
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }\n');
  writeFileSync(join(cwd, "src/orders.js"), ORDERS);
  writeFileSync(join(cwd, "src/pages.js"), pages(GOOD_LINE));
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Export orders a page at a time");
  writeFileSync(join(cwd, "src/pages.js"), pages(BAD_LINE));
  return cwd;
}
