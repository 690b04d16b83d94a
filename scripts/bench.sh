#!/usr/bin/env bash
set -euo pipefail
source scripts/install.sh

need_servers hdfs kafka ftp redis mariadb postgres
need_packages curl sqlite3
need_python bench
scripts/build.sh outfall_program
scripts/build.sh bench_programs
exec python -m bench "$@"
