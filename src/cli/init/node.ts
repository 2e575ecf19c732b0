import * as z from "zod";
import { type Ecosystem, FILES, outside } from "./ecosystem.js";
import type { Folder } from "./folder.js";

const names = z.record(z.string(), z.string()).catch({});
const manifest = z.object({
  packageManager: z.string().catch(""),
  scripts: names,
  dependencies: names,
  devDependencies: names,
});

const LOCK_FILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

/** By package, the command that runs test files once. */
const RUNNERS = { vitest: "vitest run", jest: "jest", mocha: "mocha", "@playwright/test": "playwright test" };

/** A script that starts each package's own script, which would not find a file named from the top. */
const FANS_OUT = /\b(turbo|lerna|nx)\b|\s(-r|--recursive|--filter|--workspaces?|workspaces)\b/;

export const node: Ecosystem = {
  manifests: ["package.json", ...Object.values(LOCK_FILES).flat()],
  testFiles: /(^|\/)(__tests__|tests?|spec)\/.*\.[cm]?[jt]sx?$|\.(test|spec)\.[cm]?[jt]sx?$/,
  recipe(folder) {
    const { packageManager, scripts, dependencies, devDependencies } =
      folder.data("package.json", manifest) ?? manifest.parse({});
    const [, named, version] = /^(pnpm|yarn|bun|npm)@([\d.]+)/.exec(packageManager) ?? [];
    const locked = Object.entries(LOCK_FILES).flatMap(([name, files]) => (folder.has(...files) ? name : []));
    const manager = named ?? locked[0] ?? "npm";
    const exec = { npm: "npx", pnpm: "pnpm exec", bun: "bunx" }[manager] ?? manager;
    const packages = { ...dependencies, ...devDependencies };

    const testScript = ["test:unit", "test"].find(
      (name) => !/^$|no test specified/.test(scripts[name] ?? ""),
    );
    const runner = Object.entries(RUNNERS).find(([name]) => name in packages)?.[1];
    const byScript = testScript && `${manager} run ${testScript} ${manager === "npm" ? "-- " : ""}${FILES}`;
    const byRunner = runner && `${exec} ${runner} ${FILES}`;

    const generator = Object.keys(scripts).find((name) =>
      /^((graphql|gql|proto|prisma|db):)?(codegen|generate|gen)$|^proto$/.test(name),
    );
    // In Nuxt and Drizzle, "generate" makes a site or a new migration.
    const generates = generator && !/nux[ti]|drizzle-kit/.test(scripts[generator] ?? "");
    const hasPrisma = "prisma" in packages;
    return {
      toolchain: toolchainFor(folder, manager, version),
      install: installWith(manager, locked.includes(manager)),
      build: generates ? `${manager} run ${generator}` : hasPrisma ? `${exec} prisma generate` : undefined,
      migrate: hasPrisma ? `${exec} prisma migrate deploy` : undefined,
      test: FANS_OUT.test(scripts[testScript ?? ""] ?? "") ? (byRunner ?? byScript) : (byScript ?? byRunner),
    };
  },
};

function installWith(manager: string, isLocked: boolean): string {
  // Yarn's versions disagree on the flag.
  if (!isLocked || manager === "yarn") return `${manager} install`;
  return manager === "npm" ? "npm ci" : `${manager} install --frozen-lockfile`;
}

function toolchainFor(folder: Folder, manager: string, version?: string): object[] {
  if (manager === "bun")
    return [{ uses: "oven-sh/setup-bun@v2", with: { "bun-version": version ?? "latest" } }];
  // The Action runs on this Node too, so an old pin is passed over.
  const pinned = folder.versionIn(".nvmrc", ".node-version") ?? "";
  const nodeVersion = pinned === "20" || Number.parseInt(pinned, 10) >= 22 ? pinned : "24";
  const install = { pnpm: `pnpm@${version ?? 10}`, yarn: "--force corepack" }[manager];
  return [
    { uses: "actions/setup-node@v6", with: { "node-version": nodeVersion, "package-manager-cache": false } },
    ...(install ? [outside(`npm install --global ${install}`)] : []),
  ];
}
