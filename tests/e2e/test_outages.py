"""An outage in mid-run is waited out. The servers that these tests disturb are their own."""

import os
import shutil
import signal
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from devtools.daemon import free_port
from devtools.hdfs import Hdfs
from devtools.kafka import Kafka
from support.lake import Lake
from support.link import Link
from support.records import log_lines, write_lines
from support.site import Site
from support.topics import Broker, unique_name

OFTEN = ["--rotate", "every=200ms"]

# Keeps the tests of a private server in one pytest process, which then starts it once.
with_private_hdfs = pytest.mark.xdist_group("private_hdfs")
with_private_kafka = pytest.mark.xdist_group("private_kafka")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Hdfs(tmp_path_factory.mktemp("hdfs"), datanodes=2) as hdfs:
        yield hdfs


@pytest.fixture
def private_lake(cluster, hadoop, outfall):
    cluster.start()
    outfall.env.update(cluster.environment)
    return Lake(hadoop, f"{cluster.url}/logs/{unique_name()}")


@pytest.fixture(scope="module")
def linked_kafka(tmp_path_factory):
    """A broker that every client reaches through a link."""
    port = free_port()
    with Link(port) as link:
        settings = {"advertised.listeners": f"PLAINTEXT://localhost:{link.port}"}
        with Kafka(tmp_path_factory.mktemp("kafka"), port=port, settings=settings) as server:
            yield server, link


@pytest.fixture
def private_topic(linked_kafka):
    with closing(Broker(f"localhost:{linked_kafka[1].port}")) as broker:
        yield broker.topic(partitions=2)


def test_hdfs_cut_off_for_longer_than_the_poll_limit(outfall, kafka, hdfs_lake):
    topic = kafka.topic(partitions=2)
    limits = "max.poll.interval.ms=6000,session.timeout.ms=6000,heartbeat.interval.ms=1000"
    with Link(urlsplit(hdfs_lake.url).port) as link:
        url = f"hdfs://localhost:{link.port}{hdfs_lake.path}"
        records = topic.fill(log_lines(1000, "before"))
        run = outfall.start("land", topic, url, *OFTEN, "--properties", limits)
        hdfs_lake.wait_for(run, len(records))
        link.cut()
        records += topic.fill(log_lines(100_000, "during"))
        run.wait_for_log("waiting")
        time.sleep(8)
        link.restore()
        records += topic.fill(log_lines(1000, "after"))
        hdfs_lake.wait_for(run, len(records))
        run.stop()

    hdfs_lake.assert_landed(records)


def test_a_link_to_hdfs_that_keeps_dropping(outfall, topic, hdfs_lake):
    with Link(urlsplit(hdfs_lake.url).port) as link:
        url = f"hdfs://localhost:{link.port}{hdfs_lake.path}"
        records = topic.fill(log_lines(10))
        run = outfall.start("land", topic, url, "--rotate", "records=100,every=20ms")
        hdfs_lake.wait_for(run, len(records))
        for drop in range(30):
            records += topic.fill(log_lines(500, f"drop{drop}"))
            time.sleep(0.003 * drop)
            link.cut()
            link.restore()
        hdfs_lake.wait_for(run, len(records))
        run.stop()

    hdfs_lake.assert_landed(records)


@with_private_hdfs
def test_each_datanode_restarts_under_an_open_file(outfall, topic, cluster, private_lake):
    records = topic.fill(log_lines(20_000))
    run = outfall.start("land", topic, private_lake, "--codec", "lz4", "--commit-every", "200ms")
    for datanode in cluster.datanodes:
        outfall.wait_for_commit(run, private_lake, len(records))
        records += topic.fill(log_lines(20_000, f"{datanode.name}-up"))
        datanode.stop(signal.SIGKILL)
        records += topic.fill(log_lines(20_000, f"{datanode.name}-down"))
        datanode.start()
    outfall.wait_for_commit(run, private_lake, len(records))
    run.stop()
    outfall.run("land", topic, private_lake, "--drain")

    private_lake.assert_landed(records)


@with_private_hdfs
def test_a_close_that_hangs_publishes_and_acknowledges_nothing(
    outfall, kafka, topic, cluster, private_lake
):
    group = unique_name()
    records = topic.fill([b"x" * (4 << 20)])
    run = outfall.start("land", topic, private_lake, "--group", group)
    run.wait_for(private_lake.has_staged_file, "a staged file")
    try:
        for datanode in cluster.datanodes:
            os.kill(datanode.pid, signal.SIGSTOP)
        run.process.terminate()
        time.sleep(2)
        assert private_lake.files() == []
        assert sum(kafka.group_offsets(group).values()) == 0
        run.kill()
    finally:
        for datanode in cluster.datanodes:
            os.kill(datanode.pid, signal.SIGCONT)
    outfall.run("land", topic, private_lake, "--group", group, "--drain")

    private_lake.assert_landed(records)


@with_private_hdfs
@pytest.mark.parametrize("outage", ["safe_mode", "restart"])
def test_the_namenode_is_away(outfall, topic, cluster, private_lake, outage):
    records = topic.fill(log_lines(1000, "before"))
    run = outfall.start("land", topic, private_lake, *OFTEN)
    private_lake.wait_for(run, len(records))
    if outage == "restart":
        cluster.namenode.stop(signal.SIGKILL)
    else:
        private_lake.do("safe-mode", "ENTER")
    try:
        records += topic.fill(log_lines(1000, "during"))
        run.wait_for_log("waiting")
    finally:
        if outage == "restart":
            cluster.start()
        else:
            private_lake.do("safe-mode", "LEAVE")
    outfall.wait_for_commit(run, private_lake, len(records))
    run.stop()

    private_lake.assert_landed(records)


def test_datanodes_with_no_room(outfall, hadoop, tmp_path):
    records = log_lines(1000)
    source = write_lines(tmp_path / "a.log", records)
    full = {"dfs.datanode.du.reserved": str(shutil.disk_usage(tmp_path).total - (1 << 20))}
    with Hdfs(tmp_path / "hdfs", settings=full) as hdfs:
        lake = Lake(hadoop, f"{hdfs.url}/logs/access")
        run = outfall.run("land", source, lake, expect=1, env=hdfs.environment)
        assert lake.path in run.error
        assert "full" in run.error or "space" in run.error
    with Hdfs(tmp_path / "hdfs", port=hdfs.port) as hdfs:
        outfall.run("land", source, lake, env=hdfs.environment)
        lake.assert_landed(records)


@with_private_kafka
@pytest.mark.parametrize("outage", ["link", "restart"])
def test_kafka_is_away(outfall, linked_kafka, private_topic, local_lake, outage):
    server, link = linked_kafka
    leave, come_back = (link.cut, link.restore) if outage == "link" else (server.stop, server.start)
    records = private_topic.fill(log_lines(1000, "before"))
    run = outfall.start("land", private_topic, local_lake, *OFTEN)
    local_lake.wait_for(run, len(records))
    records += private_topic.fill(log_lines(50_000, "during"))
    leave()
    try:
        run.wait_for_log("waiting")
    finally:
        come_back()
    records += private_topic.fill(log_lines(1000, "after"))
    local_lake.wait_for(run, len(records))
    run.stop()

    local_lake.assert_landed(records)


@with_private_kafka
def test_health_follows_an_outage_of_kafka(outfall, linked_kafka, private_topic):
    _, link = linked_kafka
    site = Site(outfall.start("land", private_topic, "lake", "--http", "0", "--stall-after", "1s"))
    site.wait_for_metric("outfall_lag_records kafka", 0)
    link.cut()
    try:
        site.wait_for_health(503, "cannot reach Kafka")
        site.wait_for_metric("outfall_source_up kafka", 0)
    finally:
        link.restore()
    site.wait_for_health(200)


@with_private_kafka
def test_sigterm_publishes_while_kafka_is_away(outfall, linked_kafka, private_topic, local_lake):
    _, link = linked_kafka
    records = private_topic.fill([b"x" * (4 << 20)])
    run = outfall.start("land", private_topic, local_lake)
    run.wait_for(local_lake.has_staged_file, "a staged file")
    link.cut()
    try:
        run.stop()
    finally:
        link.restore()

    local_lake.assert_landed(records)
