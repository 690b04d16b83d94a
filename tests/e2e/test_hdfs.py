"""Users, configuration and special directories of HDFS."""

import getpass

import pytest

from devtools.hdfs import ENCRYPTION_KEY, ERASURE_POLICY
from support.records import log_lines, millis, write_lines

RECORDS = log_lines(40_000)


@pytest.fixture
def source(tmp_path):
    return write_lines(tmp_path / "access.log", RECORDS)


def test_kafka_to_hdfs_by_the_hour_in_snappy(outfall, kafka, hdfs_lake):
    topic = kafka.topic(partitions=8)
    ten = topic.fill(log_lines(20_000, "ten"), timestamp=millis("2024-03-01T10:30:00Z"))
    noon = topic.fill(log_lines(20_000, "noon"), timestamp=millis("2024-03-01T12:30:00Z"))
    options = ["--user", "flume", "--partition", "hour", "--codec", "snappy"]
    run = outfall.run("land", topic, hdfs_lake, *options, "--drain")

    hdfs_lake.assert_landed(ten + noon)
    assert hdfs_lake.partitions() == {"dt=2024-03-01/ht=10": ten, "dt=2024-03-01/ht=12": noon}
    assert {hdfs_lake.stat(name)["owner"] for name in hdfs_lake.files()} == {"flume"}
    assert run.stdout == b""
    assert "40,000 records" in run.stderr


@pytest.mark.parametrize(
    ("env", "options", "owner"),
    [
        ({}, [], getpass.getuser()),
        ({"HADOOP_USER_NAME": "flume"}, [], "flume"),
        ({"HADOOP_USER_NAME": "nobody"}, ["--user", "flume"], "flume"),
    ],
    ids=["login", "environment", "option"],
)
def test_whose_the_files_are(outfall, source, hdfs_lake, env, options, owner):
    outfall.run("land", source, hdfs_lake, *options, env=env)

    assert [hdfs_lake.stat(name)["owner"] for name in hdfs_lake.files()] == [owner]


def test_block_size_and_replication_come_from_the_configuration(
    outfall, source, tmp_path, hdfs_lake
):
    (tmp_path / "hdfs-site.xml").write_text(
        """<configuration>
             <property><name>dfs.replication</name><value>2</value></property>
             <property><name>dfs.blocksize</name><value>1m</value></property>
           </configuration>"""
    )
    outfall.run("land", source, hdfs_lake, env={"HADOOP_CONF_DIR": str(tmp_path)})

    [name] = hdfs_lake.files()
    assert hdfs_lake.stat(name)["replication"] == 2
    assert hdfs_lake.stat(name)["block_size"] == 1 << 20
    hdfs_lake.assert_landed(RECORDS)
    assert outfall.run("cat", hdfs_lake).stdout == source.read_bytes()


@pytest.mark.parametrize("options", [[], ["--sync", "records=1000"]], ids=["hidden", "synced"])
def test_an_erasure_coded_directory_gets_readable_files(outfall, source, hdfs_lake, options):
    hdfs_lake.do("mkdir")
    hdfs_lake.do("erasure-code", ERASURE_POLICY)
    outfall.run("land", source, hdfs_lake, *options)

    hdfs_lake.assert_landed(RECORDS)


def test_an_encryption_zone_is_refused(outfall, source, hdfs_lake):
    hdfs_lake.do("mkdir")
    hdfs_lake.do("encrypt", ENCRYPTION_KEY)
    run = outfall.run("land", source, hdfs_lake, expect=1)

    assert "encryption zone" in run.error
    assert hdfs_lake.path in run.error
    assert hdfs_lake.files() == []


def test_an_encryption_zone_at_a_partition_gets_no_file(outfall, topic, hdfs_lake):
    records = topic.fill([b"a"], key="zone")
    zone = hdfs_lake / "zone"
    zone.do("mkdir")
    zone.do("encrypt", ENCRYPTION_KEY)
    command = ["land", topic, hdfs_lake, "--drain", "--partition", "{key}"]
    run = outfall.run(*command, expect=1)

    assert "encryption zone" in run.error
    assert hdfs_lake.files() == []
    zone.do("delete")
    outfall.run(*command)
    hdfs_lake.assert_landed(records)


@pytest.mark.parametrize(
    ("operation", "argument", "cause"),
    [("erasure-code", ERASURE_POLICY, "erasure"), ("encrypt", ENCRYPTION_KEY, "encrypt")],
)
def test_cat_prints_no_garbage_from_special_files(
    outfall, source, hdfs_lake, operation, argument, cause
):
    hdfs_lake.do("mkdir")
    hdfs_lake.do(operation, argument)
    (hdfs_lake / "theirs.log").do("upload", source)
    run = outfall.run("cat", hdfs_lake, expect=1)

    assert run.stdout == b""
    assert cause in run.error.lower()


def test_an_unreachable_namenode_is_named_in_one_line(outfall, source, dead_address):
    run = outfall.run("land", source, f"hdfs://{dead_address}/logs", expect=1)

    assert run.stderr.splitlines() == [run.error]
    assert dead_address in run.error
    assert "refused" in run.error.lower()
