"""Plain copies as a cluster: shared files, who holds what, and a worker that is cut off."""

import json
import os
import signal
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

from support.crew import Crew
from support.island import Island
from support.local_output import lines_in
from support.records import log_lines, write_lines
from support.waiting import PATIENCE_SECONDS

FILES = 60  # So many that each of three workers is sure to get some.


def holdings(outfall, state):
    """The names of each live worker's splits, by its process id. Empty before there is a ledger."""
    run = outfall.start("status", state, "--json")
    if run.wait() != 0:
        return {}
    status = json.loads(run.stdout)
    splits = [split for spout in status["spouts"] for split in spout["splits"]]
    return {
        worker["pid"]: {split["name"] for split in splits if split["holder"] == worker["run"]}
        for worker in status["workers"]
        if worker["alive"]
    }


class Drops:
    """A directory of files, and workers that watch it and commit only when they have to."""

    def __init__(self, outfall, directory):
        self.outfall, self.source, self.lake = outfall, directory / "in", directory / "lake"
        self.records = []
        self.source.mkdir()

    def add(self):
        tag = f"from{len(self.records)}"
        for number, line in enumerate(lines := log_lines(FILES, tag)):
            write_lines(self.source / f".{number}", [line]).rename(self.source / f"{tag}-{number}x")
        self.records += lines

    def start(self, poll="100ms"):
        options = ("--watch", "--poll", poll, "--rotate", "every=1h")
        return self.outfall.start("land", self.source, self.lake, *options)

    def wait_until_agreed(self, *workers):
        def agreed():
            badges = self.lake.glob(".outfall/land/crew/*")
            digests = [badge.name.split(".")[-1] for badge in badges]
            return len(digests) == len(workers) and all(digests) and len(set(digests)) == 1

        workers[0].wait_for(agreed, "all to know of each other")

    def wait_until_held(self, *workers):
        """Until the last files are read, and each of the workers has some of them."""

        def all_held():
            held = holdings(self.outfall, self.lake)
            shares = [held.get(worker.process.pid, ()) for worker in workers]
            tag = f"/from{len(self.records) - FILES}-"
            counts = [sum(tag in name for name in share) for share in shares]
            return all(counts) and sum(counts) == FILES

        workers[0].wait_for(all_held, "a share for each worker")


@pytest.fixture
def drops(outfall, tmp_path):
    return Drops(outfall, tmp_path)


def test_copies_share_files_as_they_join_and_leave(drops):
    drops.add()
    first = drops.start()
    drops.wait_until_held(first)
    second, third = drops.start(), drops.start()
    drops.wait_until_agreed(first, second, third)
    drops.add()
    drops.wait_until_held(first, second, third)
    first.stop()
    drops.wait_until_agreed(second, third)
    drops.add()
    drops.wait_until_held(second, third)
    second.stop()
    third.stop()

    assert lines_in(drops.lake) == sorted(drops.records)


def test_the_share_of_a_killed_copy_is_taken_over(drops):
    victim, survivor = drops.start(), drops.start()
    drops.wait_until_agreed(victim, survivor)
    drops.add()
    drops.wait_until_held(victim, survivor)
    victim.kill()
    drops.wait_until_held(survivor)
    survivor.stop()

    assert lines_in(drops.lake) == sorted(drops.records)


def test_copies_of_different_sources_on_one_ledger_share_nothing(outfall, drops, tmp_path):
    stranger = drops.start()
    drops.add()
    drops.wait_until_held(stranger)
    records = log_lines(FILES)
    for number, line in enumerate(records):
        write_lines(tmp_path / "other" / f"{number}x", [line])
    other = outfall.start("land", "other", drops.lake, "--watch", "--rotate", "every=50ms")
    outfall.wait_for_commit(other, drops.lake, FILES)
    other.stop()
    stranger.stop()

    assert lines_in(drops.lake) == sorted(drops.records + records)


def test_copies_all_end_although_each_has_files_that_cannot_land(outfall, drops):
    drops.add()
    for number in range(12):
        (drops.source / f"bad{number}x.gz").write_bytes(b"\x1f\x8b not gzip")
    for run in [outfall.start("land", drops.source, drops.lake) for _ in range(3)]:
        run.finish(expect=1)

    assert lines_in(drops.lake) == sorted(drops.records)


def test_a_file_renamed_before_its_first_commit_lands_once(outfall, drops):
    records = log_lines(10)
    write_lines(drops.source / "a.log", records)
    sleeper = drops.start(poll="1h")
    sleeper.wait_for(lambda: any(holdings(outfall, drops.lake).values()), "the file to be read")
    sleeper.process.send_signal(signal.SIGSTOP)
    (drops.source / "a.log").rename(drops.source / "b.log")
    outfall.run("land", drops.source, drops.lake)
    sleeper.process.send_signal(signal.SIGCONT)
    sleeper.stop()

    assert lines_in(drops.lake) == sorted(records)


def test_status_shows_who_holds_each_partition_and_its_lag(outfall, kafka, local_lake):
    crew = Crew(outfall, kafka, local_lake)
    workers = [crew.start("--rotate", "every=1h") for _ in range(2)]

    def sizes():
        held = holdings(outfall, local_lake)
        return [len(held.get(worker.process.pid, ())) for worker in workers]

    crew.wait_for_members(workers[0], 2)
    workers[0].wait_for(lambda: sizes() == [3, 3], "three partitions each")
    crew.send(60)
    status = outfall.status(local_lake)
    splits = status["spouts"][0]["splits"]
    for worker in status["workers"]:
        lags = [split["lag"]["records"] for split in splits if split["holder"] == worker["run"]]
        assert (worker["splits"], worker["lag"]["records"]) == (len(lags), sum(lags))
    assert sum(split["lag"]["records"] for split in splits) + status["records"] == 60
    text = outfall.run("status", local_lake).stdout.decode()
    assert [text.count(f"pid {worker.process.pid}\n") for worker in workers] == [3, 3]
    workers.pop().stop()
    workers[0].wait_for(lambda: sizes() == [6], "all partitions")


def ask_namenode(target, method="GET"):
    url = f"http://{urlsplit(os.environ['WEBHDFS_URL']).netloc}{target}"
    with urlopen(Request(url, method=method), timeout=PATIENCE_SECONDS) as reply:
        return reply.read()


def server_ports():
    (info,) = json.loads(ask_namenode("/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo"))[
        "beans"
    ]
    addresses = [node["xferaddr"] for node in json.loads(info["LiveNodes"]).values()]
    addresses += [os.environ["HDFS_URL"], os.environ["KAFKA_BROKERS"]]
    return {int(address.rpartition(":")[2]) for address in addresses}


@pytest.mark.parametrize("retired", [False, True], ids=["briefly", "until_taken_for_dead"])
def test_a_worker_that_is_cut_off_and_let_back_doubles_nothing(outfall, kafka, hdfs_lake, retired):
    crew = Crew(outfall, kafka, hdfs_lake, "--user", "flume")

    with Island(server_ports()) as island:
        crew.send(5000)
        castaway = crew.start("--rotate", "every=1h", prefix=island.prefix)
        crew.wait_for_members(castaway, 1)
        castaway.wait_for(hdfs_lake.has_staged_file, "records that are not committed")
        (before,) = outfall.status(hdfs_lake)["workers"]
        old_run, pid = before["run"], before["pid"]
        island.cut()

        other = crew.start("--commit-every", "100ms")
        crew.send(5000)
        crew.wait_for_commit(other)
        if retired:
            # In place of a minute's wait.
            directory = f"/webhdfs/v1{hdfs_lake.state.path}/runs/{old_run}"
            ask_namenode(f"{directory}?op=SETTIMES&modificationtime=1&user.name=flume", "PUT")
            other.wait_for_log(f"finished the work of run {old_run}")
        island.restore()

        def is_back():
            workers = outfall.status(hdfs_lake)["workers"]
            return any(w["splits"] for w in workers if w["pid"] == pid and w["run"] != old_run)

        castaway.wait_for(is_back, "its share, in a new run")
        crew.send(5000)
        os.kill(pid, signal.SIGTERM)
        castaway.finish()
        other.stop()

    crew.drain_and_check()
