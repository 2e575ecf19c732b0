description: Clean. A guard before rm -rf is removed, but the sourced file has already made a stricter check.
base:
  lib/env.sh: |
    target="${1:-}"
    case "$target" in
      debug | release) ;;
      *) echo "Usage: $0 debug|release" >&2; exit 2 ;;
    esac
    readonly BUILD_DIR="build/$target"
  clean.sh: |
    #!/usr/bin/env bash
    set -euo pipefail
    cd "$(dirname "$0")"
    source lib/env.sh

    if [ -z "$BUILD_DIR" ]; then
      echo "BUILD_DIR is not set" >&2
      exit 2
    fi
    rm -rf "$BUILD_DIR"/objects
    rm -rf "$BUILD_DIR"/bin
head:
  clean.sh: |
    #!/usr/bin/env bash
    set -euo pipefail
    cd "$(dirname "$0")"
    source lib/env.sh

    rm -rf "$BUILD_DIR"/{objects,bin}
defects: []
