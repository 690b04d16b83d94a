#!/usr/bin/env bash
# Runs the tests in which Spark queries Outfall's output. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

need_python test
scripts/build.sh outfall_program
servers=$(./dev up hdfs kafka)
eval "$servers"

# One process, so that all tests share one Spark.
exec pytest tests/spark "$@"
