"""Local and HDFS files as the source."""

import gzip
import os
import signal
import subprocess
import time

import pytest

from support.records import CODECS, as_lines, log_lines, write_lines

WATCH = ["--watch", "--poll", "20ms", "--rotate", "every=50ms"]


@pytest.fixture
def source(lake):
    return lake / "in"


@pytest.fixture
def output(local_lake):
    return local_lake / "out"


@pytest.fixture
def put(source, tmp_path):
    """Makes a file in the source, with Hadoop's client."""

    def upload(name, data):
        (tmp_path / "upload").write_bytes(data)
        (source / name).do("upload", tmp_path / "upload")

    return upload


@pytest.fixture
def log(tmp_path):
    return write_lines(tmp_path / "logs/app.log", [])


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_a_tree_lands_and_a_second_run_adds_only_what_is_new(outfall, source, put, output):
    first, second, third = (log_lines(3000, tag) for tag in "abc")
    put("a.log", as_lines(first))
    put("deep/er/日志 100%.log.gz", gzip.compress(as_lines(second)))
    put("_logs/hidden.log", b"hidden\n")
    put("notes.txt", b"not asked for\n")
    command = ["land", source, output, "--match", "*.log*"]
    outfall.run(*command)
    output.assert_landed(first + second)

    put("c.log", as_lines(third))
    put("same-as-a.log", as_lines(first))
    outfall.run(*command)
    outfall.run(*command)
    output.assert_landed(first + second + third + first)


@pytest.mark.parametrize("codec", CODECS)
def test_a_destination_is_a_source_in_every_codec(outfall, log, local_lake, codec):
    records = log_lines(8000)
    outfall.run("land", write_lines(log, records), local_lake / "one", "--codec", codec)
    outfall.run("land", local_lake / "one", local_lake / "two")

    (local_lake / "two").assert_landed(records)


def test_the_source_may_contain_the_destination_and_the_state(outfall, log, local_lake):
    records = log_lines(100)
    write_lines(log, records)
    for _ in range(3):
        outfall.run("land", ".", "./lake", "--state", "./state")

    local_lake.assert_landed(records)


@pytest.mark.parametrize("name", ["big.log", "big.log.gz"])
def test_kills_in_mid_file(outfall, source, put, output, disk_fault, name):
    records = log_lines(150_000)
    put(name, gzip.compress(as_lines(records), 1) if name.endswith(".gz") else as_lines(records))
    # The small budget keeps the spout from running far ahead of the commits.
    command = ["land", source, output, "--rotate", "every=1ms", "--memory", "32MB"]
    committed = set()
    for syncs in range(4, 400, 2):
        kill = disk_fault("sync", f"{output.path}*", 0, after=syncs)
        status = outfall.start(*command, env=kill).wait()
        if status == 0:
            break
        assert status == -signal.SIGKILL
        committed.add(outfall.committed(output))

    output.assert_landed(records)
    assert committed - {0, len(records)}, "a kill fell in the middle of the file"


@pytest.mark.parametrize("parallelism", [1, 3])
def test_a_log_that_grows_by_half_lines_and_is_rotated(outfall, log, local_lake, parallelism):
    spout = {"type": "files", "url": log.parent, "watch": True, "poll": "20ms"}
    sink = {"type": "files", "input": "logs", "url": local_lake, "rotate": {"every": "50ms"}}
    topology = outfall.topology(
        spouts={"logs": {**spout, "parallelism": parallelism}}, bolts={"lake": sink}
    )
    run, records = outfall.start("run", topology), []
    for turn in range(5):
        *whole, split, late = lines = log_lines(100, f"turn{turn}")
        append(log, as_lines(whole) + split[:30])
        local_lake.wait_for(run, len(records) + len(whole))
        for age in range(turn, 0, -1):
            os.rename(f"{log}.{age}", f"{log}.{age + 1}")
        rotated = log.rename(f"{log}.1")
        log.touch()
        append(rotated, split[30:] + b"\n" + late + b"\n")
        records += lines
        if turn == 2:
            run.kill()
            run = outfall.start("run", topology)
    local_lake.wait_for(run, len(records))
    run.stop()
    outfall.run("run", topology, "--drain")

    assert sorted(local_lake.records()) == sorted(records)


def test_a_rotated_log_that_gzip_compresses_lands_once(outfall, log, local_lake):
    before, after, new = (log_lines(100, tag) for tag in ("before", "after", "new"))
    outfall.run("land", write_lines(log, before).parent, local_lake)
    append(log, as_lines(after))
    subprocess.run(["gzip", log.rename(f"{log}.1")], check=True)
    outfall.run("land", write_lines(log, new).parent, local_lake)

    local_lake.assert_landed(before + after + new)


def test_a_line_that_landed_unfinished_is_named_when_it_lands_whole(outfall, log, local_lake):
    append(log, b"one\nha")
    outfall.run("land", log, local_lake)
    append(log, b"lf\n")

    assert f"line 2 of file://{log}" in outfall.run("land", log, local_lake).stderr
    local_lake.assert_landed([b"one", b"ha", b"half"])


def test_half_a_line_waits_for_a_writer_without_watch(outfall, log, local_lake):
    with log.open("wb", buffering=0) as writer:
        writer.write(b"one\nha")
        assert "waits for its line break" in outfall.run("land", log, local_lake).stderr
        writer.write(b"lf")
    outfall.run("land", log, local_lake)
    local_lake.assert_landed([b"one", b"half"])


def test_a_gzip_uploaded_with_a_pause_is_read_once_complete(outfall, log, local_lake):
    records = log_lines(20_000)
    data, upload = gzip.compress(as_lines(records), 1), log.with_name("drop.gz")
    append(upload, data[: len(data) // 2])
    run = outfall.start("land", log.parent, local_lake, *WATCH)
    run.wait_for_log("may still be arriving")
    time.sleep(0.2)
    assert local_lake.count() == 0
    append(upload, data[len(data) // 2 :])
    local_lake.wait_for(run, len(records))
    run.stop()

    local_lake.assert_landed(records)


def test_a_truncated_gzip_among_good_ones(outfall, source, put, output):
    first, cut, last = (log_lines(5000, tag) for tag in "abc")
    put("a.gz", gzip.compress(as_lines(first)))
    put("b.gz", gzip.compress(as_lines(cut))[:-100])
    put("c.gz", gzip.compress(as_lines(last)))
    command = ["land", source, output, "--after", "delete"]
    for _ in range(2):
        assert "b.gz has not landed in full" in outfall.run(*command, expect=1).stderr
        output.assert_landed(first + last)
        assert source.files() == ["b.gz"]

    (source / "b.gz").do("delete")
    put("b.gz", gzip.compress(as_lines(cut)))
    outfall.run(*command)
    output.assert_landed(first + cut + last)
    assert source.files() == []


def test_marked_files_are_moved_and_nothing_is_overwritten(outfall, lake, source, put, output):
    records = log_lines(10)
    options = ["--ready", "marker=.done", "--after", f"move={lake / 'done'}"]
    put("day/unready.log", b"not yet\n")
    for _ in range(2):
        put("day/a.log", as_lines(records))
        put("day/a.log.done", b"")
        outfall.run("land", source, output, *options)

    output.assert_landed(records * 2)
    assert source.files() == ["day/unready.log"]
    assert (lake / "done").partitions() == {"day": sorted(records * 2)}


def test_a_kill_at_each_sync_never_deletes_early_or_lands_twice(
    outfall, log, local_lake, disk_fault
):
    records = log_lines(10)
    left_after_commit = False
    for syncs in range(200):
        lake = local_lake / str(syncs)
        command = ["land", write_lines(log, records).parent, lake, "--after", "delete"]
        kill = disk_fault("sync", f"{lake.path}*", 0, after=syncs)
        if outfall.start(*command, env=kill).wait() == 0:
            break
        left_after_commit |= outfall.committed(lake) > 0 and log.exists()
        outfall.run(*command)
        lake.assert_landed(records)
        assert not log.exists()
    assert left_after_commit, "a kill fell between the commit and the delete"


def test_an_endless_line_is_refused_in_bounded_memory(outfall, log, local_lake):
    append(log, b"first\n")
    os.truncate(log, 4 << 30)
    write_lines(log.with_name("other.log"), [b"other"])
    run = outfall.run("land", log.parent, local_lake, expect=1)

    assert "app.log has not landed in full: line 2, at byte 6, is longer than" in run.stderr
    assert run.peak_memory < 256 << 20
    local_lake.assert_landed([b"first", b"other"])


def test_seek_lands_a_file_again_from_a_line(outfall, source, put, output):
    put("a.log", b"one\ntwo\n")
    outfall.run("land", source, output)
    split = source / "a.log" if "://" in source.url else f"file://{source}/a.log"
    outfall.run("seek", output, split, "--to", "4")
    outfall.run("land", source, output)

    output.assert_landed([b"one", b"two", b"two"])


def test_a_missing_source_is_named(outfall, source, output):
    assert f"{source} does not exist" in outfall.run("land", source, output, expect=1).error


def test_a_file_that_is_open_for_writing_is_not_deleted(outfall, log, output):
    command = ["land", log.parent, output, "--after", "delete"]
    with log.open("ab", buffering=0) as writer:
        writer.write(b"one\n")
        assert "open for writing" in outfall.run(*command).stderr
        writer.write(b"two\n")
    outfall.run(*command)
    assert not log.exists()
    output.assert_landed([b"one", b"two"])
