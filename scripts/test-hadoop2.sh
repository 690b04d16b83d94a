#!/usr/bin/env bash
# Runs the round trip through an HDFS of Hadoop 2. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

need_conda java8 openjdk=8
need_java
need_python test
scripts/build.sh outfall_program
servers=$(./dev up kafka)
eval "$servers"
exec pytest tests/hadoop2 "$@"
