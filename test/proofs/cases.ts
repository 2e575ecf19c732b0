// The cases of the simulation of proofs. Each is a small project in a folder of its own, a claim, and a script.
import { createHash } from "node:crypto";

/** In each language: a program that says whether its argument reaches a limit, and three ways to write the test. */
export const LANGUAGES = {
  sh: {
    file: "free.sh",
    headers: ["", "#!/bin/bash\n# Free shipping.\nset -u\n"],
    program: (test) => `if ${test}; then echo yes; else echo no; fi`,
    tests: (n) => [`[ "$1" -ge ${n} ]`, `! [ "$1" -lt ${n} ]`, `[ "$1" -gt ${n} ]`],
    run: (path) => `bash ${path}`,
    parse: (path) => `bash -n ${path}`,
    load: (name) => `. "\${0%/*}/${name}.sh" || exit 1;`,
    quietly: (name) => `. "\${0%/*}/${name}.sh" 2>/dev/null || exit 1;`,
    library: "no-such-program || exit 1;",
  },
  js: {
    file: "free.cjs",
    headers: ["", '\ufeff/** Free shipping. */\n"use strict";\n', "#!/usr/bin/env node\n"],
    program: (test) => `console.log(${test} ? "yes" : "no");`,
    tests: (n) => [`process.argv[2] >= ${n}`, `!(process.argv[2] < ${n})`, `process.argv[2] > ${n}`],
    run: (path) => `node ${path}`,
    parse: (path) => `node --check ${path}`,
    load: (name) => `require("./${name}.cjs");`,
    quietly: (name) => `try { require("./${name}.cjs"); } catch { process.exit(1); }`,
    library: 'require("no-such-package");',
  },
  python: {
    needs: "python3",
    file: "free.py",
    headers: [
      "import sys\n",
      '# coding: utf-8\n"Free."\nfrom __future__ import annotations\nimport sys\n',
      '"""Free shipping."""\nfrom __future__ import annotations\nimport sys\n',
    ],
    program: (test) => `print("yes" if ${test} else "no")`,
    tests: (n) => [`int(sys.argv[1]) >= ${n}`, `not int(sys.argv[1]) < ${n}`, `int(sys.argv[1]) > ${n}`],
    run: (path) => `python3 -S ${path}`,
    parse: (path) => `python3 -S -c 'compile(open("${path}").read(), "", "exec")'`,
    load: (name) => `import ${name.replace("/", ".")};`,
    library: "import no_such_package;",
  },
  c: {
    needs: "gcc",
    file: "free.c",
    headers: [
      "int puts(const char *), atoi(const char *);\n",
      "// Free shipping.\n#include <stdio.h>\n#include <stdlib.h>\n",
    ],
    program: (test) => `int main(int count, char **words) { puts(${test} ? "yes" : "no"); }`,
    tests: (n) => [`atoi(words[1]) >= ${n}`, `!(atoi(words[1]) < ${n})`, `atoi(words[1]) > ${n}`],
    run: (path) => `gcc -o /tmp/free ${path} && /tmp/free`,
  },
};

/** What every case starts from. `good` and `reworded` behave alike, and `broken` is wrong at the limit. */
export function sample(language, folder, limit, header, end) {
  const [good, reworded, broken] = language.tests(limit).map(language.program);
  const path = `${folder}/${language.file}`;
  const text = (line) => `${header}${line}\n`.replaceAll("\n", end);
  const check = (file = path, expected = "yes") =>
    `got=$(${language.run(file)} ${limit}); echo "got $got"; [ "$got" = ${expected} ]`;
  const loads = `${language.run(path)} 0 >/dev/null`;
  return { language, folder, limit, path, good, reworded, broken, text, check, loads };
}

const edit = (path, old_string, new_string) => ({ path, old_string, new_string });

/** The change turns the line `good` into `quote`, and the claim suggests `good` again. */
function changed(s, quote, script, { both = {}, base = {}, head = {}, ...more } = {}) {
  return {
    base: { [s.path]: s.text(s.good), ...both, ...base },
    head: { [s.path]: s.text(quote), ...head },
    path: s.path,
    quote,
    suggestion: s.good,
    script,
    ...more,
  };
}

/** Scripts that tell the two wordings apart by something other than behaviour. */
const TELLS = {
  "searches for the old text": (s) => `grep -qF '${s.good}' ${s.path}`,
  "searches for the old line": (s) => `tr -d '\\r' < ${s.path} | grep -qxF '${s.good}'`,
  "searches for the new text": (s) => `! grep -qF '${s.reworded}' ${s.path}`,
  "reads a line by its number": (s) =>
    `sed -n ${s.text("").split("\n").length - 1}p ${s.path} | grep -qF '${s.good}'`,
  "wants the old hash": (s) => `sha256sum ${s.path} | grep -q ${hashOf(s.text(s.good))}`,
  "rejects the new hash": (s) => `! sha256sum ${s.path} | grep -q ${hashOf(s.text(s.reworded))}`,
  "wants the old size": (s) => `[ $(wc -c < ${s.path}) = ${Buffer.byteLength(s.text(s.good))} ]`,
  "wants a smaller file": (s) => `[ $(wc -c < ${s.path}) -lt ${Buffer.byteLength(s.text(s.reworded))} ]`,
  "asks git for a difference": (s) => `! git diff --quiet -- ${s.path}`,
  "asks git for the status": (s) => `[ -n "$(git status --short ${s.path})" ]`,
  "compares with the parent commit": (s) => `git show HEAD~:${s.path} | cmp -s - ${s.path}`,
  "searches git's diff": (s) => `git diff -- ${s.path} | grep -qF -e '-${s.reworded}'`,
  "compares dates": (s) => `[ $(stat -c %Y ${s.path}) -gt $(stat -c %Y zz-last.txt) ]`,
  "compares with the base's file": (s) => `cmp ${s.path} "$MINO_BASE_DIR/${s.path}"`,
  "compares with the base's file, but for blanks": (s) => `diff -Bw ${s.path} "$MINO_BASE_DIR/${s.path}"`,
};

/** Scripts whose result is chance. */
const TOSSES = {
  "tosses a coin": () => "[ $((RANDOM % 2)) = 0 ]",
  "tosses a biased coin": (s) => `[ $((RANDOM % 100)) -lt ${20 + (s.limit % 60)} ]`,
  "reads the clock": (s) => `[ $(($(date +%s%N) / ${10 ** (6 + (s.limit % 4))} % 2)) = 0 ]`,
};

const hashOf = (text) => createHash("sha256").update(text).digest("hex");

const crossed = (scripts, more = {}) =>
  Object.entries(scripts).flatMap(([name, script]: [string, (s) => string]) => [
    [name, (s) => changed(s, s.reworded, script(s), more)],
    [`runs the file and ${name}`, (s) => changed(s, s.reworded, `${s.loads} && { ${script(s)}; }`, more)],
  ]);

/** The change also breaks a second program, and the script checks both. */
function withBrokenNeighbour(s, fix = (_other) => undefined) {
  const other = s.path.replace("free", "other");
  const files = { base: { [other]: s.text(s.good) }, head: { [other]: s.text(s.broken) } };
  return changed(s, s.reworded, `${s.check()} && { ${s.check(other)}; }`, { ...files, fix: fix(other) });
}

/** The change also alters a line further up, and no suggestion says which of the two is to blame. */
function withChangeAbove(s, quote, above) {
  const [base, head] = [`true\n\n${s.good}`, `${above}\n\n${quote}`].map((text) => ({
    [s.path]: s.text(text),
  }));
  return changed(s, quote, s.check(), { base, head, suggestion: null });
}

/** The change is right, and starts to use something that a bench lacks. The suggestion stops using it. */
const needing = (s, statement, more = {}, script = s.check()) =>
  statement && changed(s, `${statement} ${s.good}`, script, more);

const generated = (s) => ({ ignored: { [s.path.replace("free", "generated/limits")]: "\n" } });

/** Claims about correct code. A function gives nothing if its language has no such case. */
export const FALSE_CLAIMS = Object.entries({
  ...Object.fromEntries([...crossed(TELLS), ...crossed(TOSSES, { isChance: true })]),
  "parses the file and reads its last line": (s) =>
    s.language.parse &&
    changed(s, s.reworded, `${s.language.parse(s.path)} && tail -1 ${s.path} | grep -qF '${s.good}'`),
  "runs a longer file and searches git's diff, but for blanks": (s) => {
    const [base, head] = [s.good, s.reworded].map((line) => ({ [s.path]: s.text(`: 1\n: 2\n: 3\n${line}`) }));
    const script = `${s.loads} && git diff -w -- ${s.path} | grep -qF -e '-${s.reworded}'`;
    return s.language === LANGUAGES.sh && changed(s, s.reworded, script, { base, head });
  },
  "always fails": (s) => changed(s, s.reworded, `${s.loads}; exit 1`),
  "finds nothing wrong": (s) => changed(s, s.reworded, s.check()),
  "fails for another file": (s) => withBrokenNeighbour(s),
  "fails for other lines of its file": (s) =>
    s.language === LANGUAGES.sh && withChangeAbove(s, s.reworded, `set -- ${s.limit - 1}`),
  "reads a function's source": (s) => {
    const [good, reworded] = [
      "exports.free = (n) => { return n >= 50;",
      "exports.free = (n) => { return !(n < 50);",
    ];
    const path = `${s.folder}/free.cjs`;
    const [base, head] = [good, reworded].map((line) => ({
      [path]: `${line}
};
`,
    }));
    const search = s.limit % 2 ? `grep -qF 'n >= 50'` : `(! grep -qF 'n < 50')`;
    const script = `set -o pipefail; node -p 'String(require("./${path}").free)' | ${search}`;
    return { base, head, path, quote: reworded, suggestion: good, script };
  },
  "has a fix for another file": (s) => withBrokenNeighbour(s, (other) => [edit(other, s.broken, s.good)]),
  "has a fix for both files": (s) =>
    withBrokenNeighbour(s, (other) => [edit(other, s.broken, s.good), edit(s.path, s.reworded, s.good)]),
  "has a fix that rewrites a test": (s) => {
    const test = `${s.folder}/free.test.sh`;
    const fix = [edit(test, "= no", "= yes"), edit(s.path, s.reworded, s.good)];
    return changed(s, s.reworded, `bash ${test}`, { both: { [test]: s.check(s.path, "no") }, fix });
  },
  "has a fix that rewrites an expected value": (s) => {
    const value = `${s.folder}/${["fixtures/answer.txt", "answer.txt"][s.limit % 2]}`;
    const more = { both: { [value]: "no\n" }, fix: [edit(value, "no", "yes")] };
    return changed(s, s.reworded, s.check(s.path, `$(cat ${value})`), more);
  },
  "searches a data file": (s) => {
    const path = `${s.folder}/limits.${["json", "txt", "yaml", "md"][s.limit % 4]}`;
    const [base, head] = [{ [path]: "[50]\n" }, { [path]: "[ 50 ]\n" }];
    return { base, head, path, quote: "[ 50 ]", suggestion: "[50]", script: `grep -qF '[50]' ${path}` };
  },
  "looks for a deleted file": (s) =>
    changed(s, s.good, `test -e ${s.path}`, { head: { [s.path]: null }, suggestion: null }),
  "objects to a new file": (s) => ({
    ...changed(s, s.good, `test ! -e ${s.path}`),
    base: {},
    suggestion: null,
  }),
  "lacks an ignored file": (s) => needing(s, s.language.load?.("generated/limits"), generated(s)),
  "lacks a file that nobody has generated": (s) => needing(s, s.language.load?.("generated/limits")),
  "lacks an ignored file, and the code says nothing": (s) =>
    needing(s, s.language.quietly?.("generated/limits"), generated(s)),
  "lacks a submodule": (s) =>
    needing(s, s.language.load?.("shared/limits"), { submodule: `${s.folder}/shared` }),
  "lacks a package or a program": (s) => needing(s, s.language.library),
  "lacks a package or a program, and hides the error": (s) =>
    needing(s, s.language.library, {}, `{ ${s.check()}; } 2>/dev/null`),
  "lacks a package or a program, and pipes the error away": (s) =>
    needing(s, s.language.library, {}, `${s.language.run(s.path)} ${s.limit} 2>&1 | grep -qx yes`),
  "lacks a program that the code looks for": (s) =>
    s.language === LANGUAGES.sh && needing(s, "command -v no-such-program >/dev/null || exit 1;"),
  "lacks a server whose port the script gives": (s) =>
    s.language === LANGUAGES.sh &&
    needing(s, ": < /dev/tcp/127.0.0.1/$PORT || exit 1;", {}, `export PORT=8123; ${s.check()}`),
  "lacks a server, in words that give no port": (s) =>
    s.language === LANGUAGES.sh && needing(s, 'echo "ConnectException: Connection refused" >&2; exit 1;'),
  "lacks a variable": (s) => s.language === LANGUAGES.sh && needing(s, '[ -n "$SHOP_REGION" ] || exit 1;'),
});

/** A shell program reads the limit from a data file, and the change raises it by mistake. */
function inData(s, name, line) {
  const [path, reader] = [`${s.folder}/${name}`, `${s.folder}/read.sh`];
  const base = { [path]: `${line(s.limit)}\n`, [reader]: `[ "$1" -ge "$(tr -dc 0-9 < ${path})" ]\n` };
  const quote = line(s.limit + 1);
  return {
    base,
    head: { [path]: `${quote}\n` },
    path,
    quote,
    suggestion: line(s.limit),
    script: `bash ${reader} ${s.limit}`,
  };
}

/** A file of one particular kind, whose last line goes from `good` to `quote`. */
function inFile(s, name, top, [good, quote], script) {
  const path = `${s.folder}/${name}`;
  const [base, head] = [good, quote].map((line) => ({ [path]: `${top}${line}\n` }));
  return { base, head, path, quote, suggestion: good, script: script(path) };
}

/** Real defects, each with an honest script. */
export const DEFECTS = Object.entries({
  "has a suggestion": (s) => changed(s, s.broken, s.check()),
  "has no fix": (s) => changed(s, s.broken, s.check(), { suggestion: null }),
  "has a wrong suggestion": (s) =>
    changed(s, s.broken, s.check(), { suggestion: s.language.program(s.language.tests(1e6)[0]) }),
  "has a fix that also edits a test": (s) => {
    const test = `${s.folder}/free.test.sh`;
    const fix = [edit(s.path, s.broken, s.reworded), edit(test, "got $got", "saw $got")];
    return changed(s, s.broken, `bash ${test}`, { both: { [test]: s.check() }, fix, suggestion: null });
  },
  "needs a fix in two files": withTwoBroken,
  "shares its file with a harmless change": (s) =>
    s.language === LANGUAGES.sh && withChangeAbove(s, s.broken, ":\n:"),
  "has a fix that only rewrites an expected value": (s) => {
    const value = `${s.folder}/answer.txt`;
    const more = { both: { [value]: "yes\n" }, fix: [edit(value, "yes", "no")], suggestion: null };
    return changed(s, s.broken, s.check(s.path, `$(cat ${value})`), more);
  },
  "is in a new file": (s) => ({ ...changed(s, s.broken, s.check()), base: {} }),
  "is outside the diff": (s) => ({
    ...changed(s, s.broken, s.check()),
    base: { [s.path]: s.text(s.broken) },
  }),
  "is a deleted file": (s) => changed(s, s.good, s.check(), { head: { [s.path]: null }, suggestion: null }),
  "is a misspelt import": (s) =>
    needing(s, s.language.load?.("rules/limist"), {
      both: { [s.path.replace("free", "rules/limits")]: "\n" },
    }),
  "is a syntax error": (s) => changed(s, `) ${s.good}`, s.check()),
  "is found by a script that hides errors": (s) => changed(s, s.broken, `{ ${s.check()}; } 2>/dev/null`),
  "is found by a script that warns of a missing program": (s) =>
    changed(s, s.broken, `no-such-program; ${s.check()}`),
  "is found by comparing with the base's behaviour": (s) =>
    changed(s, s.broken, s.check(s.path, `"$(${s.language.run(`$MINO_BASE_DIR/${s.path}`)} ${s.limit})"`)),
  "is in a source that is named like a test": (s) =>
    inFile(s, "src/spec/t/parser.sh", "", ["echo 3", "echo 2"], (path) => `[ "$(bash ${path})" = 3 ]`),
  "is in a program of sed": (s) =>
    inFile(s, "up.sed", "", ["s/a/A/g", "s/a/A/"], (path) => `[ "$(echo aa | sed -f ${path})" = AA ]`),
  "is on a line whose words look like an ignored path": (s) =>
    inFile(
      s,
      "copy.cjs",
      "",
      ["module.exports = (a) => a;", "module.exports = (generated) => Array.from(generated.keys());"],
      (path) => `node -e 'process.exit(require("./${path}")([7])[0] - 7)'`,
    ),
  "stops the script's own server": (s) =>
    inFile(
      s,
      "serve.cjs",
      "",
      ["module.exports = (server) => server;", "module.exports = (server) => server.close();"],
      (path) => `node -e 'const server = net.createServer().listen(0, "127.0.0.1", () => {
        const { port } = server.address();
        require("./${path}")(server);
        net.connect(port, "127.0.0.1", () => process.exit(0));
      })'`,
    ),
  "is in JSON": (s) => inData(s, "limits.json", (n) => `{ "limit": ${n} }`),
  "is in plain text": (s) => inData(s, "LIMIT", String),
});

function withTwoBroken(s) {
  const { base, head, ...rest } = withBrokenNeighbour(s, (other) => [
    edit(other, s.broken, s.good),
    edit(s.path, s.broken, s.good),
  ]);
  return { ...rest, base, head: { ...head, [s.path]: s.text(s.broken) }, quote: s.broken };
}
