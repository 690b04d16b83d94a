#!/usr/bin/env bash
# Runs topologies on a real Storm cluster, and kills its processes. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

need_servers hdfs-secure storm ftp
need_python test
scripts/build.sh outfall_program
scripts/build.sh example_plugin
servers=$(./dev up hdfs kafka postgres redis)
eval "$servers"
exec pytest tests/storm "$@"
