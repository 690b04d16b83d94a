"""SequenceFiles, as Hadoop's own reader and writer have them."""

import json
import random
import time
from base64 import b64decode

import pytest

from support.records import as_lines, assert_same_records, log_lines, write_lines

HADOOP_CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4"]
COMPRESSIONS = [("none", "none")] + [
    (codec, compression)
    for codec in [*HADOOP_CODECS, "zstd", "lzo"]
    for compression in ["record", "block"]
]


def read(lake, split_size=1 << 40):
    """The kinds of its files, and their keys and values."""
    files = [json.loads((lake / name).do("read-sequence", split_size)) for name in lake.files()]
    kinds = {(file["key"], file["value"], file["compression"]) for file in files}
    return kinds, [
        tuple(b64decode(part) if isinstance(part, str) else part for part in record)
        for file in files
        for record in file["records"]
    ]


def values(lake, **options):
    return [value for _, value in read(lake, **options)[1]]


@pytest.mark.parametrize(("codec", "compression"), COMPRESSIONS)
def test_binary_records_survive(outfall, topic, local_lake, codec, compression):
    chance = random.Random(1)
    large = chance.randbytes(300_000) + bytes(5 << 20)
    records = [b"", b"a\nb\r\0\xff", *log_lines(30), large]
    records += [chance.randbytes(size) for size in (1, 123, 124, 252, 65_532)]
    topic.send({"value": value, "timestamp": n + 1} for n, value in enumerate([*records, None]))
    form = "sequence" if codec == "none" else f"type=sequence,compression={compression}"
    run = outfall.run("land", topic, local_lake, "--drain", "--format", form, "--codec", codec)

    kind = ("LongWritable", "BytesWritable", compression.upper())
    assert read(local_lake) == ({kind}, list(enumerate(records, 1)))
    assert "tombstones skipped: 1" in run.stderr
    assert [name.rsplit(".", 1)[1] for name in local_lake.files()] == ["seq"]
    assert outfall.run("cat", local_lake).stdout == as_lines(records)


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_splits_hold_each_record_once(outfall, tmp_path, local_lake, codec):
    records = log_lines(20_000)
    source = write_lines(tmp_path / "a.log", records)
    outfall.run("land", source, local_lake, "--format", "sequence", "--codec", codec)

    assert values(local_lake, split_size=200_000) == records


@pytest.mark.parametrize(
    ("options", "kind", "first", "rejected"),
    [
        ("", ("Text", "NullWritable"), (None, b'{"id": 7, "word": "\xc3\xa9"}'), 0),
        (",key=id,key_writable=long,value=word", ("Text", "LongWritable"), (7, b"\xc3\xa9"), 1),
        (",key=word,value=id,writable=bytes", ("BytesWritable", "Text"), (b"\xc3\xa9", b"7"), 0),
    ],
)
def test_keys_and_values(outfall, tmp_path, local_lake, options, kind, first, rejected):
    records = ['{"id": 7, "word": "é"}'.encode(), b'{"id": "x", "word": ""}']
    source = write_lines(tmp_path / "a.json", records)
    form = ["--format", "type=sequence" + (options or ",key=none"), "--codec", "gzip"]
    outfall.run("land", source, local_lake, "--parse", "json", *form, expect=3 * rejected)

    kinds, found = read(local_lake)
    assert kinds == {(kind[1], kind[0], "BLOCK")}
    assert (found[0], len(found)) == (first, 2 - rejected)
    assert ["field 'id'" in letter["reason"] for letter in local_lake.rejected()] == [
        True
    ] * rejected


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--format", "sequence", "--codec", "lzop"], "cannot have lzop"),
        (["--format", "type=sequence,compression=block"], "needs a `codec`"),
        (["--format", "type=sequence,key=nothing"], "nothing"),
    ],
)
def test_wrong_options(outfall, tmp_path, local_lake, flags, words):
    source = write_lines(tmp_path / "a.log", [b"a"])
    assert words in outfall.run("land", source, local_lake, *flags, expect=2).error


@pytest.mark.parametrize("sync", ["off", "records=50"])
def test_kills(outfall, topic, lake, sync):
    land = ["land", topic, lake, "--format", "sequence", "--codec", "lz4", "--sync", sync]
    records = []
    for kill in range(3):
        records += topic.fill(log_lines(100, f"before{kill}"))
        run = outfall.start(*land, "--commit-every", "100ms")
        outfall.wait_for_commit(run, lake, len(records))
        if sync != "off":
            assert set(outfall.run("cat", lake).stdout.splitlines()) == set(records)
        records += topic.fill(log_lines(2000, f"during{kill}"))
        time.sleep(0.04 * kill)
        run.kill()
    outfall.run(*land, "--drain")

    assert_same_records(values(lake), records)
    assert lake.staged() == []


def test_cat_reads_what_hadoop_wrote(outfall, local_lake):
    written = [("NONE", "deflate")]
    written += [(kind, codec) for kind in ["RECORD", "BLOCK"] for codec in HADOOP_CODECS]
    expected = b""
    for n, (compression, codec) in enumerate(written):
        count = 20 if compression == "RECORD" else 10_000
        (local_lake / f"FlumeData.{n:02}").do("write-sequence", compression, codec, count)
        expected += as_lines(b"record %d" % n for n in range(count))
    (local_lake / "part-0").do("write-sequence", "BLOCK", "gzip", 2, "counts")

    assert outfall.run("cat", local_lake).stdout == expected + b"word 0\t0\nword 1\t-1\n"


def test_cat_names_damaged_files(outfall, tmp_path, local_lake):
    (local_lake / "whole").do("write-sequence", "BLOCK", "gzip", 1000)
    whole, chance = local_lake.stored("whole"), random.Random(2)
    start = whole.index(b"\xff" * 4)
    damaged = tmp_path / "damaged"
    damaged.mkdir()
    for n in range(50):
        (damaged / f"cut{n}.seq").write_bytes(whole[: chance.randrange(start + 21, len(whole))])
        at = chance.randrange(len(whole))
        (damaged / f"flipped{n}.seq").write_bytes(
            whole[:at] + chance.randbytes(1) + whole[at + 1 :]
        )
    run = outfall.run("cat", damaged, expect=1)

    assert all(f"cut{n}.seq" in run.stderr for n in range(50))
    assert set(run.stdout.splitlines()) <= {b"record %d" % n for n in range(1000)}
