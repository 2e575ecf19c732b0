import { test } from "vitest";
import { needs } from "../support/needs.js";
import { project } from "../support/project.js";
import { expectProof, hasSandbox, shell, useNewHomes, withDefect } from "./support.js";

const FIVE = "example.com/five";

/** A module proxy in a folder that the sandbox does not see, so its module can only come from the cache. */
async function proxy() {
  const folder = project({
    [`${FIVE}/@v/v1.0.0.info`]: '{"Version":"v1.0.0"}',
    [`${FIVE}/@v/v1.0.0.mod`]: `module ${FIVE}\n`,
    [`${FIVE}@v1.0.0/go.mod`]: `module ${FIVE}\n`,
    [`${FIVE}@v1.0.0/five.go`]: "package five\n\nconst Five = 5\n",
  });
  await shell(folder, `zip -qrD ${FIVE}/@v/v1.0.0.zip ${FIVE}@v1.0.0`);
  return `file://${folder}`;
}

useNewHomes();

test.runIf(hasSandbox && needs("go") && needs("zip"))("Go, with a module from its cache", async () => {
  const files = {
    "go.mod": `module example.com/calc\n\ngo 1.19\n\nrequire ${FIVE} v1.0.0\n`,
    "add.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n",
    "add_test.go": `package calc

import (
	"testing"

	"${FIVE}"
)

func TestAdd(t *testing.T) {
	if sum := Add(2, 3); sum != five.Five {
		t.Fatalf("the sum is %d", sum)
	}
}
`,
  };
  // Without -modcacherw, an ordinary user could not remove the temporary home.
  const install = `export GOPROXY=${await proxy()} GOSUMDB=off GOFLAGS=-modcacherw; go mod tidy; go test -vet=off || true`;
  await expectProof(await withDefect("add.go", files, install), "go test -vet=off", /the sum is -1/);
});
