#!/usr/bin/env bash
# Runs the unit tests, then the end-to-end tests. Arguments go to pytest, and leave out the former.
set -euo pipefail
source scripts/install.sh

need_test_libraries
need_packages bzip2 curl debhelper iproute2 lz4 lzop man-db strace zsh zstd
need_browser
need_promtool
need_servers hdfs-secure
need_python test
scripts/build.sh all -DOUTFALL_TESTS=ON
servers=$(./dev up)
eval "$servers"

status=0
if (($# == 0)); then
  ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error || status=1
fi
# The tests mostly wait, so more of them than cores run at once.
pytest --numprocesses 4 --dist loadgroup "$@" || status=1
exit $status
