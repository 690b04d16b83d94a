#!/usr/bin/env bash
# Compares imported topologies with real Flume and real Storm. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

need_python test
scripts/build.sh outfall_program
servers=$(./dev up hdfs kafka)
eval "$servers"
exec pytest tests/imports "$@"
