"""Schemas that are given, declared or inferred, and how they widen."""

import json
from datetime import date
from decimal import Decimal

import pytest

from support.records import write_lines
from support.tables import add_file, by_duckdb, by_pyarrow, json_lines, parquet_files
from support.topics import unique_name


@pytest.fixture
def land(outfall, local_lake, tmp_path):
    """Lands more JSON records as Parquet, in a run of its own."""

    def run(records, *options, expect=0):
        source = add_file(tmp_path / "in", records)
        flags = ["--parse", "json", "--format", "parquet", "--parallelism", "1", *options]
        return outfall.run("land", source, local_lake, *flags, expect=expect)

    return run


def columns(lake):
    return [
        {field.name: str(field.type) for field in file.schema_arrow} for file in parquet_files(lake)
    ]


def reasons(lake):
    return [letter["reason"] for letter in lake.rejected()]


def test_a_schema_settles_inside_the_first_file(land, local_lake):
    records = [
        {"late": None, "tags": [], "price": 1, "big": 1, "geo": {}},
        {"late": 5, "tags": [[1]], "price": 1.5, "big": 2**64, "geo": {"city": "Oslo"}},
        *({f"f{n}": n} for n in range(300)),
    ]

    land(records)

    (types,) = columns(local_lake)
    assert (types["late"], types["price"], types["big"]) == ("int64", "double", "decimal128(38, 0)")
    assert by_duckdb(local_lake)[1:] == records[1:]
    assert by_duckdb(local_lake)[0] == {"tags": [], "price": 1, "big": 1, "geo": {}}


def test_a_restart_keeps_the_types_and_adds_fields(land, local_lake):
    land([{"id": 1, "geo": {"city": "Oslo"}, "tags": [], "late": None}])

    wider = {"id": 2, "geo": {"zip": 150}, "tags": [1], "late": True}
    land([{"unseen": 1, "id": 1.5}, {"geo": {"city": 7}}, wider, {"id": 3.0}], expect=3)

    old, new = columns(local_lake)
    assert old == {"id": "int64", "geo": "struct<city: string>"}
    assert list(new) == ["id", "geo", "tags", "late"]
    assert by_duckdb(local_lake) == [{"id": 1, "geo": {"city": "Oslo"}}, wider, {"id": 3}]
    assert reasons(local_lake) == [
        "field 'id' is 1.5, which does not fit its type, long",
        "field 'geo.city' is 7, which does not fit its type, string",
    ]


def test_a_new_field_ends_a_file_that_has_begun(land, local_lake):
    records = [{"n": n, "text": f"{n:01000}"} for n in range(4000)] + [{"n": -1, "new": True}]

    land(records, "--memory", "32MB")

    assert [list(types) for types in columns(local_lake)] == [["n", "text"], ["n", "text", "new"]]
    assert by_duckdb(local_lake) == records


def test_numbers_are_never_rounded(land, local_lake):
    exact = [{"id": 2**53 + 1, "x": 0.5}, {"x": 2**60}]

    land([*exact, {"id": 0.5}, {"x": 2**53 + 1}, '{"x":0.12345678901234567890123}'], expect=3)

    assert by_pyarrow(local_lake) == exact
    assert [reason.split()[1] for reason in reasons(local_lake)] == ["'id'", "'x'", "'x'"]


@pytest.mark.parametrize(
    ("type_", "value"),
    [
        ("int", "2147483648"),
        ("long", '"12"'),
        ("string", "12"),
        ("boolean", "1"),
        ("float", "16777217"),
        ("decimal(4,2)", "100"),
        ("decimal(4,2)", "1.005"),
        ("date", '"2026-02-30"'),
        ("timestamp", '"2026-03-01T12:00:00.0000001Z"'),
        ("timestamp", "12345"),
        ("datetime", '"2026-03-01T12:00:00+01:00"'),
        ("binary", '"not base64"'),
        ("list<long>", "1"),
        ("map<string,long>", '{"a":1,"a":2}'),
        ("struct<a:long>", "[]"),
        ("long", '1,"x":2'),
    ],
)
def test_a_misfit_is_rejected_by_name(land, local_lake, type_, value):
    land([f'{{"x":{value}}}', {}], "--schema", f"x:{type_}", expect=3)

    assert [reason[:10] for reason in reasons(local_lake)] == ["field 'x' "]
    assert by_pyarrow(local_lake) == [{}]


@pytest.mark.parametrize(
    ("extra", "landed"),
    [
        ([], [{"id": 2}]),
        (["--extra-fields", "drop"], [{"id": 1}, {"id": 2}]),
        (["--extra-fields", "add"], [{"id": 1, "more": "x"}, {"id": 2}]),
    ],
)
def test_fields_that_the_schema_lacks(land, local_lake, extra, landed):
    records = [{"id": 1, "more": "x"}, {"id": 2, "nothing": None}]

    land(records, "--schema", "id=int", *extra, expect=0 if extra else 3)

    assert by_pyarrow(local_lake) == landed
    assert extra or "field 'more' is not in the schema" in reasons(local_lake)[0]


def test_a_given_type_cannot_change(land, local_lake):
    land([{"id": 1}], "--schema", "id:long")

    run = land([{"id": "a"}], "--schema", "id:string", expect=1)

    assert "makes 'id' string, but it has landed as long" in run.error
    assert by_pyarrow(local_lake) == [{"id": 1}]


def test_names_that_readers_cannot_take(land, local_lake):
    land(
        [{"id": 1, "ID": 2, "É": 3, "é": 4, "a.b": 5, "": 6, "dt": 7, "user agent": {"a:b": 8}}],
        "--partition",
        "day",
    )
    land([{"ID": 9, "a_b": 10}], "--partition", "day")

    assert by_pyarrow(local_lake) == [
        {
            "id": 1,
            "ID_2": 2,
            "É": 3,
            "é_2": 4,
            "a_b": 5,
            "_": 6,
            "dt_2": 7,
            "user agent": {"a_b": 8},
        },
        {"ID_2": 9, "a_b_2": 10},
    ]


def test_limits_on_fields_and_depth(land, local_lake):
    deep = '{"d":' * 40 + "1" + "}" * 40

    land([deep, *({"by_user": {f"u{n}": n}} for n in range(1001))], expect=3)

    assert len(by_pyarrow(local_lake)) == 999
    assert "nested more than 32 deep" in reasons(local_lake)[0]
    assert "'by_user.u999' is new, and no more than 1,000" in reasons(local_lake)[1]


def test_records_with_no_values(land, local_lake):
    land([{}, {"a": None}])
    land([{"a": 1}])

    assert by_duckdb(local_lake) == [{}, {}, {"a": 1}]


def test_each_table_directory_has_its_own_schema(land, local_lake):
    records = [{"table": "a", "id": 1}, {"table": "b", "id": "one"}]

    land(records, "--partition", "{table}/dt=%Y-%m-%d")

    assert by_pyarrow(local_lake) == records


@pytest.mark.parametrize("parse", ["csv", "{type: csv, columns: [zip, price, day, ok]}"])
def test_cells_take_the_schemas_types(outfall, local_lake, tmp_path, parse):
    lines = [b"zip,price,day,ok", b"00123, 1.5,2026-03-01,yes", b"x,,,", b"y,much,,"]
    source = write_lines(tmp_path / "in.csv", lines)
    schema = "{zip: string, price: decimal(10,2), day: date, ok: boolean}"

    outfall.run(
        "land",
        source,
        local_lake,
        "--parse",
        parse,
        "--format",
        "parquet",
        "--schema",
        schema,
        expect=3,
    )

    assert by_pyarrow(local_lake) == [
        {"zip": "00123", "price": Decimal("1.5"), "day": date(2026, 3, 1), "ok": True},
        {"zip": "x"},
    ]
    assert "field 'price' is 'much'" in reasons(local_lake)[0]


def test_a_schema_checks_text_formats_too(outfall, local_lake, tmp_path):
    source = add_file(tmp_path / "in", ['{"id":1,"more":2}', '{"id":"x"}'])

    outfall.run("land", source, local_lake, "--parse", "json", "--schema", "id:long", expect=3)

    assert local_lake.records() == [b'{"id":1,"more":2}']


def test_a_text_format_never_rounds_a_decimal(outfall, local_lake, tmp_path):
    source = add_file(tmp_path / "in", ['{"d":1.25}', '{"d":1234567890123456789.12}'])

    outfall.run("land", source, local_lake, "--parse", "json", "--format", "type=csv,fields=d")

    assert local_lake.records() == [b"1.25\r", b"1234567890123456789.12\r"]


def test_fields_beside_a_huge_number_keep_their_values(outfall, local_lake, tmp_path):
    huge = 10**30 + 1
    records = [{"a": -huge, "b": {"c": huge, "d": 2}, "s": f'"{huge}'}, f'{{"a":0{huge}}}']
    format_ = "{type: delimited, delimiter: '|', fields: [a, b, b.c, b.d, s]}"

    source = add_file(tmp_path / "in", records)
    outfall.run("land", source, local_lake, "--parse", "json", "--format", format_, expect=3)

    assert local_lake.records() == [f'-{huge}|{{"c": {huge}, "d": 2}}|{huge}|2|"{huge}'.encode()]


def test_two_workers_widen_at_once(outfall, kafka, lake):
    topic, group, table, seen = kafka.topic(2), unique_name(), lake / "table", lake / "seen"
    quick = {"heartbeat.interval.ms": 300}
    spout = topic.spout(parse="json", parallelism=1, group=group, properties=quick)
    sinks = {
        "table": {"type": "files", "input": "in", "url": table, "format": "parquet"},
        "seen": {"type": "files", "input": "in", "url": seen, "sync": {"records": 1}},
    }
    topology = outfall.topology(
        spouts={"in": spout}, bolts=sinks, commit_every="1h", state=lake.state
    )
    workers = [outfall.start("run", topology) for _ in range(2)]
    workers[0].wait_for(lambda: len(kafka.busy_members(group)) == 2, "two members")
    # Each takes a type for "both" before either has agreed it.
    first, second = [{"n": 0, "both": 1}, {"a": 1}], [{"n": 1, "both": "x"}, {"b": "x"}]
    topic.fill(json_lines(first), partition=0)
    topic.fill(json_lines(second), partition=1)
    seen.wait_for(workers[0], 4)

    for worker in workers:
        worker.process.terminate()
    assert {worker.wait() for worker in workers} <= {0, 3}
    assert outfall.start("run", topology, "--drain").wait() in (0, 3)

    (letter,) = lake.rejected()
    assert letter["reason"].startswith("field 'both'")
    rows = [*by_duckdb(table), json.loads(letter["value"])]
    assert sorted(rows, key=str) == sorted(first + second, key=str)
    assert len({types["both"] for types in columns(table) if "both" in types}) == 1
