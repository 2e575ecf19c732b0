#!/usr/bin/env bash
# `npm run test:install`: each way to install Mino, from a fresh copy of this folder. It needs the registry.
set -euo pipefail
cd "$(dirname "$0")/../.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# npm keeps its settings and its cache. Nothing else sees the developer's home, keys or services.
npm_config_userconfig=$(npm config get userconfig) npm_config_cache=$(npm config get cache)
unset "${!MINO_@}" "${!OPENAI_@}" "${!GITHUB_@}" "${!GIT_@}"
export npm_config_userconfig npm_config_cache npm_config_prefer_offline=true npm_config_loglevel=error
export HOME="$scratch/home" MINO_BASE_URL=http://127.0.0.1:9/v1 GITHUB_API_URL=http://127.0.0.1:9
mkdir "$HOME" "$scratch/origin"

tar --create --exclude=node_modules --exclude=./dist --exclude=./.git . | tar --extract --directory "$scratch/origin"
cd "$scratch/origin"
git init --quiet && git add --all
git -c user.name=Test -c user.email=test@example.invalid commit --quiet --message Copy

fail() { echo "FAILED: $1" >&2 && exit 1; }
clone() { git clone --quiet "$scratch/origin" "$scratch/$1" && cd "$scratch/$1"; }
installed_under() {
  local megabytes=$(($(du -sk node_modules | cut -f1) * 1024 / 1000000))
  echo "$2 installs $megabytes MB."
  ((megabytes < $1)) || fail "$2 may install at most $1 MB. Move what only tests need to dev/test."
}

# Installs the package in an empty project, runs it, and compiles a program against its declarations.
use() {
  cd "$(mktemp -d "$scratch/user-XXXX")"
  echo '{ "type": "module" }' >package.json
  npm install --no-audit --no-fund "$1"
  cat >program.ts <<'PROGRAM'
import { createSession } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";

const session = await createSession({ model: scriptedModel(["It works."]), persist: false });
const text: string = (await session.run("Hello.")).text;
await session.close();
console.log(text);
PROGRAM
  local tools="$scratch/start/node_modules"
  "$tools/.bin/tsc" --strict --skipLibCheck --module nodenext --typeRoots "$tools/@types" --types node program.ts
  [[ $(node program.js) == "It works." ]] || fail "A program cannot use $1."
  node_modules/.bin/mino --version
}

clone start
[[ $(npm start) == *"That model was scripted."* ]] || fail "npm start did not show its review."
installed_under 250 "npm start"
npm pack --silent --pack-destination "$scratch"
use "$scratch"/mino-sdk-*.tgz
use "git+file://$scratch/origin"

clone action
GITHUB_ACTION_PATH=$PWD RUNNER_OS=none bash scripts/prepare-action.sh
installed_under 150 "The Action"
# A package that the bundler cannot find may be left out in silence, so the two builds must be equal.
cmp dist/action.js "$scratch/start/dist/action.js" || fail "dev/action lacks a package that the bundle needs."
echo "Every way to install works."
