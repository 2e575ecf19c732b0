#!/usr/bin/env bash
# The first step of action.yml. It gets none of the inputs, and exports nothing to later steps.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2019 ? 1 : 0)'; then
  echo "::error::Mino needs Node 20.19 or later on the PATH. Add actions/setup-node before this step."
  exit 1
fi

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

# Neither failure stops the run: without a sandbox the roles run no commands, and the review says so.
if [ "$RUNNER_OS" = Linux ]; then
  bash scripts/install-bubblewrap.sh
  restriction=kernel.apparmor_restrict_unprivileged_userns
  if [ "$(sysctl -n "$restriction" 2>/dev/null)" = 1 ]; then
    as_root sysctl -q -w "$restriction=0" ||
      echo "::warning::Mino could not allow user namespaces. Set $restriction=0 on the runner, so that roles can run commands."
  fi
fi

# A release tag holds the bundle. Any other ref builds it, with only the packages that it needs.
if [ ! -f dist/action.js ]; then
  npm ci --omit=dev --workspaces --workspace=dev/action --include-workspace-root --ignore-scripts --no-audit --no-fund
  npm run --silent build:code
fi
