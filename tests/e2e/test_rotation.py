"""When a file is closed, what it is called, and what happens to it then."""

import re
import signal
import socket
import time
from datetime import UTC, datetime

import pytest

from support.records import assert_same_records, log_lines, write_lines

RECORDS = log_lines(95)


@pytest.fixture
def source(tmp_path):
    return write_lines(tmp_path / "access.log", RECORDS)


def note_urls_in(path):
    """An action that appends its last argument to a file."""
    return {"command": ["sh", "-c", 'printf "%s\\n" "$1" >> "$0"', str(path)]}


def files_topology(outfall, spout, **sink):
    return outfall.topology(
        spouts={"logs": spout}, bolts={"lake": {"type": "files", "input": "logs", **sink}}
    )


def test_by_time_publishes_in_silence_and_makes_no_empty_files(outfall, topic, lake):
    records = topic.fill(log_lines(3))
    run = outfall.start("land", topic, lake, "--rotate", "every=2s")
    lake.wait_for(run, 3)
    time.sleep(4.5)
    run.stop()

    assert len(lake.files()) == 1
    lake.assert_landed(records)


def test_by_idleness_waits_for_the_stream_to_pause(outfall, topic, local_lake):
    records = topic.fill([b"first"])
    run = outfall.start("land", topic, local_lake, "--rotate", "idle=3s", "--commit-every", "50ms")
    outfall.wait_for_commit(run, local_lake, 1)
    for record in log_lines(20):
        records += topic.fill([record])
        time.sleep(0.2)
    local_lake.wait_for(run, len(records))
    run.stop()

    assert [local_lake.read(name) for name in local_lake.files()] == [records]


def test_by_size_counts_stored_bytes(outfall, tmp_path, lake):
    records = log_lines(200_000)
    source = write_lines(tmp_path / "access.log", records)
    outfall.run("land", source, lake, "--codec", "gzip", "--rotate", "size=1MB")

    *full, last = lake.sizes().values()
    assert len(full) >= 3
    assert all(0.8 * 2**20 < size < 1.25 * 2**20 for size in full)
    assert last < 1.25 * 2**20
    assert lake.records() == records, "names sort by time"


def test_the_first_limit_reached_closes_the_file(outfall, source, local_lake):
    outfall.run("land", source, local_lake, "--rotate", "size=1GB,every=1h,records=40")

    assert [len(local_lake.read(name)) for name in local_lake.files()] == [40, 40, 15]


def test_a_full_file_is_published_while_another_stays_open(outfall, topic, lake):
    busy, quiet = topic.fill(log_lines(100), key="busy"), topic.fill([b"one"], key="quiet")
    run = outfall.start("land", topic, lake, "--partition", "{key}", "--rotate", "records=100")
    lake.wait_for(run, 100)
    assert lake.partitions() == {"busy": busy}
    quiet += topic.fill([b"two"], key="quiet")
    busy += topic.fill(log_lines(100, "more"), key="busy")
    lake.wait_for(run, 200)
    run.stop()

    assert len(lake.files()) == 3
    assert lake.partitions() == {"busy": busy, "quiet": quiet}


def test_never_keeps_one_hidden_file_until_the_end(outfall, topic, lake):
    records = topic.fill(log_lines(1000))
    run = outfall.start("land", topic, lake, "--rotate", "never", "--commit-every", "50ms")
    outfall.wait_for_commit(run, lake, 1000)
    records += topic.fill(log_lines(1000, "more"))
    outfall.wait_for_commit(run, lake, 2000)
    assert lake.files() == []
    run.stop()

    assert len(lake.files()) == 1
    lake.assert_landed(records)


def test_every_ten_milliseconds_at_full_load(outfall, kafka, lake):
    topic = kafka.topic(partitions=4)
    records = topic.fill(log_lines(300_000))
    run = outfall.run("land", topic, lake, "--drain", "--rotate", "every=10ms", "--codec", "snappy")

    assert not re.search("error|warn", run.stderr, re.IGNORECASE)
    assert len(lake.files()) > 1
    lake.assert_landed(records)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_publishes_the_open_file_and_runs_its_actions(outfall, topic, lake, tmp_path, how):
    noted = tmp_path / "noted"
    actions = ["log", note_urls_in(noted)]
    topology = files_topology(outfall, topic.spout(), url=lake, on_rotate=actions)
    # Too long to wait in a buffer, so that its staged file shows that it was read.
    records = topic.fill([b"x" * (4 << 20)])
    run = outfall.start("run", topology)
    run.wait_for(lake.has_staged_file, "a staged file")
    assert lake.files() == []
    run.stop(how)

    [name] = lake.files()
    lake.assert_landed(records)
    assert noted.read_text() == f"{lake}/{name}\n"
    assert name in run.stderr


def test_ten_records_a_file_numbered_across_runs(outfall, source, lake):
    options = ["--file-name", "{sequence}.txt", "--rotate", "records=10"]
    outfall.run("land", source, lake, *options)
    more = log_lines(5, "more")
    write_lines(source, RECORDS + more)
    outfall.run("land", source, lake, *options)

    expected = {f"{n + 1}.txt": RECORDS[n * 10 : n * 10 + 10] for n in range(10)}
    assert {name: lake.read(name) for name in lake.files()} == {**expected, "11.txt": more}


def test_a_file_name_with_every_variable(outfall, source, local_lake):
    template = "{component}_{task}_{rotation}_{timestamp}_{host}_%Y.log"
    before = datetime.now(UTC)
    outfall.run("land", source, local_lake, "--file-name", template, "--rotate", "records=50")
    after = datetime.now(UTC)

    local_lake.assert_landed(RECORDS)
    pattern = rf"lake_\d+_(\d+)_(\d+)_{re.escape(socket.gethostname())}_(\d+)\.log"
    first, second = (map(int, re.fullmatch(pattern, name).groups()) for name in local_lake.files())
    rotation, timestamp, year = first
    assert next(second) == rotation + 1
    assert int(before.timestamp() * 1000) <= timestamp <= after.timestamp() * 1000
    assert year in (before.year, after.year)


@pytest.mark.parametrize("template", ["access.log", "{host}-%H.log", "{rotation}.log", "{task}"])
def test_a_file_name_that_can_collide_is_refused(outfall, source, local_lake, template):
    run = outfall.run("land", source, local_lake, "--file-name", template, expect=2)

    assert "{sequence}" in run.error
    assert local_lake.entries() == []


def test_a_name_that_is_taken_is_skipped(outfall, source, tmp_path, lake):
    (lake / "1.txt").do("upload", write_lines(tmp_path / "theirs", [b"theirs"]))
    outfall.run("land", source, lake, "--file-name", "{sequence}.txt")

    held = {name: lake.read(name) for name in lake.files()}
    assert held == {"1.txt": [b"theirs"], "2.txt": RECORDS}


def test_a_name_taken_while_the_file_is_open_is_not_overwritten(outfall, topic, tmp_path, lake):
    command = ["land", topic, lake, "--file-name", "{sequence}.txt", "--commit-every", "50ms"]
    topic.fill(RECORDS)
    run = outfall.start(*command)
    outfall.wait_for_commit(run, lake, len(RECORDS))
    (lake / "1.txt").do("upload", write_lines(tmp_path / "theirs", [b"theirs"]))
    run.stop(expect=1)

    assert "1.txt" in run.error
    assert lake.records() == [b"theirs"]
    (lake / "1.txt").do("delete")
    outfall.run(*command, "--drain")
    lake.assert_landed(RECORDS)


def test_move_takes_each_published_file_away(outfall, source, lake):
    incoming, done = lake / "incoming", lake / "done"
    spout = {"type": "files", "url": source}
    sink = {"url": incoming, "rotate": {"records": 10}, "on_rotate": [{"move": done}]}
    outfall.run("run", files_topology(outfall, spout, **sink))

    incoming.assert_landed([])
    assert len(done.files()) == 10
    assert_same_records(done.records(), RECORDS)


def test_a_command_gets_an_odd_path_as_one_argument(outfall, source, tmp_path, local_lake):
    lake, noted = local_lake / "a b; $(touch made) 'c'", tmp_path / "noted"
    spout = {"type": "files", "url": source}
    sink = {"url": lake, "rotate": {"records": 50}, "on_rotate": [note_urls_in(noted)]}
    outfall.run("run", files_topology(outfall, spout, **sink))

    assert sorted(noted.read_text().splitlines()) == [f"{lake}/{name}" for name in lake.files()]
    assert len(lake.files()) == 2
    assert not (tmp_path / "made").exists()


def test_an_action_cut_short_by_a_crash_runs_again(outfall, source, tmp_path, local_lake):
    noted = tmp_path / "noted"
    crash_once = {"command": ["sh", "-c", "if mkdir crashed; then kill -KILL $PPID; fi"]}
    spout = {"type": "files", "url": source}
    actions = [crash_once, note_urls_in(noted)]
    topology = files_topology(outfall, spout, url=local_lake, on_rotate=actions)
    outfall.run("run", topology, expect=-signal.SIGKILL)
    assert not noted.exists()
    outfall.run("run", topology)

    local_lake.assert_landed(RECORDS)
    assert noted.read_text().splitlines() == [f"{local_lake}/{name}" for name in local_lake.files()]
