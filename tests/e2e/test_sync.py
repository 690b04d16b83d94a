"""With `sync`, a file has its final name, and is readable while it grows."""

import pytest

from support.records import CODECS_THAT_STAY_OPEN, log_lines, write_lines


@pytest.mark.parametrize("mode", ["hflush", "hsync"])
def test_by_count(outfall, topic, lake, mode):
    options = ["--sync", f"records=100,mode={mode}", "--commit-every", "1h"]
    records = topic.fill(log_lines(100))
    run = outfall.start("land", topic, lake, *options)
    lake.wait_for(run, 100)
    [name] = lake.files()
    records += topic.fill(log_lines(200, "more"))
    lake.wait_for(run, 300)
    assert lake.read(name) == records
    run.stop()

    assert lake.files() == [name]
    lake.assert_landed(records)


def test_by_time(outfall, topic, lake):
    records = topic.fill(log_lines(3))
    run = outfall.start("land", topic, lake, "--sync", "every=200ms", "--commit-every", "1h")
    lake.wait_for(run, 3)
    records += topic.fill([b"late"])
    lake.wait_for(run, 4)
    run.stop()

    assert len(lake.files()) == 1
    lake.assert_landed(records)


def test_hsync_updates_the_length_that_listings_show(outfall, topic, hdfs_lake):
    options = ["--sync", "records=1,mode=hsync", "--commit-every", "1h"]
    run = outfall.start("land", topic, hdfs_lake, *options)
    topic.fill([b"one", b"two", b"six"])

    run.wait_for(lambda: list(hdfs_lake.sizes().values()) == [12], "the length")


@pytest.mark.parametrize("codec", CODECS_THAT_STAY_OPEN)
def test_a_compressed_file_decodes_at_each_sync(outfall, topic, hdfs_lake, codec):
    records = topic.fill(log_lines(100))
    run = outfall.start("land", topic, hdfs_lake, "--sync", "records=50", "--codec", codec)
    hdfs_lake.wait_for(run, 100)
    records += topic.fill(log_lines(50, "more"))
    hdfs_lake.wait_for(run, 150)
    assert hdfs_lake.records() == records
    run.stop()

    hdfs_lake.assert_landed(records)


def test_lzop_cannot_be_synced(outfall, tmp_path, local_lake):
    source = write_lines(tmp_path / "a.log", [b"a"])
    options = ["--sync", "records=10", "--codec", "lzop"]
    run = outfall.run("land", source, local_lake, *options, expect=2)

    assert "lzop" in run.error
    assert "sync" in run.error
    assert local_lake.entries() == []


def test_after_a_crash_the_uncommitted_tail_moves_to_a_new_file(outfall, topic, lake):
    options = ["--sync", "records=10", "--commit-every", "4s", "--file-name", "{sequence}.txt"]
    committed = topic.fill(log_lines(100))
    run = outfall.start("land", topic, lake, *options)
    outfall.wait_for_commit(run, lake, 100)
    tail = topic.fill(log_lines(50, "tail"))
    lake.wait_for(run, 150)
    run.kill()
    kept = outfall.committed(lake)
    outfall.run("land", topic, lake, *options, "--drain")

    lake.assert_landed(committed + tail)
    assert lake.read("1.txt") == (committed + tail)[:kept]
