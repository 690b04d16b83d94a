"""A destination that refuses gives the path and the cause, and loses nothing."""

import errno
import os

import pytest

from support.lake import STAGING
from support.records import log_lines, write_lines
from support.topics import unique_name

RECORDS = log_lines(30_000)
UNLIMITED = -1
STAGED_FILES = f"*/{STAGING}/*/*/*"


@pytest.fixture
def source(tmp_path):
    return write_lines(tmp_path / "access.log", RECORDS)


@pytest.mark.parametrize("where", [STAGED_FILES, "*/land/runs/*"], ids=["data", "ledger"])
def test_a_full_local_disk(outfall, source, local_lake, disk_fault, where):
    command = ["land", source, local_lake, "--rotate", "records=10000"]
    run = outfall.run(*command, expect=1, env=disk_fault("write", where, errno.ENOSPC, after=1))

    assert local_lake.path in run.error
    assert os.strerror(errno.ENOSPC) in run.error
    outfall.run(*command)
    local_lake.assert_landed(RECORDS)


@pytest.mark.parametrize(
    "options", [[], ["--partition", "{key}", "--max-open-files", 1]], ids=["streamed", "spilled"]
)
def test_a_failed_close_publishes_and_acknowledges_nothing(
    outfall, kafka, topic, local_lake, disk_fault, options
):
    topic.send({"key": str(n % 3), "value": record} for n, record in enumerate(RECORDS))
    group = unique_name()
    command = ["land", topic, local_lake, "--drain", "--group", group, *options]
    fault = disk_fault("sync", STAGED_FILES, errno.EIO)
    run = outfall.run(*command, expect=1, env=fault)

    assert os.strerror(errno.EIO) in run.error
    assert local_lake.files() == []
    assert outfall.committed(local_lake) == 0
    assert sum(kafka.group_offsets(group).values()) == 0
    outfall.run(*command)
    local_lake.assert_landed(RECORDS)


@pytest.mark.parametrize(("names", "space"), [(24, UNLIMITED), (UNLIMITED, 1 << 20)])
def test_a_quota(outfall, source, hdfs_lake, names, space):
    hdfs_lake.do("mkdir")
    hdfs_lake.do("quota", names, space)
    command = ["land", source, hdfs_lake, "--rotate", "records=1000"]
    run = outfall.run(*command, expect=1)

    assert hdfs_lake.path in run.error
    assert "quota" in run.error.lower()
    hdfs_lake.do("quota", UNLIMITED, UNLIMITED)
    outfall.run(*command)
    hdfs_lake.assert_landed(RECORDS)


def test_a_denied_destination(outfall, source, hdfs_lake):
    hdfs_lake.do("mkdir")
    command = ["land", source, hdfs_lake, "--user", "flume"]
    run = outfall.run(*command, expect=1)

    assert run.stderr.splitlines() == [run.error]
    assert all(part in run.error for part in (hdfs_lake.path, "denied", "flume"))
    hdfs_lake.do("chown", "flume")
    outfall.run(*command)
    hdfs_lake.assert_landed(RECORDS)


def test_a_denied_partition_is_published_after_the_cure(outfall, topic, hdfs_lake):
    records = topic.fill([b"a"], key="open") + topic.fill([b"b"], key="locked")
    (hdfs_lake / "locked").do("mkdir")
    hdfs_lake.do("chown", "flume")
    command = ["land", topic, hdfs_lake, "--drain", "--user", "flume", "--partition", "{key}"]
    run = outfall.run(*command, expect=1)

    assert f"{hdfs_lake.path}/locked" in run.error
    assert "denied" in run.error
    (hdfs_lake / "locked").do("chown", "flume")
    outfall.run(*command)
    hdfs_lake.assert_landed(records)
