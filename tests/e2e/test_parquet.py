"""Parquet files, as pyarrow and DuckDB read them."""

import base64
import json
import random
import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from support.records import write_lines
from support.tables import add_file, by_duckdb, by_pyarrow, json_lines, parquet_files, without_nulls

PARQUET = ["--parse", "json", "--format", "parquet"]

# By column: its type, a value as JSON, that value as read, and Arrow's name for the type.
TYPES = {
    "b": ("boolean", "true", True, "bool"),
    "i": ("int", "-2147483648", -(2**31), "int32"),
    "l": ("bigint", "9223372036854775807", 2**63 - 1, "int64"),
    "f": ("float", "1.5", 1.5, "float"),
    "d": ("double", "0.1", 0.1, "double"),
    "s": ("string", '"é\\n\\"東"', 'é\n"東', "string"),
    "y": ("binary", '"AP8="', b"\0\xff", "binary"),
    "j": ("json", '{"a":[1.10]}', '{"a":[1.10]}', "string"),
    "p": ("decimal(10,2)", "-0.05", Decimal("-0.05"), "decimal128(10, 2)"),
    "w": ("decimal(38,0)", "9" * 38, Decimal("9" * 38), "decimal128(38, 0)"),
    "day": ("date", '"1969-12-31"', date(1969, 12, 31), "date32[day]"),
    "at": (
        "timestamp",
        '"2026-03-01T12:00:00.000001Z"',
        datetime(2026, 3, 1, 12, 0, 0, 1, UTC),
        "timestamp[us, tz=UTC]",
    ),
    "wall": (
        "datetime",
        '"1950-01-02T03:04:05.600"',
        datetime.fromisoformat("1950-01-02T03:04:05.6"),
        "timestamp[us]",
    ),
    "tags": ("array<string>", '["a",null]', ["a", None], "list<element: string>"),
    "m": ("map<string,long>", '{"k":1,"":2}', {"k": 1, "": 2}, "map<string, int64 ('m')>"),
    "geo": ("struct<city:string>", '{"city":"Oslo"}', {"city": "Oslo"}, "struct<city: string>"),
}


@pytest.mark.parametrize("codec", [None, "snappy", "zstd", "gzip", "none"])
def test_every_type_in_every_codec(outfall, lake, tmp_path, codec):
    schema = ",".join(f"{name}:{case[0]}" for name, case in TYPES.items())
    record = "{" + ",".join(f'"{name}":{case[1]}' for name, case in TYPES.items()) + "}"
    source = add_file(tmp_path / "in", [record, {}, dict.fromkeys(TYPES)])
    options = ["--codec", codec] if codec else []

    outfall.run("land", source, lake, *PARQUET, "--schema", schema, *options)

    expected = [{name: case[2] for name, case in TYPES.items()}, {}, {}]
    assert by_pyarrow(lake) == expected
    assert by_duckdb(lake) == expected
    (file,) = parquet_files(lake)
    assert lake.files()[0].endswith(".parquet")
    assert [str(type_) for type_ in file.schema_arrow.types] == [case[3] for case in TYPES.values()]
    stored = {None: "SNAPPY", "none": "UNCOMPRESSED"}.get(codec) or codec.upper()
    assert file.metadata.row_group(0).column(0).compression == stored
    printed = outfall.run("cat", lake).stdout.decode().splitlines()
    assert printed[0] == record.replace(TYPES["j"][1], json.dumps(TYPES["j"][1]))
    assert json.loads(printed[1]) == dict.fromkeys(TYPES)


def random_type(dice, depth):
    """The text of a type, and a maker of values: each as JSON takes it, and as it is read."""
    kind = dice.randrange(10 if depth < 3 else 7)
    if kind < 7:
        digits = dice.randint(1, 38)
        scale = dice.randint(0, digits)
        epoch = datetime(1970, 1, 1, tzinfo=UTC)
        text, make, encode = [
            ("boolean", lambda: dice.random() < 0.5, bool),
            ("long", lambda: dice.getrandbits(64) - 2**63, int),
            ("double", lambda: dice.uniform(-1, 1) * 10 ** dice.randint(-300, 300), float),
            ("string", lambda: "".join(dice.choices('a"\\\0é𝄞', k=dice.randrange(5))), str),
            (
                "binary",
                lambda: dice.randbytes(dice.randrange(5)),
                lambda v: base64.b64encode(v).decode(),
            ),
            (
                f"decimal({digits},{scale})",
                lambda: Decimal(f"{dice.randrange(1 - 10**digits, 10**digits)}e-{scale}"),
                str,
            ),
            (
                "timestamp",
                lambda: epoch + timedelta(microseconds=dice.randint(-(10**16), 10**17)),
                datetime.isoformat,
            ),
        ][kind]
        return text, nullable(dice, lambda: (encode(value := make()), value))
    if kind == 7:
        return random_struct(dice, depth + 1)
    text, make = random_type(dice, depth + 1)
    if kind == 8:
        return f"list<{text}>", nullable(
            dice, lambda: unzip([make() for _ in range(dice.randrange(4))])
        )
    return f"map<string,{text}>", nullable(
        dice, lambda: unzip_dict({key: make() for key in dice.sample("abcd", dice.randrange(4))})
    )


def random_struct(dice, depth):
    fields = {f"f{n}": random_type(dice, depth) for n in range(dice.randint(1, 4 if depth else 12))}

    def make():
        present = dice.sample(list(fields), dice.randint(0, len(fields)))
        return unzip_dict({name: fields[name][1]() for name in present})

    text = ",".join(f"{name}:{type_}" for name, (type_, _) in fields.items())
    return f"struct<{text}>", nullable(dice, make) if depth else make


def nullable(dice, make):
    return lambda: (None, None) if dice.random() < 0.15 else make()


def unzip(pairs):
    return [given for given, _ in pairs], [read for _, read in pairs]


def unzip_dict(pairs):
    return tuple(dict(zip(pairs, side, strict=True)) for side in unzip(pairs.values()))


@pytest.mark.parametrize("seed", range(12))
def test_random_schemas_and_records(outfall, local_lake, tmp_path, seed):
    schema, make = random_struct(random.Random(seed), 0)
    given, expected = unzip([make() for _ in range(150)])

    outfall.run("land", add_file(tmp_path / "in", given), local_lake, *PARQUET, "--schema", schema)

    assert by_pyarrow(local_lake) == without_nulls(expected)
    assert by_duckdb(local_lake) == without_nulls(expected)


def events(numbers, width=200):
    noise = random.Random(1)
    return [
        {"n": n, "kind": f"k{n % 3}", "text": noise.randbytes(width // 2).hex()} for n in numbers
    ]


def test_row_groups_fit_the_memory_and_have_statistics(outfall, lake, tmp_path):
    records = events(range(12_000), width=1000)
    source = add_file(tmp_path / "in", records)

    outfall.run("land", source, lake, *PARQUET, "--memory", "32MB", "--parallelism", "1")

    (file,) = parquet_files(lake)
    groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
    assert 2 <= len(groups) <= 7
    assert max(group.total_byte_size for group in groups) < 8 << 20
    numbers, kinds, texts = map(groups[0].column, range(3))
    assert (numbers.statistics.min, numbers.statistics.max) == (0, groups[0].num_rows - 1)
    assert (kinds.has_dictionary_page, texts.has_dictionary_page) == (True, False)
    assert by_pyarrow(lake) == records
    assert list(map(json.loads, outfall.run("cat", lake).stdout.splitlines())) == records


def test_rotation_by_size(outfall, local_lake, tmp_path):
    records = [{**event, "text": event["text"] * 4} for event in events(range(20_000))]
    source = add_file(tmp_path / "in", records)

    outfall.run("land", source, local_lake, *PARQUET, "--rotate", "size=1MB", "--parallelism", "1")

    *full, _ = local_lake.sizes().values()
    assert len(full) >= 3
    assert all(0.9 < size / 2**20 < 1.15 for size in full), full
    assert by_pyarrow(local_lake) == records


def test_200_partitions_stay_inside_the_memory(outfall, local_lake, tmp_path):
    text = random.Random(0).randbytes(2000).hex()
    count = 50_000  # 200 MB.
    lines = (f'{{"part":{n % 200},"n":{n},"text":"{n}{text}"}}'.encode() for n in range(count))
    options = [*PARQUET, "--partition", "part={part}", "--memory", "48MB", "--codec", "none"]

    run = outfall.run("land", write_lines(tmp_path / "in.json", lines), local_lake, *options)

    assert run.peak_memory < (48 + 64) << 20  # The program and its libraries take about 40 MB.
    files = parquet_files(local_lake)
    assert len(files) == 200
    assert {file.num_row_groups for file in files} == {1}
    found = [n for file in files for n in file.read(["n"])["n"].to_pylist()]
    assert sorted(found) == list(range(count))


def test_kills_while_the_schema_widens(outfall, kafka, lake):
    topic, delays, records = kafka.topic(3), random.Random(0), []
    options = [*PARQUET, "--rotate", "records=700", "--commit-every", "30ms"]

    def send(count):
        more = [{"n": n, f"f{n // 500}": n} for n in range(len(records), len(records) + count)]
        topic.fill(json_lines(more))
        records.extend(more)

    for _ in range(5):
        before = outfall.committed(lake)
        send(500)
        run = outfall.start("land", topic, lake, *options)
        outfall.wait_for_commit(run, lake, before + 1)
        send(1500)
        time.sleep(delays.uniform(0, 0.1))
        run.kill()
        assert parquet_files(lake)  # Each has its footer.
    outfall.run("land", topic, lake, *options, "--drain")

    assert sorted(by_duckdb(lake), key=lambda row: row["n"]) == records
    assert lake.staged() == []


def test_raw_records_are_a_value_column(outfall, topic, local_lake):
    topic.fill([b"one\ntwo", None, b"\xff"])

    outfall.run("land", topic, local_lake / "a", "--format", "parquet", "--drain", expect=3)
    outfall.run(
        "land",
        topic,
        local_lake / "b",
        "--format",
        "parquet",
        "--drain",
        "--schema",
        "value:binary",
    )

    assert by_pyarrow(local_lake / "a") == [{"value": "one\ntwo"}]
    assert "can make it binary" in (local_lake / "a").rejected()[0]["reason"]
    assert by_pyarrow(local_lake / "b") == [{"value": b"one\ntwo"}, {"value": b"\xff"}]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sync", "on"], "cannot be read until it is closed"),
        (["--codec", "bzip2"], "parquet takes snappy, zstd, gzip or none"),
        (["--schema", "id:lnog"], "did you mean 'long'"),
        (["--schema", "id:long"], "give it a `parse`"),
        (["--extra-fields", "drop"], "with a `schema`"),
    ],
)
def test_refused_options(outfall, tmp_path, options, cause):
    source = add_file(tmp_path / "in", [{}])

    run = outfall.run("land", source, tmp_path / "lake", "--format", "parquet", *options, expect=2)

    assert cause in run.error
    assert not (tmp_path / "lake").exists()


def test_cat_knows_any_name_and_names_a_damaged_file(outfall, tmp_path):
    source, lake = add_file(tmp_path / "in", events(range(300))), tmp_path / "lake"
    options = ["--file-name", "{sequence}.dat", "--rotate", "records=100", "--parallelism", "1"]
    outfall.run("land", source, lake, *PARQUET, *options)
    stored = (lake / "1.dat").read_bytes()
    (lake / "1.dat").write_bytes(stored[:5000] + b"damage" + stored[5006:])
    (lake / "2.dat").write_bytes(stored[:-20])

    run = outfall.run("cat", lake, expect=1)

    assert [json.loads(line)["n"] for line in run.stdout.splitlines()] == list(range(200, 300))
    assert "1.dat: is damaged" in run.stderr
    assert "2.dat: is damaged" in run.stderr
