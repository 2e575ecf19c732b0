#!/usr/bin/env bash
# Brings bubblewrap 0.12 to a machine with an older one, or none. Older ones have no overlays, or can
# be led to write outside the sandbox (CVE-2026-87766). A failure is a warning, never an error.
set -euo pipefail

# Debian 12's build needs only glibc 2.34, libcap and libselinux, which Ubuntu has had since 22.04.
version=0.12.0-1~deb12u1
case "$(uname -m)" in
  x86_64)
    arch=amd64 sha1=b6687f169d528d22be7c45ba9f94f1c854b2c767
    sha256=08b08c593add4c5510f0198e4478b8a6aeff36df227d33d92bbf8317a4e22723
    ;;
  aarch64)
    arch=arm64 sha1=1350976bef64eda955a945caf7222256107f905b
    sha256=759183661aceed5ce6e644d041ea0adb7a2cc63eab4d88c10eab494006d26a8f
    ;;
  *) arch= sha1= sha256= ;;
esac
# The first drops a version once it is replaced. The second is slower, but keeps every file under its SHA-1.
urls=(
  "https://deb.debian.org/debian-security/pool/updates/main/b/bubblewrap/bubblewrap_${version}_$arch.deb"
  "https://snapshot.debian.org/file/$sha1"
)

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

is_current() {
  [[ $("$1" --version 2>/dev/null) =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] > 0 || BASH_REMATCH[2] >= 12))
}

download() {
  for url in "${urls[@]}"; do
    curl --fail --silent --show-error --location --max-time 30 --output "$1" "$url" || continue
    if [ "$(sha256sum <"$1")" = "$sha256  -" ]; then return; fi
    echo "$url does not have the pinned checksum." >&2
  done
  return 1
}

# The program is tried first, so that one which cannot run here never hides the system's.
install_pinned() {
  [ -n "$arch" ] && download "$work/package.deb" &&
    dpkg-deb --extract "$work/package.deb" "$work/files" &&
    is_current "$work/files/usr/bin/bwrap" &&
    as_root install -D -m 755 "$work/files/usr/bin/bwrap" /usr/local/bin/bwrap
}

install_from_system() {
  as_root apt-get install -qq -y --no-install-recommends bubblewrap
}

if is_current bwrap; then exit; fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if install_pinned && hash -r && is_current bwrap; then exit; fi

if ! bwrap --version >/dev/null 2>&1 && ! install_from_system && ! { as_root apt-get update -qq && install_from_system; }; then
  echo "::warning::Mino could not install bubblewrap. Add it to the runner, so that roles can run commands."
elif ! is_current bwrap; then
  echo "::warning::Mino could not install bubblewrap 0.12, and uses the system's older one, which has a known flaw (CVE-2026-87766). Put 0.12 or later in /usr/local/bin, ahead of /usr/bin on PATH."
fi
