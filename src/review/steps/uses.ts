// Finds where the names that a change touches are used, which a model would otherwise spend requests on.
import { lineOrNone } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { isProtectedPath } from "../../sdk/workspace/protected.js";
import { ellipsize } from "../../util/text.js";
import { isSource, isTest, SOURCE_EXTENSIONS } from "../diff/file-kinds.js";
import type { Part } from "../diff/parts.js";
import { type ChangedFile, changedLines, hunkAt, MAX_DIFF_BYTES, viewOf } from "../diff/read.js";
import { visible } from "../diff/text.js";
import type { OpenChange } from "../open.js";

const MAX_NAMES = 40;
const MAX_USES = 8;
/** A name on more lines than this is a common word, and a few of them would tell nothing. */
const COMMON_USES = 60;
/** A name of one word, such as `render`, is likelier to mean other things elsewhere. */
const COMMON_USES_OF_WORD = 12;
const MAX_LINE_LENGTH = 300;
const MAX_OUTPUT_BYTES = 4 * 2 ** 20;

/** Each captures a name that other code can depend on. Local variables are not among them. */
const DEFINITIONS = [
  /\b(?:def|defp|function\*?|func|fn|fun|sub|class|struct|enum|trait|interface|type)\s+(?:\([^)]*\)\s*)?(?:self\.)?(\w+)/,
  /^(?:export\s+|pub\s+)?(?:const|let|var|val|static)\s+(\w+)/,
  /^(\w+)\s*(?::[^=]+)?=(?!=)/,
  // A method, or a function in the style of C.
  /^(?!\s*(?:if|for|while|switch|catch|return|else)\b)[\w\s<>[\],*&:]*?(\w+)\s*\([^()]*\)[^;=()]*\{\s*$/,
  // A field that is assigned.
  /(?:\.#?|->|@)(\w+)\s*(?:[-+*/|&?]{1,2})?=(?![=>~])/,
];
/** The first line of a function is known to define one, whatever its form. */
const SIGNATURE = /(?<!^\s*\.|\w)(\w+)\s*(?:=\s*(?:async\s*)?)?\(/;
/** Keywords, and the methods of every language's own types. */
const TOO_COMMON = new Set(
  `constructor main new self this async function func import require var let const type def for super
  get set add has keys values items entries append extend insert remove delete pop push clear copy update
  map filter find sort join split index count length size name value data next then read write open close
  toString toJSON valueOf equals hashCode String Error fmt from default clone to_s inspect initialize`.split(
    /\s+/,
  ),
);
const ONE_WORD = /^[a-z]+$/;
/** A line of a docstring or a message, where a name of one word is only a word. */
const PROSE = /(\b[A-Za-z]+,? ){6}/;
const COMMENT = /^\s*(\/\/|\/?\*|#\s)/;
/** Such a line shows nothing of how a name is used. */
const IMPORT = /^\s*(import|from|use|using)\s|=\s*require\(/;
const TOP_LEVEL = /^(?:export )?(?:async )?(?:(?:const|let|var|val|function|def) +|(?=\w+ *=(?!=)))(\w+)/;
const BUNDLES = ["*.min.js", "*.bundle.js", "*node_modules/*"];

type Use = { path: string; line: number; text: string };

function namesIn(file: ChangedFile): string[] {
  if (!isSource(file.path) || isTest(file.path)) return [];
  const defined = (text: string) =>
    text.length > MAX_LINE_LENGTH || COMMENT.test(text) || IMPORT.test(text)
      ? []
      : DEFINITIONS.flatMap((pattern) => pattern.exec(text)?.[1] ?? []);
  const names = [
    ...(file.signatures ?? []).flatMap(
      (text) => defined(text)[0] ?? SIGNATURE.exec(text.slice(0, MAX_LINE_LENGTH))?.[1] ?? [],
    ),
    ...changedLines(file).flatMap(({ text }) => defined(text)),
  ];
  return names.filter((name) => name.length > 2 && !TOO_COMMON.has(name) && !/^__\w+__$/.test(name));
}

/** Lists the lines of the head that have the names which a part changes, other than those that the part shows. */
export async function findUses({ checkout, change }: OpenChange, part: Part): Promise<string> {
  // Little uses a new file yet, so the names in other files come first.
  const files = [...new Set(part.map(({ file }) => file))].sort(
    (a, b) => Number(a.status === "A") - Number(b.status === "A"),
  );
  // A list that is too long loses its end, so the names that tell least come last.
  const names = [...new Set(files.flatMap(namesIn))]
    .slice(0, MAX_NAMES)
    .sort((a, b) => Number(ONE_WORD.test(a)) - Number(ONE_WORD.test(b)));
  // Git holds each file that it searches whole, and a minified one has no line worth showing.
  const leftOut = [...change.files.values()].flatMap(({ path, size, content }) =>
    size > MAX_DIFF_BYTES || content === "minified" ? path : [],
  );
  const views = new Map(files.map((file) => [file.path, viewOf(file)]));
  const byName = new Map(names.map((name): [string, Use[]] => [name, []]));
  for (const use of await search(checkout.files.git, names, leftOut))
    for (const word of new Set(use.text.match(/\w+/g))) {
      const uses = byName.get(word);
      if (!uses || uses.length > COMMON_USES || (ONE_WORD.test(word) && PROSE.test(use.text))) continue;
      if (!hunkAt(views.get(use.path), use.line)) uses.push(use);
    }
  const rowOf = ({ path, line, text }: Use) =>
    `  ${visible(`${path}:${line}: ${ellipsize(text.trim(), 120)}`)}`;
  const rank = ({ path, text }: Use) => 2 * Number(IMPORT.test(text)) + Number(isTest(path));
  const rows = [...byName].flatMap(([name, all]) => {
    if (all.length > (ONE_WORD.test(name) ? COMMON_USES_OF_WORD : COMMON_USES)) return [];
    // A file that defines the name too, as many do `logger`, uses its own.
    const withOwn = all.filter(
      ({ path, text }) => !views.has(path) && TOP_LEVEL.exec(text)?.[1] === name && !IMPORT.test(text),
    );
    const uses = all
      .filter(({ path }) => !withOwn.some((own) => own.path === path))
      .sort((a, b) => rank(a) - rank(b));
    const more = uses.length > MAX_USES ? [`  and ${uses.length - MAX_USES} more`] : [];
    return uses.length > 0 ? [`${name}:`, ...uses.slice(0, MAX_USES).map(rowOf), ...more] : [];
  });
  return rows.join("\n");
}

async function search(git: Git, names: string[], leftOut: string[]): Promise<Use[]> {
  if (names.length === 0) return [];
  const chunks: Buffer[] = [];
  let room = MAX_OUTPUT_BYTES;
  const onOutput = (chunk: Buffer) => {
    if (room > 0) chunks.push(chunk);
    room -= chunk.length;
  };
  const paths = [
    ...SOURCE_EXTENSIONS.map((extension) => `*.${extension}`),
    ...BUNDLES.map((glob) => `:!${glob}`),
    ...leftOut.map((path) => `:(exclude,literal)${path}`),
  ];
  // With a pattern for each name, git takes quadratic time. It fails when nothing matches.
  await lineOrNone(git(["grep", "-nwIEz", "-e", names.join("|"), "--", ...paths], { onOutput }));
  const rows = Buffer.concat(chunks)
    .toString()
    .matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n/gy);
  return Array.from(rows, ([, path = "", line, text = ""]) => ({ path, line: Number(line), text })).filter(
    ({ path, text }) => text.length <= MAX_LINE_LENGTH && !COMMENT.test(text) && !isProtectedPath(path),
  );
}
