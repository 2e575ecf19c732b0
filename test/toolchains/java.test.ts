import { existsSync, readdirSync } from "node:fs";
import { describe, test } from "vitest";
import { SECRET } from "../sandbox/support.js";
import { needs } from "../support/needs.js";
import { writeFiles } from "../support/project.js";
import { expectProof, hasSandbox, setEnv, useNewHomes, withDefect } from "./support.js";

const DEBIAN_REPOSITORY = "/usr/share/maven-repo";
const PLUGINS = ["resources", "compiler", "surefire"].map((name) => `maven-${name}-plugin`);
const folderOf = (plugin) => `${DEBIAN_REPOSITORY}/org/apache/maven/plugins/${plugin}`;

function newest(plugin) {
  const versions = readdirSync(folderOf(plugin)).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  return `<plugin><artifactId>${plugin}</artifactId><version>${versions.at(-1)}</version></plugin>`;
}

const CALC = "src/main/java/Calc.java";
const FILES = {
  ".gitignore": "target\n",
  [CALC]: "class Calc {\n  static int add(int a, int b) {\n    return a + b;\n  }\n}\n",
};

useNewHomes();

describe.runIf(hasSandbox && needs("javac"))("Java", () => {
  test("with Debian's JDK, whose security settings lie in /etc", async () => {
    setEnv("JAVA_HOME", undefined);
    const check = `class Check {
  public static void main(String[] args) throws Exception {
    java.security.MessageDigest.getInstance("SHA-256");
    assert Calc.add(2, 3) == 5 : Calc.add(2, 3);
  }
}
`;
    const script = `javac -d target ${CALC} Check.java && java -ea -cp target Check`;
    const defect = await withDefect(CALC, { ...FILES, "Check.java": check }, script);
    await expectProof(defect, script, /AssertionError: -1/);
  });

  const hasMaven = needs("mvn") && needs("Debian's Maven plugins", PLUGINS.map(folderOf).every(existsSync));

  test.runIf(hasMaven)("with Maven, and its plugins and JUnit from ~/.m2", async () => {
    writeFiles(process.env.HOME, {
      ".m2/settings.xml": `<settings>
  <mirrors><mirror><id>central</id><mirrorOf>*</mirrorOf><url>file://${DEBIAN_REPOSITORY}</url></mirror></mirrors>
  <servers><server><id>private</id><password>${SECRET}</password></server></servers>
</settings>`,
    });
    const files = {
      ...FILES,
      "pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <build><plugins>${PLUGINS.map(newest).join("")}</plugins></build>
</project>`,
      "src/test/java/CalcTest.java": `public class CalcTest {
  @org.junit.Test
  public void adds() {
    org.junit.Assert.assertEquals(5, Calc.add(2, 3));
  }
}
`,
    };
    // Java takes the home from the user's account, and not from HOME.
    const defect = await withDefect(
      CALC,
      files,
      'MAVEN_OPTS="-Duser.home=$HOME" mvn --batch-mode --quiet test',
    );
    await expectProof(defect, "mvn --batch-mode --quiet test", /expected:<5> but was:<-1>/);
  });
});
