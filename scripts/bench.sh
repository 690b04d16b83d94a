#!/usr/bin/env bash
set -euo pipefail
source scripts/install.sh

need_servers hdfs kafka ftp sftp redis mariadb postgres
need_packages curl kcat lzop mawk sqlite3 time
need_python bench
scripts/build.sh outfall_program
scripts/build.sh bench_programs
if [[ ${1:-} == survey ]]; then
  exec python -m bench.survey "${@:2}"
fi
exec python -m bench "$@"
