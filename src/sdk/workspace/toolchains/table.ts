/** What the sandbox knows of one ecosystem. A path starts with "/", "~" or a variable, and need not exist. */
interface Toolchain {
  /** Where each variable points when it is not set. */
  defaults?: Record<string, string>;
  /** Programs and their libraries, which commands can read. */
  installed?: string[];
  /** The same, where a tool adds the version that a project pins. On a bench it can, and that stays private. */
  versions?: string[];
  /** Folders that programs install into. What a command writes there stays private. */
  environments?: string[];
  /** Downloaded packages. If a variable has moved them, commands find them at the usual place. */
  packages?: string[];
  /** The same, for tools that fail on a cache that they cannot write to. */
  writtenPackages?: string[];
  /** The same, for a folder that holds a virtual environment for each project. */
  managedEnvironments?: string[];
  /** A folder above one on PATH is an installation, and is opened whole, if it holds one of these. */
  markers?: string[];
  /** Closed even inside an open folder. A relative path is looked for in each open folder. */
  credentials?: string[];
  /** Passed on to commands. None of them may be one that holds a secret or a URL. */
  variables?: string[];
  /** Set for commands that can reach no registry, so that a tool uses its cache, or fails, at once. */
  offline?: Record<string, string>;
  /** Paths in /etc that hold no secret but the `credentials`. A name at its top may end in "*". */
  etc?: string[];
  /** Paths in /etc that even a fork's code gets, less each file that seems to hold a secret. */
  screenedEtc?: string[];
}

const inside = (folder: string, names: string) => names.split(" ").map((name) => `${folder}/${name}`);

const CACHES = process.platform === "darwin" ? "~/Library/Caches" : "$XDG_CACHE_HOME";

export const TOOLCHAINS: Record<string, Toolchain> = {
  system: {
    defaults: {
      XDG_CACHE_HOME: "~/.cache",
      XDG_CONFIG_HOME: "~/.config",
      XDG_DATA_HOME: "~/.local/share",
      XDG_STATE_HOME: "~/.local/state",
    },
    etc: [
      ...["alternatives", "ld.so.cache", "passwd", "group", "nsswitch.conf", "hosts", "os-release"],
      ...["localtime", "timezone", "services", "protocols", "mime.types", "fonts"],
      ...["ssl/certs", "ssl/openssl.cnf", "ca-certificates/extracted", "crypto-policies"],
      ...inside("pki", "ca-trust/extracted tls/certs tls/cert.pem tls/openssl.cnf"),
    ],
    screenedEtc: ["ImageMagick*", "odbcinst.ini", "perl", "R", "texmf", "shells", "debian_version"],
  },
  c: {
    variables: [
      "CC",
      "CXX",
      "CPATH",
      "LIBRARY_PATH",
      "LD_LIBRARY_PATH",
      "PKG_CONFIG_PATH",
      "CMAKE_PREFIX_PATH",
    ],
  },
  node: {
    defaults: {
      NVM_DIR: "~/.nvm",
      FNM_DIR: "$XDG_DATA_HOME/fnm",
      VOLTA_HOME: "~/.volta",
      BUN_INSTALL: "~/.bun",
      PNPM_HOME: "$XDG_DATA_HOME/pnpm",
      COREPACK_HOME: "$XDG_CACHE_HOME/node/corepack",
    },
    // The last is where pnpm's GitHub Action installs it.
    installed: [
      "$NVM_DIR",
      "$FNM_DIR/node-versions",
      "$VOLTA_HOME",
      "$BUN_INSTALL/install/global",
      "~/setup-pnpm",
    ],
    environments: ["$PNPM_HOME"],
    writtenPackages: ["$PNPM_HOME/store", "$COREPACK_HOME", "~/.yarn/berry/cache"],
    credentials: ["$VOLTA_HOME/hooks.json", "etc/npmrc"],
    variables: ["NVM_DIR", "VOLTA_HOME"],
    offline: { npm_config_fetch_retries: "0" },
  },
  python: {
    defaults: { PYENV_ROOT: "~/.pyenv", PIPX_HOME: "$XDG_DATA_HOME/pipx" },
    installed: [
      "$PYENV_ROOT",
      ...inside("$PIPX_HOME", "venvs shared"),
      ...inside("~/.local/pipx", "venvs shared"),
    ],
    environments: ["$VIRTUAL_ENV"],
    markers: ["pyvenv.cfg"],
    credentials: ["pip.conf"],
    variables: ["VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH"],
    offline: { PIP_RETRIES: "0" },
    etc: ["python3*"],
  },
  uv: {
    defaults: {
      UV_PYTHON_INSTALL_DIR: "$XDG_DATA_HOME/uv/python",
      UV_TOOL_DIR: "$XDG_DATA_HOME/uv/tools",
      UV_CACHE_DIR: "$XDG_CACHE_HOME/uv",
    },
    installed: ["$UV_TOOL_DIR"],
    versions: ["$UV_PYTHON_INSTALL_DIR"],
    writtenPackages: ["$UV_CACHE_DIR"],
    credentials: ["$XDG_DATA_HOME/uv/credentials"],
    variables: ["UV_PYTHON_INSTALL_DIR", "UV_PROJECT_ENVIRONMENT"],
    offline: { UV_OFFLINE: "1" },
  },
  poetry: {
    defaults: {
      POETRY_HOME: "$XDG_DATA_HOME/pypoetry",
      POETRY_CACHE_DIR: "$XDG_CACHE_HOME/pypoetry",
      POETRY_VIRTUALENVS_PATH: "$POETRY_CACHE_DIR/virtualenvs",
    },
    installed: ["$POETRY_HOME/venv"],
    managedEnvironments: ["$POETRY_VIRTUALENVS_PATH"],
  },
  pipenv: {
    defaults: { WORKON_HOME: "$XDG_DATA_HOME/virtualenvs" },
    managedEnvironments: ["$WORKON_HOME"],
  },
  conda: {
    environments: ["$CONDA_PREFIX"],
    markers: ["conda-meta"],
    // The state file holds the variables of `conda env config vars`, and the lists of URLs hold channel tokens.
    credentials: [".condarc", "condarc", ".mambarc", "conda-meta/state", "pkgs/urls", "pkgs/urls.txt"],
    variables: ["CONDA_PREFIX", "CONDA_DEFAULT_ENV"],
  },
  rust: {
    defaults: { CARGO_HOME: "~/.cargo", RUSTUP_HOME: "~/.rustup" },
    installed: ["$CARGO_HOME/bin"],
    versions: ["$RUSTUP_HOME"],
    packages: inside("$CARGO_HOME", "registry git"),
    credentials: inside("$CARGO_HOME", "credentials.toml credentials config.toml config"),
    variables: ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN"],
  },
  go: {
    defaults: { GOPATH: "~/go", GOMODCACHE: "$GOPATH/pkg/mod", GOCACHE: "$XDG_CACHE_HOME/go-build" },
    installed: ["$GOROOT"],
    packages: ["$GOMODCACHE"],
    // Without the build cache, each bench would compile the standard library. Its entries go by content.
    writtenPackages: ["$GOCACHE"],
    markers: ["pkg/tool"],
    variables: ["GOROOT", "GOTOOLCHAIN", "CGO_ENABLED"],
  },
  java: {
    defaults: { SDKMAN_DIR: "~/.sdkman", GRADLE_USER_HOME: "~/.gradle" },
    installed: ["$JAVA_HOME", "$SDKMAN_DIR/candidates", "$GRADLE_USER_HOME/jdks"],
    packages: inside("~/.m2", "repository wrapper"),
    writtenPackages: inside("$GRADLE_USER_HOME", "caches/modules-2 wrapper"),
    markers: ["lib/jvm.cfg", "bin/m2.conf"],
    credentials: [
      ...inside("~/.m2", "settings.xml settings-security.xml"),
      ...inside("$GRADLE_USER_HOME", "gradle.properties init.gradle init.d"),
      "management/jmxremote.password",
    ],
    variables: ["JAVA_HOME"],
    etc: ["java*", "maven/m2.conf", "maven/logging"],
  },
  ruby: {
    defaults: { RBENV_ROOT: "~/.rbenv" },
    installed: ["$RBENV_ROOT", "~/.rubies", ...inside("~/.rvm", "rubies gems")],
    environments: ["$GEM_HOME", "~/.gem/ruby", "$XDG_DATA_HOME/gem/ruby"],
    credentials: ["~/.gem/credentials", "$XDG_DATA_HOME/gem/credentials"],
    variables: ["RBENV_ROOT", "RBENV_VERSION", "GEM_HOME", "GEM_PATH"],
  },
  php: { screenedEtc: ["php*"] },
  browsers: {
    defaults: {
      PLAYWRIGHT_BROWSERS_PATH: `${CACHES}/ms-playwright`,
      CYPRESS_CACHE_FOLDER: `${CACHES}/Cypress`,
      PUPPETEER_CACHE_DIR: "~/.cache/puppeteer",
    },
    versions: ["$PLAYWRIGHT_BROWSERS_PATH", "$CYPRESS_CACHE_FOLDER", "$PUPPETEER_CACHE_DIR"],
    variables: ["PLAYWRIGHT_BROWSERS_PATH", "CYPRESS_CACHE_FOLDER", "PUPPETEER_CACHE_DIR", "CHROME_BIN"],
    screenedEtc: ["chromium*", "firefox*"],
  },
  postgres: { screenedEtc: ["postgresql-common/user_clusters"] },
  mise: {
    defaults: { MISE_DATA_DIR: "$XDG_DATA_HOME/mise" },
    installed: inside("$MISE_DATA_DIR", "installs plugins"),
    variables: ["MISE_DATA_DIR"],
  },
  asdf: {
    defaults: { ASDF_DATA_DIR: "~/.asdf" },
    installed: ["$ASDF_DIR", "$ASDF_DATA_DIR", "~/.tool-versions"],
    variables: ["ASDF_DIR", "ASDF_DATA_DIR"],
  },
  homebrew: {
    defaults: { HOMEBREW_PREFIX: "/home/linuxbrew/.linuxbrew" },
    // Its etc and var hold the settings and data of services.
    installed: inside("$HOMEBREW_PREFIX", "Cellar opt lib include share"),
  },
  nix: { installed: ["/nix/store"] },
};

/** One column of the table, from all its rows. */
export const column = (name: Exclude<keyof Toolchain, "defaults" | "offline">): string[] =>
  Object.values(TOOLCHAINS).flatMap((row) => row[name] ?? []);
