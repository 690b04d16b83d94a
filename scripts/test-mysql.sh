#!/usr/bin/env bash
# Runs the mysql spout's end-to-end tests against Oracle's MySQL. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

need_conda mysql "mysql-server=${MYSQL_VERSION:-8.4}"
need_servers mariadb # For its client.
need_python test
scripts/build.sh outfall_program
servers=$(./dev up hdfs kafka)
eval "$servers"
BINLOG_SERVER=mysql pytest --numprocesses 2 tests/e2e/test_mysql*.py "$@"
