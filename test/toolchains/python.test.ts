import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { link } from "../sandbox/support.js";
import { needs } from "../support/needs.js";
import {
  activate,
  addToPath,
  expectProof,
  hasSandbox,
  inHome,
  reviewWith,
  shell,
  useNewHomes,
  withDefect,
} from "./support.js";

const PYENV = process.env.PYENV_ROOT ?? join(process.env.REAL_HOME, ".pyenv");
const versions = existsSync(join(PYENV, "versions")) ? readdirSync(join(PYENV, "versions")) : [];
const pyenvVersion = versions.findLast((name) => /^3\.1\d[\d.]*$/.test(name));

const PYTHON = "/usr/bin/python3";
const hasPython = needs("python3-venv and python3-dev", existsSync(`${PYTHON}-config`));

const PYPROJECT = `[project]
name = "calc"
version = "1.0"

[build-system]
requires = ["setuptools>=64"]
build-backend = "setuptools.build_meta"
`;

const FILES = {
  ".gitignore": ".venv\nvenv\nbuild\n*.egg-info\n*.so\n__pycache__\n",
  "pyproject.toml": PYPROJECT,
  "src/calc/__init__.py": "def add(a, b):\n    return a + b\n",
  "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
};

const calc = (install) => withDefect("src/calc/__init__.py", FILES, install);
const PYTEST_FAILURE = /assert -1 == 5/;

useNewHomes();

describe.runIf(hasSandbox && hasPython)("Python", () => {
  test("in an active virtual environment outside the project", async () => {
    const defect = await calc(`${PYTHON} -m venv ~/envs/calc; ~/envs/calc/bin/pip install pytest -e .`);
    activate(inHome("envs/calc"));
    await expectProof(defect, "pytest -q", PYTEST_FAILURE);
  });

  test("installed with pip install: the tests see a copy, so only a set-up gives a proof", async () => {
    const defect = await calc(`${PYTHON} -m venv .venv; .venv/bin/pip install pytest 'setuptools>=71'`);
    activate(join(defect.cwd, ".venv"));
    const setup = "pip install --no-index --no-build-isolation .";
    await shell(defect.cwd, setup);

    const { findings, told } = await reviewWith(defect, "pytest -q");
    expect(findings.map(({ proof }) => proof)).toEqual([undefined]);
    expect(told).toMatch(PYTEST_FAILURE);

    await expectProof(defect, "pytest -q", PYTEST_FAILURE, { setup });
  });

  const EXTENSION = {
    ".gitignore": FILES[".gitignore"],
    "setup.py": `from setuptools import Extension, setup

setup(name="calc", packages=["calc"], ext_modules=[Extension("calc.native", ["calc/native.c"])])
`,
    "calc/__init__.py": "from .native import total\n\n\ndef add(a, b):\n    return total(a + b, 0)\n",
    "calc/native.c": `#include <Python.h>

static PyObject *total(PyObject *self, PyObject *args) {
  long a, b;
  if (!PyArg_ParseTuple(args, "ll", &a, &b)) return NULL;
  return PyLong_FromLong(a + b);
}

static PyMethodDef methods[] = {{"total", total, METH_VARARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
`,
  };
  const BUILD = ".venv/bin/python setup.py -q build_ext --inplace";
  const check = (name) => `.venv/bin/python -c 'import calc; n = calc.${name}(2, 3); assert n == 5, n'`;

  test.runIf(needs("gcc")).each([
    ["calc/__init__.py", check("add")],
    ["calc/native.c", `${BUILD} && ${check("total")}`],
  ])("with a C extension built in place, and a defect in %s", async (path, script) => {
    const defect = await withDefect(
      path,
      EXTENSION,
      `${PYTHON} -m venv .venv; .venv/bin/pip install setuptools; ${BUILD}`,
    );
    await expectProof(defect, script, /AssertionError: -1/);
  });

  test.runIf(needs("a Python 3.10 or later under pyenv", Boolean(pyenvVersion))).each([".venv", "venv"])(
    "editable, in a src layout, in %s on pyenv's interpreter",
    async (name) => {
      link(PYENV, inHome(".pyenv"));
      const python = `~/.pyenv/versions/${pyenvVersion}/bin/python3`;
      const defect = await calc(`${python} -m venv ${name}; ${name}/bin/pip install pytest -e .`);
      const { head, base } = await expectProof(defect, `${name}/bin/pytest -q`, PYTEST_FAILURE);
      expect(head.output + base.output).not.toMatch(/warning/i);
    },
  );

  test.runIf(needs("uv"))("with uv in ~/.local/bin", async () => {
    await shell("/", 'install -D "$(command -v uv)" ~/.local/bin/uv');
    addToPath(inHome(".local/bin"));
    const files = { ...FILES, "pyproject.toml": `${PYPROJECT}\n[dependency-groups]\ndev = ["pytest"]\n` };
    const defect = await withDefect("src/calc/__init__.py", files, `uv sync --python ${PYTHON}`);
    await expectProof(defect, "~/.local/bin/uv run pytest -q", PYTEST_FAILURE);
  });
});
