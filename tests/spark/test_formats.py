"""Through the printed DDL, each format gives back the values that went in."""

import json
import re
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from support.records import write_lines

from .samples import MODERN_VALUES, ONE_LINE_TEXTS, TEXTS, VALUES, as_json, rows_of
from .table import Table

SELF_DESCRIBING = ["parquet", "avro"]
TIMES = ["a_timestamp", "a_datetime"]


@pytest.fixture(params=["spark", "hive"])
def dialect(request):
    return request.param


@pytest.fixture
def land(spark, outfall, hdfs_lake, tmp_path, dialect):
    """Lands rows as JSON, or bytes as raw records, and returns their table."""

    def land(records, parse="json", **options):
        raw = isinstance(records[0], bytes)
        source = tmp_path / "source"
        lines = records if raw else [as_json(row).encode() for row in records]
        write_lines(source / f"{uuid.uuid4()}.log", lines)
        spout = {"type": "files", "url": source} | ({} if raw else {"parse": parse})
        sink = {"type": "files", "input": "source", "url": hdfs_lake, **options}
        topology = outfall.topology(spouts={"source": spout}, bolts={"lake": sink})
        outfall.run("run", topology, "--drain")
        return Table(spark, outfall, topology, dialect)

    return land


def assert_holds(table, rows):
    found = table.select()
    assert Counter(row.get("n") for row in found) == Counter(row["n"] for row in rows), table.ddl
    by_number = {row["n"]: row for row in found}
    wrong = [
        f"{column}: {got!r}, not {wanted!r}"
        for row in rows
        for column in {**row, **by_number[row["n"]]}
        if (got := by_number[row["n"]].get(column, ...)) != (wanted := row.get(column, ...))
    ]
    assert not wrong, "\n".join([*wrong, table.ddl])


def assert_values(table, texts):
    assert Counter(row["value"] for row in table.select()) == Counter(texts), table.ddl


def typed(values):
    """The schema and the rows of a column for each type."""
    names = {re.sub(r"\W+", "_", f"a_{name}").strip("_"): name for name in values}
    return {"n": "int", **names}, rows_of({column: values[name] for column, name in names.items()})


def changed(rows, columns, change):
    return [row | {c: change(row[c]) for c in columns if row[c] is not None} for row in rows]


def as_text(value):
    """What JSON has between a value's quotes."""
    return json.loads(as_json(value))


def as_instant(time):
    return time.replace(tzinfo=UTC)


def as_microseconds(time):
    return (as_instant(time) - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)


def test_every_type_in_parquet(land, dialect):
    schema, rows = typed(VALUES)

    table = land(rows, format="parquet", schema=schema)

    # Hive has one type for both kinds of time.
    assert_holds(table, changed(rows, ["a_datetime"] if dialect == "hive" else [], as_instant))


@pytest.mark.parametrize("dialect", ["hive"])
def test_parquet_in_the_reader_of_hive_itself(land, spark):
    # Spark's Hive is 2.3, which knows only Impala's timestamps.
    schema, rows = typed(
        {name: values for name, values in MODERN_VALUES.items() if "time" not in name}
    )
    table = land(rows, format="parquet", schema=schema)

    spark.sql("SET spark.sql.hive.convertMetastoreParquet = false")
    try:
        assert_holds(table, rows)
    finally:
        spark.sql("RESET spark.sql.hive.convertMetastoreParquet")


def test_every_type_in_avro(land, dialect):
    schema, rows = typed(MODERN_VALUES if dialect == "hive" else VALUES)

    table = land(rows, format="avro", schema=schema)

    # Hive would take microseconds for milliseconds.
    assert_holds(table, changed(rows, TIMES if dialect == "hive" else [], as_microseconds))


def test_every_type_in_json(land):
    schema, rows = typed(VALUES)

    table = land(rows, format="json", schema=schema)

    # Records land as they came, with times in any of several notations.
    assert_holds(table, changed(rows, [*TIMES, "a_binary"], as_text))


@pytest.mark.parametrize(("format", "dialect"), [("delimited", "hive"), ("csv", "spark")])
def test_every_type_in_cells(land, format):
    schema, rows = typed(VALUES)
    nested = [column for column, name in schema.items() if "<" in name]
    # Else a long one would be read as a double, and so rejected.
    decimals = {column: name for column, name in schema.items() if name.startswith("decimal")}
    parse = {"type": "json", "schema": decimals}

    table = land(rows, parse, format={"type": format, "fields": list(schema)}, schema=schema)

    assert_holds(table, changed(changed(rows, [*TIMES, "a_binary"], as_text), nested, as_json))


@pytest.mark.parametrize("format", SELF_DESCRIBING)
def test_json_is_kept_as_its_text(land, format):
    rows = rows_of({"any": [{"a": [1, "b", None]}, "text", 1.5, []]})

    table = land(rows, format=format, schema={"n": "int", "any": "json"})

    found = table.select("`any`", "ORDER BY n")
    assert [json.loads(row["any"] or "null") for row in found] == [row["any"] for row in rows]


# A field's name, and its column's in Parquet and in Avro.
ODD_NAMES = [
    ("select", "select", "select"),
    ("camelCase", "camelCase", "camelCase"),
    ("with space", "with space", "with_space"),
    ("a.b", "a_b", "a_b"),
    ("a-b", "a-b", "a_b_2"),
    ("1st", "1st", "_1st"),
    ("größe", "größe", "gr__e"),
    ("back`tick", "back_tick", "back_tick"),
    ("it's", "it's", "it_s"),
]


@pytest.mark.parametrize(("format", "index"), [("json", 0), ("parquet", 1), ("avro", 2)])
def test_odd_names(land, format, index):
    texts = {names[0]: names[0] for names in ODD_NAMES}
    schema = {"n": "int", **dict.fromkeys(texts, "string"), "inner": "struct<`a b`:int,From:int>"}

    table = land([{"n": 0, **texts, "inner": {"a b": 1, "From": 2}}], format=format, schema=schema)

    inner = {"a b" if format == "json" else "a_b": 1, "From": 2}
    assert_holds(table, [{"n": 0, **{n[index]: n[0] for n in ODD_NAMES}, "inner": inner}])


@pytest.mark.parametrize("dialect", ["hive"])
@pytest.mark.parametrize("format", [*SELF_DESCRIBING, "json"])
def test_capitals_in_fields_survive_the_lower_case_of_hive(land, spark, format):
    table = land([{"userId": 1, "Place": {"zipCode": "0150"}}], format=format)

    # Spark keeps the case of columns' names, and Hive's own catalogue does not.
    spark.sql(f"DROP TABLE {table.name}")
    table.ddl = re.sub("`[^`]*`", lambda name: name[0].lower(), table.ddl)
    table.refresh()

    assert table.select("userid AS a, place.zipcode AS b") == [{"a": 1, "b": "0150"}], table.ddl


@pytest.mark.parametrize("format", SELF_DESCRIBING)
def test_an_inferred_schema_that_widened(land, format):
    land([{"n": 0, "user": {"id": 1}, "items": [{"sku": 2}]}], format=format)
    wider = {"n": 1, "user": {"id": 3, "name": "a"}, "items": [{"sku": 4, "ok": True}], "x": 0.5}

    table = land([wider], format=format)

    first = {"n": 0, "user": {"id": 1, "name": None}, "items": [{"sku": 2, "ok": None}], "x": None}
    assert_holds(table, [first, wider])


def land_texts(land, texts, **format):
    """In several files, as each has its own header. Returns their table and the rows."""
    rows = changed(rows_of({"first": texts, "last": texts[::-1]}), ["n"], str)
    fields = ["first", "n", "last"]
    return land(rows, format={**format, "fields": fields}, rotate={"records": 20}), rows


@pytest.mark.parametrize(
    ("dialect", "format", "options"),
    [
        ("spark", "delimited", {}),
        *(("hive", "delimited", {"delimiter": d}) for d in (",", "tab", "\x01", ";", "'", "7")),
        ("spark", "csv", {}),
        ("spark", "csv", {"header": True, "delimiter": "|"}),
        ("spark", "json", {}),
        ("hive", "json", {}),
    ],
    ids=str,
)
def test_text_with_escapes_and_nulls(land, format, options):
    assert_holds(*land_texts(land, TEXTS, type=format, **options))


@pytest.mark.parametrize("dialect", ["hive"])
def test_delimited_with_no_escapes(land):
    texts = ["a\\b", "a,b", "ends in \\", ""]

    assert_holds(*land_texts(land, texts, type="delimited", delimiter="|", escape="none"))


@pytest.mark.parametrize("dialect", ["hive"])
def test_csv_in_hive_which_has_no_nulls_or_line_breaks(land):
    table, rows = land_texts(land, ONE_LINE_TEXTS, type="csv")

    assert_holds(table, [{column: text or "" for column, text in row.items()} for row in rows])


@pytest.mark.parametrize("format", ["lines", "sequence"])
def test_raw_records(land, format):
    texts = [text for text in ONE_LINE_TEXTS if text]

    table = land([text.encode() for text in texts], format=format)

    assert_values(table, texts)


@pytest.mark.parametrize("dialect", ["hive"])
def test_parsed_records_in_a_sequence_file(land):
    rows = rows_of({"text": TEXTS})

    assert_values(land(rows, format="sequence"), map(as_json, rows))


@pytest.mark.parametrize("dialect", ["spark"])
@pytest.mark.parametrize(
    ("format", "codec"),
    [
        *(("parquet", codec) for codec in ("none", "snappy", "gzip", "zstd")),
        *(("avro", codec) for codec in ("none", "snappy", "deflate", "zstd", "bzip2")),
        *(("json", codec) for codec in ("gzip", "deflate", "bzip2", "snappy", "lz4")),
        ("delimited", "gzip"),
    ],
)
def test_codecs(land, format, codec):
    rows = [{"n": n, "text": f"row {n % 7}"} for n in range(2000)]
    fields = {"fields": ["n", "text"]} if format == "delimited" else {}
    schema = {"n": "int", "text": "string"}

    assert_holds(land(rows, format={"type": format, **fields}, codec=codec, schema=schema), rows)


@pytest.mark.parametrize("dialect", ["hive"])
@pytest.mark.parametrize("compression", ["record", "block"])
@pytest.mark.parametrize("codec", ["gzip", "snappy"])
def test_compressed_sequence_files(land, compression, codec):
    texts = [f"row {n:04}" for n in range(2000)]
    format = {"type": "sequence", "compression": compression}

    table = land([text.encode() for text in texts], format=format, codec=codec)

    assert_values(table, texts)


@pytest.mark.parametrize(
    ("dialect", "format"), [("spark", "parquet"), ("hive", "parquet"), ("spark", "json")]
)
@pytest.mark.parametrize("template", ["city={city}", "place={city}", "{city}"])
def test_partition_values(land, format, template):
    cities = ["Oslo", "a/b", "a=b", "50%", "a b", "x:y", "..", "_x", "007", "東京", "it's", "a*[b]"]
    rows = rows_of({"city": cities})

    table = land(rows, format=format, partition=template, schema={"n": "int", "city": "string"})

    column = "place" if "place" in template else "city"
    assert_holds(table, [row | {column: row["city"]} for row in rows])
    assert table.select("n", f"WHERE {column} = 'a/b'") == [{"n": 1}]


@pytest.mark.parametrize(("dialect", "format"), [("spark", "csv"), ("hive", "delimited")])
def test_a_partition_by_a_field_shifts_no_cell(land, format):
    rows = [{"city": "a/b", "n": "0", "text": "x"}, {"city": "Oslo", "n": "1", "text": "y"}]
    fields = ["city", "n", "text"]

    table = land(rows, format={"type": format, "fields": fields}, partition="city={city}")

    assert table.select("city, n, text", "ORDER BY n") == rows
