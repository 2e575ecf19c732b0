/** A command that starts in one of these ways gets a pattern for any further arguments. Any other is kept whole. */
const STARTS = [
  /^(npm|pnpm|yarn|bun|uv|poetry) run \w[\w:.-]*/,
  /^(npm|pnpm|yarn|bun) test/,
  /^npx (vitest|jest|mocha|tsc|eslint|biome|prettier)/,
  /^(cargo|go|dotnet|mvn|gradle|make) (test|build|check|clippy|vet|lint)/,
  /^git (status|diff|log|show|blame|grep)/,
  /^(node --test|python3? -m (pytest|unittest))/,
  /^(pytest|tsc|ls|cat|head|tail|wc|grep|echo)/,
].map(({ source }) => new RegExp(`${source}(?= |$)`));

const HARMLESS_REDIRECTION = / (2>&1|[12&]?> ?\/dev\/null)/g;

/** Guesses a pattern for each command of a script. `allowCommands` then judges whether they cover it. */
export function patternsFor(script: string): string[] {
  const commands = script.replace(HARMLESS_REDIRECTION, "").match(/(?:'[^']*'|"[^"]*"|[^;&|\n])+/g) ?? [];
  const patterns = commands.flatMap((text) => {
    const command = text.trim();
    const start = STARTS.map((start) => start.exec(command)?.[0]).find(Boolean);
    if (start) return `${start} *`;
    // In a pattern, the star of `rm *` would stand for any arguments.
    return command === "" || command.includes("*") ? [] : command;
  });
  return [...new Set(patterns)];
}
