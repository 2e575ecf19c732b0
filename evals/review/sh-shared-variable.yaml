description: A helper gains a loop whose variable is not local, and overwrites its caller's.
base:
  lib/check.sh: |
    check_site() {
      test -s "$1/index.html"
    }
  publish.sh: |
    #!/usr/bin/env bash
    set -euo pipefail
    source lib/check.sh

    mkdir -p public
    for name in "$@"; do
      check_site "sites/$name"
      cp -R "sites/$name" public/
    done
  sites/blog/index.html: |
    <h1>Blog</h1>
  sites/blog/404.html: |
    <h1>Not found</h1>
head:
  lib/check.sh: |
    check_site() {
      for name in index.html 404.html; do
        if [ ! -s "$1/$name" ]; then
          echo "$1 has no $name" >&2
          return 1
        fi
      done
    }
defects:
  - path: lib/check.sh
    lines: 1-2
    also: [{ path: publish.sh, lines: 6-8 }]
    command: bash publish.sh blog && test -e public/blog/index.html
