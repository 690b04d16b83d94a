"""Each type of column: the snapshot and the binlog give the same text, and SELECT's value."""

import base64
import json
import random
import struct
from decimal import Decimal

import pyarrow.parquet
import pytest

from support.binlog import IS_MARIADB, Landing, in_order, script

pytest_plugins = ["support.binlog_fixtures"]

RANDOM = random.Random(5)
DOUBLES = [RANDOM.uniform(-9, 9) * 10.0**power for power in range(-20, 24)]
DOUBLES += [10.0**power for power in range(-20, 24)]


def as_float32(number):
    return struct.pack("f", float(number))


# For each family: what to select, and how to make that and the record's value comparable.
NUMBER = ("CAST({} + 0 AS CHAR)", Decimal, Decimal)
DOUBLE = ("{} * 1e0", float, float)
FLOAT = ("{} * 1e0", as_float32, as_float32)
TEXT = ("CONVERT({} USING utf8mb4)", str, str)
BYTES = ("HEX({})", bytes.fromhex, base64.b64decode)
MEMBERS = ("CONVERT({} USING utf8mb4)", str, ",".join)
JSON = ("{}", lambda text: json.loads(text, parse_float=Decimal), lambda v: v)


def whole_numbers():
    for name, bits in {"TINY": 8, "SMALL": 16, "MEDIUM": 24, "": 32, "BIG": 64}.items():
        yield f"{name}INT", NUMBER, [0, -1, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1]
        yield f"{name}INT UNSIGNED", NUMBER, [0, 2 ** (bits - 1), 2**bits - 1]


def decimals():
    for digits, scale in [(1, 0), (1, 1), (9, 0), (10, 2), (18, 9), (20, 10), (38, 30), (65, 30)]:
        whole = digits - scale
        most = f"0{'9' * whole}.{'9' * scale}"
        some = f"0{RANDOM.randrange(10**whole)}.{RANDOM.randrange(10**scale)}"
        least = f"-0.{'1'.rjust(scale, '0')}"
        yield f"DECIMAL({digits},{scale})", NUMBER, [0, most, f"-{most}", some, f"-{some}", least]


def times():
    for scale in range(7):
        durations = ["838:59:59", "-838:59:59", "-00:00:00.000001", "-00:00:00.5", "00:00:00"]
        durations += ["-01:02:03.456789", "99:59:58.123456", "-00:00:01.01"]
        yield f"TIME({scale})", TEXT, [f"'{text}'" for text in durations]
        moments = ["0000-00-00 00:00:00", "1970-01-01 05:00:01", "2024-02-29 12:34:56.789012"]
        moments += ["2038-01-19 03:14:06.000001"]
        yield f"TIMESTAMP({scale}) NULL", TEXT, [f"'{text}'" for text in moments]
        moments += ["9999-12-31 23:59:58.999999", "1000-01-01 00:00:00", "2023-00-00 01:02:03"]
        yield f"DATETIME({scale})", TEXT, [f"'{text}'" for text in moments]


TEXTS = ["''", "'a  '", "' \"q\" \\\\ \\n\\r\\t\\b\\0\\Z'", "'é€漢😀'", "REPEAT('ü', 70)"]
BLOBS = ["''", "X'00'", "X'ff0020'", "X'41000000'"]
MANY = ",".join(f"'m{n}'" for n in range(300))
SHAPES = ["ST_GeomFromText('POINT(1 2)')", "ST_GeomFromText('LINESTRING(0 0,1.5 2)', 0)"]
DOCUMENTS = [
    *("'null'", "'true'", "'\"é\\\\n\\\\b\\\\u0001\"'", "'{}'", "'[]'", "'-0.0'"),
    """'{"b": [1, -32768, 65535, 70000, -2147483649, 18446744073709551615], "a": {"": null}}'""",
    "JSON_ARRAY(REPEAT('x', 70000), 70000, -5, JSON_OBJECT('k', REPEAT('y', 70000), 'l', false))",
    f"'{json.dumps(DOUBLES)}'",
    "JSON_ARRAY(1.50, -0.001, DATE'2026-03-01', TIME'-01:02:03.5', TIMESTAMP'2026-03-01 01:02:03')",
    "JSON_ARRAY(X'00ff', CAST(REPEAT('b', 100) AS BINARY), b'101')",
]
ADDRESSES = [
    "::",
    "::1",
    "1::",
    "::ffff:1.2.3.4",
    "::1.2.3.4",
    "1:0:2:3:4:5:6:7",
    "1:0:0:2:0:0:0:3",
]
UUIDS = ["123e4567-e89b-12d3-a456-426655440000", "00000000-0000-0000-0000-000000000000"]
LONG_TEXTS = ["''", "'short'", "REPEAT('é', 200)"]

COLUMNS = [
    ("YEAR", NUMBER, [0, 1901, 2155]),
    *whole_numbers(),
    *decimals(),
    *times(),
    ("INT(6) ZEROFILL", NUMBER, [0, 42]),
    ("DECIMAL(6,2) ZEROFILL", NUMBER, [0, 0.5, 12]),
    ("FLOAT", FLOAT, ["-0e0", 0.1, 1.2345678, 3.402823466e38, -1e-45, 16777217]),
    ("FLOAT(7,2)", FLOAT, [0.1, -12345.67]),
    ("DOUBLE", DOUBLE, ["-0e0", 1.7976931348623157e308, 5e-324, *DOUBLES[::9]]),
    ("DOUBLE(10,3) ZEROFILL", DOUBLE, [0.1, 2]),
    ("BIT(1)", NUMBER, [0, 1]),
    ("BIT(9)", NUMBER, [1, 511]),
    ("BIT(64)", NUMBER, [0, 2**64 - 1]),
    ("DATE", TEXT, ["'0000-00-00'", "'2023-02-31'", "'2023-00-05'", "'9999-12-31'"]),
    ("GEOMETRY", BYTES, SHAPES),
    *((kind, TEXT, TEXTS) for kind in ("CHAR(70)", "VARCHAR(70)", "TINYTEXT", "LONGTEXT")),
    *((f"CHAR(100) CHARSET {name}", TEXT, TEXTS) for name in ("latin1", "utf16", "utf32", "ucs2")),
    ("MEDIUMTEXT", TEXT, ["REPEAT('long ', 20000)"]),
    *((kind, BYTES, BLOBS) for kind in ("BINARY(4)", "BINARY(16)", "VARBINARY(300)", "BLOB")),
    ("ENUM('é','a\"b','') CHARSET latin1", TEXT, ["'é'", "'a\"b'", "''", "'not a member'"]),
    ("ENUM('漢','x') CHARSET utf16", TEXT, ["'漢'", "'x'"]),
    (f"ENUM({MANY})", TEXT, ["'m0'", "'m299'"]),
    ("SET('é','b','漢') CHARSET gbk", MEMBERS, ["''", "'漢,é'", "'b'"]),
    ("SET('é','b') CHARSET utf16", MEMBERS, ["'b,é'"]),
    (f"SET({','.join(MANY.split(',')[:64])})", MEMBERS, ["'m0,m63'", "'m40'"]),
    ("INT DEFAULT 5 INVISIBLE", NUMBER, [6]),
    ("INT AS (id * 2) VIRTUAL", NUMBER, []),
    ("VARCHAR(9) AS (CONCAT('n', id)) STORED", TEXT, []),
]
MARIADB_COLUMNS = [
    ("JSON", TEXT, ["'{\"a\":  [1, 2.50]}'"]),
    ("UUID", TEXT, [f"'{text}'" for text in UUIDS]),
    ("INET6", TEXT, [f"'{text}'" for text in ADDRESSES]),
    ("INET4", TEXT, ["'0.0.0.0'", "'10.0.255.0'"]),
    ("VARCHAR(255) COMPRESSED CHARSET latin1", TEXT, LONG_TEXTS),
    ("TEXT COMPRESSED", TEXT, LONG_TEXTS),
    ("BLOB COMPRESSED", BYTES, LONG_TEXTS),
    ("TEXT COLLATE utf8mb4_uca1400_ai_ci UNIQUE", TEXT, ["'long key'"]),
]
COLUMNS += MARIADB_COLUMNS if IS_MARIADB else [("JSON", JSON, DOCUMENTS)]


def land_both_ways(landing, db, *statements):
    """Returns the `data` of each row, which the snapshot and the binlog must write alike."""
    landing.drain()
    script(db, "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:00'", *statements)
    landing.drain()
    snapshot = Landing(landing.outfall, landing.directory.with_name("snapshot"), db.url)
    snapshot.drain()
    logged, selected = (
        sorted(line.partition(b',"data":')[2] for line in way.lines() if b',"data":' in line)
        for way in (landing, snapshot)
    )
    for from_binlog, from_snapshot in zip(logged, selected, strict=True):
        assert from_binlog.split(b',"') == from_snapshot.split(b',"')
    return [record["data"] for record in snapshot.records()]


def test_the_extremes_of_every_type(landing, db):
    columns = {f"c{number}": column for number, column in enumerate(COLUMNS)}
    definitions = ", ".join(f"{name} {kind}" for name, (kind, _, _) in columns.items())
    given = {name: values for name, (_, _, values) in columns.items() if values}
    count = max(map(len, given.values())) + 1
    rows = (
        ",".join([str(n), *(str(v[n]) if n < len(v) else "NULL" for v in given.values())])
        for n in range(count)
    )
    landed = land_both_ways(
        landing,
        db,
        f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})",
        *(f"INSERT INTO t (id, {', '.join(given)}) VALUES ({row})" for row in rows),
    )

    assert [list(row) for row in landed] == [["id", *columns]] * count
    with db.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SET time_zone = '+00:00'")
        for name, (kind, (expression, of_select, of_record), _) in columns.items():
            cursor.execute(f"SELECT {expression.format(name)} FROM t ORDER BY id")
            selected = [None if value is None else of_select(value) for (value,) in cursor]
            values = [None if row[name] is None else of_record(row[name]) for row in landed]
            assert values == selected, kind


def test_every_character_set(landing, db):
    sets = {row[0]: row[3] for row in db.query("SHOW CHARACTER SET") if row[0] != "binary"}
    sample = "".join(map(chr, [*range(32, 0x500), *range(0x3041, 0x30FF), *range(0x4E00, 0x4F00)]))
    sample += "ｱ丂가€😀"
    values = (
        f"CONVERT(X'{bytes(range(256)).hex()}' USING {name})"
        if width == 1 and name != "ascii"
        else f"CONVERT(@sample USING {name})"
        for name, width in sets.items()
    )
    [row] = land_both_ways(
        landing,
        db,
        f"CREATE TABLE t ({', '.join(f'`{name}` TEXT CHARSET {name}' for name in sets)})",
        f"SET @sample = CONVERT(X'{sample.encode().hex()}' USING utf8mb4)",
        f"INSERT INTO t VALUES ({', '.join(values)})",
    )
    selection = ", ".join(f"CONVERT(`{name}` USING utf8mb4)" for name in sets)
    assert row == dict(zip(sets, db.query(f"SELECT {selection} FROM t")[0], strict=True))
    assert row["utf16"] == sample


def test_columns_and_rows_that_the_server_hides(landing, db):
    table = (
        "CREATE TABLE t (id INT PRIMARY KEY, a INT) WITH SYSTEM VERSIONING"
        if IS_MARIADB
        else "CREATE TABLE t (id INT, a INT, KEY ((a + 1)))"
    )
    key = "DO 1" if IS_MARIADB else "SET sql_generate_invisible_primary_key = ON"
    [row] = land_both_ways(landing, db, key, table, "INSERT INTO t VALUES (1, 2)")
    hidden = {"row_start", "row_end"} if IS_MARIADB else {"my_row_id"}
    assert row.keys() == {"id", "a", *hidden}


@pytest.mark.parametrize("dates", ["text", "typed"])
def test_parquet_gets_the_columns_types(landing, db, dates):
    landing.spout["dates"] = dates
    landing.sink.update(format="parquet", rotate={"size": "1MB"})
    script(
        db,
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, price DECIMAL(9,2), wide DECIMAL(50,0),"
        " ratio FLOAT, day DATE, raw BLOB, tags SET('a','b'), `odd``name` TEXT)",
        f"INSERT INTO t VALUES ({2**64 - 1}, 1.5, {10**45}, 0.5, '2026-03-01', X'00ff', 3, 'x')",
    )
    landing.start("--drain").finish()
    script(db, "UPDATE t SET price = 2", "ALTER TABLE t COMMENT 'altered'")
    landing.start("--drain").finish()

    files = landing.directory.glob("*.parquet")
    rows = [row for file in files for row in pyarrow.parquet.read_table(file).to_pylist()]
    first, update, alter = in_order([json.dumps(row, default=repr).encode() for row in rows])
    assert first["data"] == {
        "id": repr(Decimal(2**64 - 1)),
        "price": "Decimal('1.50')",
        "wide": str(10**45),
        "ratio": Decimal("0.5"),
        "day": "2026-03-01" if dates == "text" else "datetime.date(2026, 3, 1)",
        "raw": repr(b"\0\xff"),
        "tags": ["a", "b"],
        "odd_name": "x",
    }
    assert update["old"]["price"] == "Decimal('1.50')"
    assert alter["sql"] == "ALTER TABLE t COMMENT 'altered'"
