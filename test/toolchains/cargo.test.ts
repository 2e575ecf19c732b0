import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { needs } from "../support/needs.js";
import { project, repository } from "../support/project.js";
import { expectProof, hasSandbox, setEnv, shell, useNewHomes, withDefect } from "./support.js";

const RUSTUP = process.env.RUSTUP_HOME ?? join(process.env.REAL_HOME, ".rustup");

const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;

/** A registry in a folder that the sandbox does not see, so its crate can only come from Cargo's cache. */
async function registry() {
  const crates = project({
    "five-1.0.0/Cargo.toml": manifest("five"),
    "five-1.0.0/src/lib.rs": "pub const FIVE: i32 = 5;\n",
  });
  const cksum = await shell(crates, "tar czf five.crate five-1.0.0; sha256sum five.crate | cut -c1-64");
  return repository({
    "config.json": JSON.stringify({ dl: `file://${crates}/{crate}.crate` }),
    "fi/ve/five": JSON.stringify({ name: "five", vers: "1.0.0", deps: [], features: {}, cksum }),
  });
}

useNewHomes();

test.runIf(hasSandbox && needs("cargo"))("Cargo, with a crate from its registry cache", async () => {
  if (existsSync(RUSTUP)) setEnv("RUSTUP_HOME", RUSTUP);
  const files = {
    ".gitignore": "target\n",
    ".cargo/config.toml": `[registries.local]\nindex = "file://${await registry()}"\n`,
    "Cargo.toml": `${manifest("calc")}\n[dependencies]\nfive = { version = "1", registry = "local" }\n`,
    "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[test]
fn adds() {
    assert_eq!(add(2, 3), five::FIVE);
}
`,
  };
  const defect = await withDefect("src/lib.rs", files, "cargo test --lib");
  await expectProof(defect, "cargo test --lib", /left: `?-1/);
});
