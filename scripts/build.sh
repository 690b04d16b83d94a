#!/usr/bin/env bash
# usage: scripts/build.sh TARGET [CMAKE_OPTION]...
set -euo pipefail
source scripts/install.sh

need_build_tools
directory=${BUILD_DIRECTORY:-build}
cmake -B "$directory" -G Ninja -DCMAKE_BUILD_TYPE=Release --log-level=WARNING "${@:2}" >&2
cmake --build "$directory" --parallel "$(nproc)" --target "$1" >&2
