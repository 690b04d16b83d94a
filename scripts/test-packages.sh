#!/usr/bin/env bash
# Makes the packages, installs each outside the checkout, and lands data with it. Arguments go to pytest.
set -euo pipefail
source scripts/install.sh

scripts/package.sh
need_conda mysql mysql-server=8.4
need_packages bubblewrap curl git lintian lzop make systemd
need_servers hdfs-secure
need_python test
servers=$(./dev up)
eval "$servers"

status=0
pytest -o faulthandler_timeout=3660 tests/packages "$@" || status=1
if (($# == 0)); then
  # The tarball's libraries are not Debian's, so the tests that lean most on them run again.
  moved=$(mktemp -d)
  trap 'rm -r "$moved"' EXIT
  for tarball in build/dist/*.tar.gz; do tar -xzf "$tarball" -C "$moved" --strip-components=1; done
  OUTFALL_BIN=$moved/bin/outfall pytest --numprocesses 4 --dist loadgroup \
    tests/e2e/test_{archives,codecs,filter_redis,ftp,kafka_records,kafka_security,kerberos,parse}.py \
    tests/e2e/test_{mysql_topologies,partitions,shell,sql,webhdfs}.py || status=1
fi
exit $status
