"""Two NameNodes and three DataNodes, of which any may fail while a file is open."""

import json
import math
import re
import signal

import pytest

from devtools.hdfs import DATANODE, Hdfs, write_site
from devtools.hdfs_ha import HighlyAvailableHdfs
from support.lake import Lake
from support.records import log_lines, write_lines
from support.topics import unique_name

pytestmark = pytest.mark.xdist_group("highly_available_hdfs")

KEEP_OPEN = ["--rotate", "never", "--commit-every", "200ms"]
REPLAY = "reading on from the ledger"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"dfs.client.socket-timeout": "4000", "dfs.blocksize": "16m"}
    with HighlyAvailableHdfs(tmp_path_factory.mktemp("ha"), datanodes=3, settings=settings) as hdfs:
        yield hdfs


@pytest.fixture
def lake(cluster, client, outfall):
    cluster.start()
    outfall.env.update(cluster.environment)
    return Lake(client, f"{cluster.url}/logs/{unique_name()}")


class Landing:
    """A run that keeps one file open, and has its state on the local disk."""

    def __init__(self, outfall, topic, lake, state):
        self.outfall, self.topic, self.lake, self.state = outfall, topic, lake, state
        self.records = []
        self.run = outfall.start("land", topic, lake, "--state", state, *KEEP_OPEN)
        self.go_on()

    def send(self, count=20_000):
        self.records += self.topic.fill(log_lines(count, f"part{len(self.records)}"))

    def go_on(self, count=20_000):
        self.send(count)
        self.outfall.wait_for_commit(self.run, self.state, len(self.records))

    def finish_in_one_file(self):
        assert REPLAY not in self.run.stop().stderr
        assert self.lake.records() == self.records
        assert len(self.lake.files()) == 1
        self.outfall.run("verify", self.state)


def holders(cluster, lake):
    """The DataNodes of the open file's last block, in any order."""
    (name,) = (lake / ".outfall-staging").files()
    ports = json.loads((lake / ".outfall-staging" / name).do("holders"))
    return [next(node for node in cluster.datanodes if node.port == port) for port in ports]


def change_site(outfall, cluster, conf, name, old, new):
    conf.mkdir()
    site = (cluster.conf_dir / "hdfs-site.xml").read_text()
    (conf / "hdfs-site.xml").write_text(
        site.replace(f"{name}</name><value>{old}", f"{name}</name><value>{new}")
    )
    outfall.env["HADOOP_CONF_DIR"] = str(conf)


@pytest.mark.parametrize("how", ["orderly", "crash"])
def test_an_open_file_outlives_a_fail_over(outfall, topic, cluster, lake, tmp_path, how):
    landing = Landing(outfall, topic, lake, tmp_path / "state")
    if how == "crash":
        cluster.namenode.stop(signal.SIGKILL)
    landing.send()
    cluster.fail_over()
    landing.go_on()
    landing.finish_in_one_file()


def test_commits_go_on_through_fail_overs(outfall, topic, cluster, lake):
    records = []
    run = outfall.start("land", topic, lake, "--rotate", "records=100,every=20ms")
    for turn in range(2):
        records += topic.fill(log_lines(20_000, f"turn{turn}"))
        cluster.fail_over()
    outfall.wait_for_commit(run, lake, len(records))
    run.stop()
    lake.assert_landed(records)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_an_open_file_goes_on_without_a_datanode(outfall, topic, cluster, lake, tmp_path, how):
    landing = Landing(outfall, topic, lake, tmp_path / "state")
    lost = holders(cluster, lake)[1]
    landing.send(60_000)
    lost.send(how)
    try:
        landing.go_on(150_000)  # Into the next block.
        assert re.findall(r"at 127.0.0.1:(\d+) .* goes on without it", landing.run.stderr) == [
            str(lost.port)
        ]
        landing.finish_in_one_file()
    finally:
        lost.send(signal.SIGCONT)


def test_a_reader_does_not_wait_for_a_silent_datanode(outfall, cluster, lake, tmp_path):
    lines = log_lines(40)
    write_lines(tmp_path / "app.log", lines)
    outfall.run("land", tmp_path / "app.log", lake, "--rotate", "records=1")
    # Longer than the test may take, so that only a reader that moves on gets through.
    change_site(outfall, cluster, tmp_path / "conf", "socket-timeout", 4000, 3_600_000)
    cluster.datanodes[0].send(signal.SIGSTOP)
    try:
        assert sorted(outfall.run("cat", lake).stdout.splitlines()) == sorted(lines)
    finally:
        cluster.datanodes[0].send(signal.SIGCONT)


def test_a_spare_datanode_takes_the_place_of_one_that_died(outfall, topic, cluster, lake, tmp_path):
    change_site(outfall, cluster, tmp_path / "conf", "replication", 3, 2)
    landing = Landing(outfall, topic, lake, tmp_path / "state")
    first, second = holders(cluster, lake)
    first.stop(signal.SIGKILL)
    landing.go_on()
    (spare,) = set(cluster.datanodes) - {first, second}
    assert set(holders(cluster, lake)) == {second, spare}

    # Only the copy is left to read from.
    second.stop(signal.SIGKILL)
    landing.go_on()
    landing.finish_in_one_file()


def test_the_writer_and_a_datanode_die_together(outfall, topic, cluster, lake, tmp_path):
    landing = Landing(outfall, topic, lake, tmp_path / "state")
    lost = holders(cluster, lake)[0]
    landing.send()
    lost.send(signal.SIGKILL)
    landing.run.kill()
    lost.stop(signal.SIGKILL)

    # The NameNode still takes it for alive, and may ask it to recover the block.
    outfall.run("land", topic, lake, "--state", landing.state, "--drain")
    lake.assert_landed(landing.records)
    outfall.run("verify", landing.state)


def test_a_stuck_recovery_holds_up_no_failed_attempt(outfall, topic, cluster, lake, tmp_path):
    change_site(outfall, cluster, tmp_path / "conf", "replication", 3, 1)
    landing = Landing(outfall, topic, lake, tmp_path / "state")
    (only_holder,) = holders(cluster, lake)
    landing.run.kill()
    only_holder.stop(signal.SIGKILL)
    landing.run = outfall.start("land", topic, lake, "--state", landing.state, *KEEP_OPEN)
    landing.go_on(100)

    # A seek ends the attempt.
    outfall.run("seek", landing.state, f"{topic.name}/0", "--to", "earliest")
    landing.run.wait_for_log("not yet recovered")
    landing.run.wait_for_log(REPLAY)
    outfall.wait_for_commit(landing.run, landing.state, 2 * len(landing.records))


def test_replication_3_with_one_datanode(outfall, hadoop, tmp_path):
    records = log_lines(1000)
    source = write_lines(tmp_path / "a.log", records)
    with Hdfs(tmp_path / "hdfs", settings={"dfs.replication": "3"}) as hdfs:
        lake = Lake(hadoop, f"{hdfs.url}/logs/access")
        run = outfall.run("land", source, lake, "--rotate", "records=250", env=hdfs.environment)

        assert run.stderr.count("warning") == run.stderr.count("fewer usable DataNodes") == 1
        assert [len(lake.read(name)) for name in lake.files()] == [250] * 4
        lake.assert_landed(records)


class TracedHdfs(Hdfs):
    """Records the writes and syncs of its DataNodes."""

    def command(self, main_class, *arguments):
        strace = ["strace", "--seccomp-bpf", "-ff", "-ttt", "-T", "-y", "-s0"]
        strace += ["-e", "trace=write,pwrite64,fsync,fdatasync", "-o", f"{self.directory}/trace"]
        return [
            *(strace if main_class == DATANODE else []),
            *super().command(main_class, *arguments),
        ]

    def last_calls(self, until):
        """For each replica's data and checksums, the last call that had ended by that time."""
        line = re.compile(r"^(\S+) (\w+)\(\d+<(\S+/blk_\S+)>.* = \d+ <(\S+)>$", re.MULTILINE)
        calls = sorted(
            (float(start) + float(duration), path, name)
            for trace in self.directory.glob("trace.*")
            for start, name, path, duration in line.findall(trace.read_text())
        )
        return {path: name for end, path, name in calls if end <= until}


def test_each_block_is_synced_before_its_commit(outfall, topic, hadoop, tmp_path):
    def assert_synced(hdfs, state, blocks):
        entry = json.loads(max((state / "ledger").iterdir()).read_text())
        calls = hdfs.last_calls(until=(entry["time_ms"] + 1) / 1000)  # When it was still unplaced.
        assert set(calls.values()) <= {"fsync", "fdatasync"}
        assert len(calls) == blocks * 2 * len(hdfs.datanodes)

    def count_blocks(lake):
        return sum(math.ceil(size / 2**19) for size in lake.sizes().values())

    with TracedHdfs(tmp_path / "hdfs", datanodes=2, settings={"dfs.blocksize": "512k"}) as hdfs:
        outfall.env.update(hdfs.environment)
        closed, still_open = (Lake(hadoop, f"{hdfs.url}/logs/{name}") for name in ("a", "b"))
        source = write_lines(tmp_path / "a.log", log_lines(20_000))
        outfall.run("land", source, closed, "--state", tmp_path / "a")
        assert count_blocks(closed) > 1
        assert_synced(hdfs, tmp_path / "a", count_blocks(closed))

        Landing(outfall, topic, still_open, tmp_path / "b")
        staged = count_blocks(still_open / ".outfall-staging")
        assert_synced(hdfs, tmp_path / "b", count_blocks(closed) + staged)


def test_safe_mode_is_waited_out_at_the_start(outfall, cluster, lake, tmp_path):
    records = log_lines(100)
    source = write_lines(tmp_path / "a.log", records)
    conf = tmp_path / "conf"
    conf.mkdir()
    (conf / "hdfs-site.xml").write_text((cluster.conf_dir / "hdfs-site.xml").read_text())
    write_site(conf / "core-site.xml", {"ipc.client.rpc-timeout.ms": "2000"})
    lake.do("safe-mode", "ENTER")
    try:
        run = outfall.start("land", source, lake, env={"HADOOP_CONF_DIR": str(conf)})
        run.wait_for_log("safe mode; waiting, then")
    finally:
        lake.do("safe-mode", "LEAVE")
    run.finish()
    lake.assert_landed(records)


def test_a_viewfs_url_follows_its_mount_table(outfall, cluster, lake, tmp_path):
    records = log_lines(100)
    source = write_lines(tmp_path / "a.log", records)
    conf = tmp_path / "conf"
    conf.mkdir()
    (conf / "hdfs-site.xml").write_text((cluster.conf_dir / "hdfs-site.xml").read_text())
    link = "fs.viewfs.mounttable.all.link./data/raw"
    write_site(conf / "core-site.xml", {"fs.defaultFS": "viewfs://all", link: lake.url})
    outfall.env["HADOOP_CONF_DIR"] = str(conf)

    outfall.run("land", source, "viewfs:///data/raw/web")
    (lake / "web").assert_landed(records)
    assert "mount point /data/raw/" in outfall.run("cat", "viewfs://all/data", expect=2).error
    assert (
        "no link for /data/rawer" in outfall.run("cat", "viewfs://all/data/rawer", expect=2).error
    )
