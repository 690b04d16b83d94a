"""What each codec writes, Hadoop reads."""

import random
import struct
import subprocess

import pytest

from support.records import (
    CODECS,
    CODECS_THAT_STAY_OPEN,
    EXTENSIONS,
    as_lines,
    assert_same_records,
    log_lines,
    noise,
    split_lines,
    write_lines,
)

RECORDS = log_lines(30_000)


@pytest.fixture
def source(tmp_path):
    return write_lines(tmp_path / "access.log", RECORDS)


@pytest.mark.parametrize("codec", CODECS)
def test_hadoop_and_cat_read_the_records_in_order(outfall, source, lake, codec):
    outfall.run("land", source, lake, "--codec", codec)

    [(name, size)] = lake.sizes().items()
    assert name.endswith(EXTENSIONS[codec])
    assert size < source.stat().st_size * 0.6
    lake.assert_landed(RECORDS)
    assert lake.read(name) == RECORDS
    assert outfall.run("cat", lake).stdout == source.read_bytes()


def test_no_codec_stores_the_bytes_as_they_are(outfall, source, lake):
    outfall.run("land", source, lake)

    [name] = lake.files()
    assert lake.stored(name) == source.read_bytes()


@pytest.mark.parametrize("codec", ["none", *CODECS])
def test_large_and_incompressible_records(outfall, tmp_path, hdfs_lake, codec):
    around_block_sizes = [61_373, 65_536, 218_422, 245_693, 261_100, 262_143, 262_144]
    records = [
        b"first",
        b"text " * (1 << 20),
        noise(5 << 20, seed=1),
        *(noise(size, seed=size) for size in around_block_sizes),
        *(noise(100, seed=n) for n in range(5000)),
    ]
    outfall.run("land", write_lines(tmp_path / "big.log", records), hdfs_lake, "--codec", codec)

    hdfs_lake.assert_landed(records)
    assert_same_records(split_lines(outfall.run("cat", hdfs_lake).stdout), records)


@pytest.mark.parametrize("codec", CODECS_THAT_STAY_OPEN)
def test_a_file_that_outlives_commits_is_one_readable_stream(outfall, topic, local_lake, codec):
    run = outfall.start("land", topic, local_lake, "--codec", codec, "--commit-every", "50ms")
    records = []
    for part in range(3):
        records += topic.fill(log_lines(3000, f"part{part}"))
        outfall.wait_for_commit(run, local_lake, len(records))
    assert local_lake.files() == []
    run.stop()

    assert len(local_lake.files()) == 1
    local_lake.assert_landed(records)


@pytest.mark.parametrize(("codec", "high"), [("gzip", 9), ("deflate", 9), ("zstd", 12)])
def test_a_higher_level_gives_a_smaller_file(outfall, tmp_path, local_lake, codec, high):
    # Repeats at long distances are what a higher level finds.
    records = random.Random(1).choices(RECORDS[:200], k=10_000)
    source = write_lines(tmp_path / "repeats.log", records)
    fast, small = local_lake / "fast", local_lake / "small"
    outfall.run("land", source, fast, "--codec", codec, "--level", 1)
    outfall.run("land", source, small, "--codec", codec, "--level", high)

    fast.assert_landed(records)
    small.assert_landed(records)
    assert sum(small.sizes().values()) < sum(fast.sizes().values())


def test_the_lzop_program_reads_lzop(outfall, source, lake):
    outfall.run("land", source, lake, "--codec", "lzop")

    [name] = lake.files()
    lzop = subprocess.run(["lzop", "-d"], input=lake.stored(name), capture_output=True, check=True)
    assert lzop.stderr == b""
    assert lzop.stdout == as_lines(RECORDS)


def test_the_lzop_index_points_at_every_block(outfall, source, lake):
    outfall.run("land", source, lake, "--codec", "lzop", "--rotate", "records=15000")

    assert len(lake.files()) == 2
    for name in lake.files():
        stored = lake.stored(name)
        offsets = [offset for (offset,) in struct.iter_unpack(">Q", lake.stored(f"{name}.index"))]
        assert len(offsets) > 1
        assert offsets == sorted(set(offsets))
        raw_lengths = [struct.unpack_from(">I", stored, offset)[0] for offset in offsets]
        assert sum(raw_lengths) == len(as_lines(lake.read(name)))
