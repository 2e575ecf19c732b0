description: Two exits are merged into one helper, but the scheduler tells them apart by their codes.
base:
  import.sh: |
    #!/usr/bin/env bash
    set -euo pipefail

    if [ -e import.lock ]; then
      echo "Another import is running" >&2
      exit 75
    fi
    if [ ! -r "$1" ]; then
      echo "Cannot read $1" >&2
      exit 1
    fi
    cat "$1" >> records.csv
  drain.sh: |
    #!/usr/bin/env bash
    mkdir -p rejected
    for file in inbox/*.csv; do
      [ -e "$file" ] || continue
      bash import.sh "$file"
      case $? in
        0) rm "$file" ;;
        75) ;; # Busy: the next round takes it.
        *) mv "$file" rejected/ ;;
      esac
    done
head:
  import.sh: |
    #!/usr/bin/env bash
    set -euo pipefail

    die() {
      echo "import: $*" >&2
      exit 1
    }

    [ ! -e import.lock ] || die "another import is running"
    [ -r "$1" ] || die "cannot read $1"
    cat "$1" >> records.csv
defects:
  - path: import.sh
    lines: 6-9
    also: [{ path: drain.sh, lines: 8-9 }]
    command: |
      mkdir inbox && echo 1,pen > inbox/a.csv && touch import.lock
      bash drain.sh
      test -e inbox/a.csv
