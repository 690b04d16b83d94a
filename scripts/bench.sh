#!/usr/bin/env bash
set -euo pipefail
source scripts/install.sh

need_java
need_python bench
scripts/build.sh outfall_program
scripts/build.sh bench_programs
exec python -m bench "$@"
