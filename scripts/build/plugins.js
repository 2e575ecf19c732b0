import { readdirSync, readFileSync } from "node:fs";

/** Makes `import text from "./file.md?raw"` work. */
export const rawText = {
  name: "raw-text",
  load: {
    filter: { id: /\?raw$/ },
    handler: (id) => ({ code: readFileSync(id.replace(/\?raw$/, ""), "utf8"), moduleType: "text" }),
  },
};

/** Most sessions match no glob, so picomatch is set up at its first call. That saves a start 2%. */
export const lazyPicomatch = {
  name: "lazy-picomatch",
  resolveId: {
    filter: { id: /^picomatch$/ },
    handler: (_, __, { kind }) => (kind === "import-statement" ? "\0picomatch" : undefined),
  },
  load: {
    filter: { id: /^\0picomatch$/ },
    handler: () => 'export default (...args) => require("picomatch")(...args);',
  },
};

/** One character outside ASCII makes V8 hold a whole file in two bytes a character, and parse it more slowly. */
export const asciiCore = {
  name: "ascii-core",
  generateBundle(_, files) {
    const core = Object.values(files).find(({ name }) => name === "core");
    const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    core.code = core.code.replace(/[\u0080-\uffff]/g, escaped);
  },
};

/** Writes the licence of each package that is built in, as those licences ask. */
export const licences = {
  name: "licences",
  generateBundle(_, files) {
    const ids = Object.values(files).flatMap(({ moduleIds = [] }) => moduleIds);
    const folders = new Set(ids.flatMap((id) => /^.*node_modules.(@[^/\\]+.)?[^/\\]+/.exec(id)?.[0] ?? []));
    const notices = [...folders].sort().map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
      const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
      return `${name} ${version}\n\n${file ? readFileSync(`${folder}/${file}`, "utf8").trim() : license}\n`;
    });
    this.emitFile({ type: "asset", fileName: "licences.txt", source: notices.join("\n\n") });
  },
};
