#!/usr/bin/env bash
# Lands sample logs in ./lake and shows the result.
set -euo pipefail

scripts/build.sh outfall_program -DOUTFALL_TESTS=OFF

# Each demo adds one log, and Outfall lands only that one.
mkdir -p build/sample
awk -v today="$(date -u +%d/%b/%Y)" -v clock="$(date -u +%T)" 'BEGIN {
  srand()
  pages = split("/ /search /cart /checkout /account /help", page)
  for (line = 0; line < 200000; line++)
    printf "10.0.%d.%d - - [%s:%s +0000] \"GET %s?id=%d HTTP/1.1\" %d %d\n",
      rand() * 256, rand() * 256, today, clock, page[1 + int(rand() * pages)], rand() * 100000,
      rand() < 0.95 ? 200 : 404, rand() * 20000
}' >"build/sample/access-$(date -u +%Y%m%d-%H%M%S-%N).log"

show() {
  printf '\n$ %s\n' "$1"
  bash -c "$1"
}

show 'build/outfall land build/sample ./lake --partition hour --codec zstd'
show 'du -h lake/*/*/*'
show 'build/outfall cat ./lake | head -3'
show 'build/outfall status ./lake'
