#!/usr/bin/env bash
# Runs the mysql spout's end-to-end tests against Oracle's MySQL. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

if [[ ! -x build/mysql/bin/mysqld ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "./dev: MySQL comes from conda-forge, through micromamba, which is not on PATH; install it first" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$PWD/build/mysql" --override-channels --channel conda-forge \
    "mysql-server=${MYSQL_VERSION:-8.4}" >&2
fi
need_servers mariadb # For its client.
need_python test
scripts/build.sh outfall_program
servers=$(./dev up hdfs kafka)
eval "$servers"
BINLOG_SERVER=mysql pytest --numprocesses 2 tests/e2e/test_mysql*.py "$@"
