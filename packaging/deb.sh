#!/usr/bin/env bash
# usage: packaging/deb.sh BUILD_DIRECTORY OUTPUT_DIRECTORY
# Makes the Debian packages of a finished build.
set -euo pipefail
export BUILD
BUILD=$(realpath "$1")
version=$("$BUILD/outfall" --version)
version=${version#outfall }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/outfall"
cp -r "$(dirname "$0")/debian" "$work/outfall"
cat >"$work/outfall/debian/changelog" <<END
outfall ($version) stable; urgency=medium

  * See CHANGELOG.md in /usr/share/doc/outfall.

 -- $(sed -n 's/^Maintainer: //p' "$work/outfall/debian/control")  $(date -R)
END
(cd "$work/outfall" && DEB_RULES_REQUIRES_ROOT=no DH_QUIET=1 make --silent -f debian/rules binary >/dev/null)
mkdir -p "$2"
mv "$work"/*.deb "$2"
