"""Rows of awkward values, as Spark should give them back."""

import base64
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

Row = dict[str, Any]

ONE_LINE_TEXTS = [
    *("plain", "", " spaces around ", "00123", "NULL", "null", "größe 東京 🙂"),
    *("a,b", "a|b", "a;b", "a\tb", "a\x01b", "a||b", "#comment"),
    *('say "hi"', '"', "it's", "back\\slash", "ends in \\", '\\"', "\\N", "\\n"),
]
TEXTS = [*ONE_LINE_TEXTS, "two\nlines", "two\r\nlines", "a\rb"]

# For each type, values that include its extremes.
VALUES: dict[str, list[Any]] = {
    "boolean": [True, False],
    "int": [0, -(2**31), 2**31 - 1],
    "long": [-(2**63), 2**63 - 1, 2**53 + 1],
    "float": [0.5, -1.5e9, 0.1],
    "double": [0.1, -1.7976931348623157e308, 5e-324],
    "string": ["", "größe 東京 🙂", 'a "b"\n\\'],
    "binary": [b"", b"\x00\xff\n", bytes(range(256))],
    "decimal(5,2)": [Decimal("0.00"), Decimal("-999.99"), Decimal("1.10")],
    "decimal(18,0)": [Decimal(10**18 - 1), Decimal(-1)],
    "decimal(38,10)": [Decimal(f"-{'9' * 28}.{'9' * 10}"), Decimal("0.0000000001")],
    "date": [date(2026, 3, 1), date(1969, 12, 31), date(9999, 12, 31), date(1000, 1, 1)],
    "timestamp": [
        datetime(2026, 3, 1, 12, 0, 0, 123456, UTC),
        datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
        datetime(2026, 11, 1, 9, 30, tzinfo=UTC),  # The second 1:30 of a night in Spark's zone.
        datetime(1800, 1, 1, tzinfo=UTC),
    ],
    # The second is a time that the clocks of Spark's zone skip.
    "datetime": [datetime(2026, 3, 1, 12, 0, 0, 123456), datetime(2026, 3, 8, 2, 30)],
    "list<int>": [[], [1, None, 3]],
    "list<list<string>>": [[["a"], [], None, [None, "b"]]],
    "map<string,long>": [{}, {"a": 1, "A b": None, "": 3}],
    "struct<a:int,b:struct<c:date>>": [
        {"a": 1, "b": {"c": date(2026, 3, 1)}},
        {"a": None, "b": None},
    ],
    "list<struct<price:decimal(9,2),tags:map<string,list<string>>>>": [
        [{"price": Decimal("1.25"), "tags": {"k": ["v", None]}}, None],
    ],
}
# Hive 2 has the Julian calendar before 1582.
MODERN_VALUES = VALUES | {"date": [day for day in VALUES["date"] if day.year > 1582]}


def rows_of(columns: dict[str, list[Any]]) -> list[Row]:
    """Numbers the rows as `n`. Each column ends in nulls."""
    return [
        {"n": n}
        | {name: values[n] if n < len(values) else None for name, values in columns.items()}
        for n in range(max(map(len, columns.values())) + 1)
    ]


def as_json(value: object) -> str:
    match value:
        case dict():
            return "{" + ",".join(f"{as_json(k)}:{as_json(v)}" for k, v in value.items()) + "}"
        case list():
            return "[" + ",".join(map(as_json, value)) + "]"
        case Decimal():
            return f"{value:f}"
        case date():
            return as_json(value.isoformat())
        case bytes():
            return as_json(base64.b64encode(value).decode())
        case _:
            return json.dumps(value, ensure_ascii=False)
