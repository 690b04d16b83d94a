"""Every record lands once, whatever is killed."""

import json
import random
import signal
import time

import pytest

from support.records import CODECS, assert_same_records, log_lines, write_lines


def crash_repeatedly(outfall, topic, lake, options, times, after_each=lambda: None):
    """Kills a run that has begun to commit, at a random moment under load. Returns all sent."""
    delays, records = random.Random(repr(options)), []
    for crash in range(times):
        before = outfall.committed(lake)
        records += topic.fill(log_lines(2000, f"before{crash}"))
        run = outfall.start("land", topic, lake, *options)
        outfall.wait_for_commit(run, lake, before + 1)
        records += topic.fill(log_lines(4000, f"during{crash}"))
        time.sleep(delays.uniform(0, 0.06))
        run.kill()
        after_each()
    outfall.run("land", topic, lake, *options, "--drain")
    return records


@pytest.mark.parametrize("codec", ["none", *CODECS])
def test_ten_kills(outfall, kafka, lake, codec):
    # Some files close at a commit, and one outlives it.
    options = ["--codec", codec, "--rotate", "records=1700", "--commit-every", "30ms"]
    seen = {}

    def read_new_files():
        seen.update({name: lake.read(name) for name in lake.files() if name not in seen})

    records = crash_repeatedly(outfall, kafka.topic(3), lake, options, 10, read_new_files)

    lake.assert_landed(records)
    assert seen
    assert [name for name, held in seen.items() if lake.read(name) != held] == []
    if codec == "lzop":
        assert all(lake.stored(f"{name}.index") for name in lake.files())


@pytest.mark.parametrize(
    "options",
    [
        "--rotate every=30ms",
        "--rotate never --commit-every 30ms --codec gzip",
        "--sync records=300 --commit-every 30ms --codec snappy --file-name {sequence}.snappy",
        "--partition {partition} --max-open-files 1 --commit-every 30ms",
    ],
    ids=["closed_at_commit", "never_closed", "synced", "spilled"],
)
def test_kills_in_each_way_of_keeping_files(outfall, kafka, lake, options):
    records = crash_repeatedly(outfall, kafka.topic(3), lake, options.split(), 5)

    lake.assert_landed(records)


@pytest.mark.parametrize("call", ["write", "sync"])
def test_a_kill_at_each_write_and_sync(outfall, tmp_path, local_lake, disk_fault, call):
    """This includes the moment between creating a ledger entry and writing it."""
    records = log_lines(25)
    source = write_lines(tmp_path / "a.log", records)
    for step in range(200):
        lake = local_lake / str(step)
        command = ["land", source, lake, "--rotate", "records=10", "--codec", "gzip"]
        kill = disk_fault(call, f"{lake}*", 0, after=step)
        status = outfall.start(*command, env=kill).wait()
        if status == 0:
            break
        assert status == -signal.SIGKILL
        assert set(lake.records()) <= set(records)
        outfall.run(*command)
        lake.assert_landed(records)
    assert status == 0
    assert step >= 4, "the fault struck at least three files and an entry"


def test_a_restart_does_not_wait_for_the_dead_member_of_the_group(outfall, kafka, hdfs_lake):
    topic = kafka.topic(partitions=2)
    command = ["land", topic, hdfs_lake, "--rotate", "every=100ms"]
    records, delays = topic.fill(log_lines(10)), []
    run = outfall.start(*command)
    hdfs_lake.wait_for(run, 10)
    for restart in range(3):
        run.kill()
        records += topic.fill(log_lines(10, f"restart{restart}"))
        started = time.monotonic()
        run = outfall.start(*command)
        hdfs_lake.wait_for(run, len(records))
        delays.append(time.monotonic() - started)
    run.stop()

    # The best of three, since a busy machine can delay any one.
    assert min(delays) < 3
    assert max(delays) < 30
    assert_same_records(hdfs_lake.records(), records)


def test_a_dead_run_is_finished_although_the_topology_has_changed(outfall, topic, lake):
    old, new = lake / "old", lake / "new"
    options = ["--state", lake / "state", "--commit-every", "50ms"]
    before = topic.fill(log_lines(100, "before"))
    run = outfall.start("land", topic, old, *options, "--codec", "gzip")
    outfall.wait_for_commit(run, lake / "state", 100)
    run.kill()
    after = topic.fill(log_lines(100, "after"))
    outfall.run("land", topic, new, *options, "--drain")

    old.assert_landed(before)
    new.assert_landed(after)


def test_dead_runs_are_finished_side_by_side(outfall, local_lake, tmp_path):
    flags = ["--watch", "--rotate", "never", "--commit-every", "50ms"]
    records, runs = [], []
    for name in "abc":
        records += (lines := log_lines(10, name))
        runs.append(outfall.start("land", write_lines(tmp_path / name, lines), local_lake, *flags))
        outfall.wait_for_commit(runs[-1], local_lake, len(records))
    for run in runs:
        run.kill()

    (begun := tmp_path / "begun").mkdir()
    meet = f"cd {begun}; touch $$; until [ $(ls | wc -l) = 3 ]; do sleep 0.05; done"
    action = json.dumps({"command": ["sh", "-c", meet]})
    outfall.run("land", tmp_path / "a", local_lake, "--on-rotate", action)
    assert len(list(begun.iterdir())) == 3
    local_lake.assert_landed(records)
