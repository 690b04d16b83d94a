#!/usr/bin/env bash
set -euo pipefail
source scripts/install.sh

need_java
need_python bench
scripts/build.sh outfall_program
exec python -m bench "$@"
