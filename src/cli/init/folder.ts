import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type * as z from "zod";
import { fieldsOf } from "../../git/output.js";
import { git } from "../../git/run.js";
import { attempt } from "../../util/paths.js";

/** A folder of the project, with the files that a commit of it would hold. */
export class Folder {
  private constructor(
    private readonly root: string,
    /** Its name in the project. The project itself has "". */
    readonly name: string,
    readonly files: string[],
  ) {}

  static async open(root: string): Promise<Folder> {
    const listing = [
      "ls-files",
      "-z",
      "--cached",
      "--others",
      "--exclude-standard",
      "--exclude=node_modules",
    ];
    // Outside a repository, the files at the top still tell the toolchain.
    const files = await git(listing, { cwd: root }).then(fieldsOf, () => readdirSync(root));
    return new Folder(root, "", files);
  }

  /** The folders straight inside this one, if their names need no quotes in a command. */
  children(): Folder[] {
    const names = new Set(this.files.flatMap((path) => /^\w[\w.-]*(?=\/)/.exec(path) ?? []));
    return [...names].map((name) => {
      const inside = this.files.filter((path) => path.startsWith(`${name}/`));
      return new Folder(
        join(this.root, name),
        name,
        inside.map((path) => path.slice(name.length + 1)),
      );
    });
  }

  has(...paths: string[]): boolean {
    return paths.some((path) => this.files.includes(path));
  }

  matching(pattern: RegExp): string[] {
    return this.files.filter((path) => pattern.test(path));
  }

  /** The text of these files, with no byte-order mark or carriage return. A missing file is empty. */
  read(...paths: string[]): string {
    const texts = paths.map((path) => attempt(() => readFileSync(join(this.root, path), "utf8")) ?? "");
    return texts.join("\n").replace(/\uFEFF|\r/g, "");
  }

  /** A YAML or JSON file, unless it is missing or has another shape. */
  data<T>(path: string, schema: z.ZodType<T>): T | undefined {
    const options = { merge: true, uniqueKeys: false, logLevel: "error" } as const;
    return attempt(() => schema.parse(parse(this.read(path), options)));
  }

  /** The version number in the first of these files that has one, as `.nvmrc` has. */
  versionIn(...paths: string[]): string | undefined {
    return /^(?:v|ruby-)?(\d+(?:\.\d+)*)\s*$/m.exec(this.read(...paths))?.[1];
  }
}
