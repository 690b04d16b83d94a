#!/usr/bin/env bash
# Lands a steady load under random faults, then compares every record. docs/soak.md has the method.
set -euo pipefail
source scripts/install.sh

need_servers hdfs-ha kafka
need_python test
[[ -v OUTFALL_BIN ]] || scripts/build.sh outfall_program

PYTHONPATH=$PYTHONPATH:tests:tests/e2e exec python -m soak "$@"
