description: A function starts to log, but the logger writes to standard output, which a caller captures.
base:
  lib/log.sh: |
    log() {
      echo "[release] $*"
    }
  lib/version.sh: |
    current_version() {
      tr -d '[:space:]' < VERSION
    }
  VERSION: |
    1.8.0
  archive-name.sh: |
    #!/usr/bin/env bash
    set -euo pipefail
    source lib/log.sh
    source lib/version.sh

    echo "app-$(current_version).tar.gz"
head:
  lib/version.sh: |
    current_version() {
      local file="${VERSION_FILE:-VERSION}"
      log "Reading the version from $file"
      tr -d '[:space:]' < "$file"
    }
defects:
  - path: lib/version.sh
    lines: 3
    also: [{ path: archive-name.sh, lines: 6 }, { path: lib/log.sh, lines: 2 }]
    command: test "$(bash archive-name.sh)" = app-1.8.0.tar.gz
