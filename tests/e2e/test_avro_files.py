"""Avro container files, as fastavro reads and writes them."""

import io
import json
import random
import time
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pytest

from support.avro import avro_files, avro_records, logical, record_of
from support.local_output import landed
from support.records import assert_same_records, log_lines, write_lines

CODECS = {
    "none": "null",
    "deflate": "deflate",
    "gzip": "deflate",
    "snappy": "snappy",
    "zstd": "zstandard",
    "bzip2": "bzip2",
}


def land_json(outfall, tmp_path, lake, records, *flags):
    source = write_lines(tmp_path / "a.json", [json.dumps(record).encode() for record in records])
    outfall.run("land", source, lake, "--parse", "json", "--format", "avro", *flags)


def cat(outfall, place, **options):
    return [json.loads(line, **options) for line in outfall.run("cat", place).stdout.splitlines()]


@pytest.mark.parametrize("codec", CODECS)
def test_codecs(outfall, tmp_path, local_lake, codec):
    records = [{"id": n, "text": line.decode()} for n, line in enumerate(log_lines(6000))]
    records[3000]["text"] = random.Random(1).randbytes(200_000).hex() + "x" * (5 << 20)
    land_json(outfall, tmp_path, local_lake, records, "--codec", codec)

    [file] = avro_files(local_lake)
    assert (file.codec, list(file)) == (CODECS[codec], records)
    assert [name.rsplit(".", 1)[1] for name in local_lake.files()] == ["avro"]
    assert cat(outfall, local_lake) == records


def test_every_type(outfall, tmp_path, local_lake):
    nested = {"in": {"list": [{"a": 1}, None]}}
    columns = {
        "yes": ("boolean", True, True),
        "small": ("int", -(2**31), -(2**31)),
        "large": ("long", 2**63 - 1, 2**63 - 1),
        "single": ("float", 1.5, 1.5),
        "real": ("double", -0.1, -0.1),
        "text": ("string", "é\n", "é\n"),
        "bytes": ("binary", "AP8=", b"\0\xff"),
        "any": ("json", [1], "[1]"),
        "day": ("date", "1969-12-31", date(1969, 12, 31)),
        "instant": (
            "timestamp",
            "2026-03-01T12:00:00.000001Z",
            datetime(2026, 3, 1, 12, 0, 0, 1, UTC),
        ),
        "clock": ("datetime", "2026-03-01T12:00:00", datetime(2026, 3, 1, 12)),
        "lists": ("list<list<long>>", [[], [1, None], None], [[], [1, None], None]),
        "string": ("map<string,struct<a:long>>", {"k": {"a": 1}}, {"k": {"a": 1}}),
        "nested": ("struct<in:struct<list:list<struct<a:long>>>>", nested, nested),
    }
    schema = ",".join(f"{name}:{column[0]}" for name, column in columns.items())
    given = {name: column[1] for name, column in columns.items()}
    land_json(outfall, tmp_path, local_lake, [given, {}], "--schema", schema)

    nulls = dict.fromkeys(columns)
    assert avro_records(local_lake) == [{name: c[2] for name, c in columns.items()}, nulls]
    assert cat(outfall, local_lake) == [{**given, "any": "[1]"}, nulls]


def test_decimals_are_exact(outfall, tmp_path, local_lake):
    units = [sign * (2**bits + step) for bits in range(126) for step in (-1, 0) for sign in (1, -1)]
    prices = [Decimal(f"{unit}e-4") for unit in [*units, 10**38 - 1, 1 - 10**38]]
    records = [{"price": f"{price:f}"} for price in prices]
    land_json(outfall, tmp_path, local_lake, records, "--schema", "price:decimal(38,4)")

    expected = [{"price": price} for price in prices]
    assert avro_records(local_lake) == expected
    assert cat(outfall, local_lake, parse_float=Decimal) == expected


def test_a_wider_schema_reads_the_earlier_files(outfall, tmp_path, local_lake):
    first, second = {"a b": 1, "geo": {"x": 1}}, {"new": {"y": "s"}, "geo": {"x": 2, "z": True}}
    land_json(outfall, tmp_path, local_lake, [first])
    land_json(outfall, tmp_path, local_lake, [first, second])

    earlier = io.BytesIO(local_lake.stored(local_lake.files()[0]))
    read = fastavro.reader(earlier, avro_files(local_lake)[1].writer_schema)
    assert list(read) == [{"a_b": 1, "geo": {"x": 1, "z": None}, "new": None}]


def test_a_codec_that_avro_lacks(outfall, tmp_path, local_lake):
    source = write_lines(tmp_path / "a.log", [b"a"])
    run = outfall.run("land", source, local_lake, "--format", "avro", "--codec", "lz4", expect=2)
    assert "no lz4 codec" in run.error


@pytest.mark.parametrize("sync", ["off", "records=50"])
def test_kills(outfall, topic, lake, sync):
    land = ["land", topic, lake, "--format", "avro", "--codec", "snappy", "--sync", sync]
    land += ["--schema", "value:binary"]
    records = []
    for kill in range(3):
        records += topic.fill([b"\xff\n" + line for line in log_lines(100, f"before{kill}")])
        run = outfall.start(*land, "--commit-every", "100ms")
        outfall.wait_for_commit(run, lake, len(records))
        if sync != "off":
            assert {record["value"] for record in avro_records(lake)} == set(records)
        records += topic.fill(log_lines(2000, f"during{kill}"))
        time.sleep(0.04 * kill)
        run.kill()
    outfall.run(*land, "--drain")

    assert_same_records([record["value"] for record in avro_records(lake)], records)
    assert lake.staged() == []


SCHEMA = record_of(
    id="long",
    suit={"type": "enum", "name": "Suit", "symbols": ["HEARTS", "SPADES"]},
    either=["null", "string", "Suit", {"type": "array", "items": "int"}],
    price=logical("bytes", "decimal", precision=50, scale=2),
    next=["null", "Row"],
)
LAST = {"id": -1, "suit": "HEARTS", "either": None, "price": "0.00", "next": None}
ROWS = [
    {"id": n, "suit": "SPADES", "either": [n], "price": f"-{7**50 + n}.25", "next": LAST}
    for n in range(300)
]


def written_by_fastavro(codec):
    def exact(row):
        return row and {**row, "price": Decimal(row["price"]), "next": exact(row["next"])}

    out = io.BytesIO()
    fastavro.writer(out, SCHEMA, map(exact, ROWS), codec, sync_interval=1000, sync_marker=b"s" * 16)
    return out.getvalue()


@pytest.mark.parametrize("codec", [*sorted(set(CODECS.values())), "xz"])
def test_files_that_others_wrote(outfall, tmp_path, codec):
    (tmp_path / "in.avro").write_bytes(written_by_fastavro(codec))
    (tmp_path / "part-0").write_bytes(written_by_fastavro(codec))

    assert cat(outfall, tmp_path / "part-0") == ROWS
    outfall.run("land", "in.avro", "out", "--parse", "json")
    assert sorted(landed(tmp_path / "out"), key=lambda row: row["id"]) == ROWS
    assert "add .avro" in outfall.run("land", "part-0", "other", expect=1).stderr


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
def test_damaged_files_are_named(outfall, tmp_path, codec):
    whole, chance = written_by_fastavro(codec), random.Random(2)
    damaged = tmp_path / "damaged"
    damaged.mkdir()
    cuts = [
        at for at in chance.sample(range(1, len(whole)), 30) if whole[at - 16 : at] != b"s" * 16
    ]
    for at in cuts:
        (damaged / f"cut{at}.avro").write_bytes(whole[:at])
        (damaged / f"flipped{at}.avro").write_bytes(
            whole[:at] + chance.randbytes(1) + whole[at + 1 :]
        )

    errors = outfall.run("cat", damaged, expect=1).stderr
    assert all(f"cut{at}.avro" in errors for at in cuts)
    run = outfall.run("land", damaged / f"cut{max(cuts)}.avro", "out", expect=1)
    assert "cut off" in run.stderr
    assert landed(tmp_path / "out") == []


def test_hive_is_told_of_capitals(outfall, tmp_path):
    spout = {"type": "files", "url": tmp_path, "parse": "json"}
    sink = {"type": "files", "input": "in", "url": "lake", "format": "avro"}
    sink |= {"schema": {"userId": "long", "city": "string"}, "partition": "city={city}"}
    topology = outfall.topology(spouts={"in": spout}, bolts={"lake": sink})
    statement = outfall.run("ddl", topology, "--dialect", "hive").stdout.decode()
    literal = statement.partition("'avro.schema.literal'='")[2].partition("'")[0]
    assert [field["name"] for field in json.loads(literal)["fields"]] == ["userId"]


@pytest.mark.parametrize(
    ("form", "dialect", "words"),
    [
        ("avro", "hive", ["`price` decimal(9,2)", "`at` bigint", "STORED AS AVRO"]),
        ("avro", "spark", ["`price` decimal(9,2)", "`at` timestamp", "USING avro"]),
        ("sequence", "hive", ["`value` string", "STORED AS SEQUENCEFILE"]),
    ],
)
def test_ddl(outfall, tmp_path, form, dialect, words):
    spout = {"type": "files", "url": tmp_path, "parse": "json"}
    sink = {"type": "files", "input": "in", "url": "lake", "format": form}
    sink |= {"schema": {"price": "decimal(9,2)", "at": "timestamp"}} if form == "avro" else {}
    topology = outfall.topology(spouts={"in": spout}, bolts={"lake": sink})
    statement = outfall.run("ddl", topology, "--dialect", dialect).stdout.decode()
    assert all(word in statement for word in words), statement
