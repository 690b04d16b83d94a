"""The types of `parse`'s schema, as a typed sink stores them."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from support.avro import avro_records
from support.local_output import lines_in
from support.records import write_lines

SCHEMA = {
    "price": "decimal(30,2)",
    "day": "date",
    "at": "timestamp",
    "sizes": "list<decimal(25,1)>",
    "id": "int",
}
EXPECTED = {
    "price": Decimal("12345678901234567890.10"),
    "day": date(2026, 3, 1),
    "at": datetime(2026, 3, 1, 11, tzinfo=UTC),
    "sizes": [Decimal("10000000000000000000.5"), None],
    "id": 2**40,
    "zip": "007",
}
CELLS = [
    "12345678901234567890.1",
    "2026-03-01",
    "2026-03-01T12:00:00+01:00",
    "[10000000000000000000.5,null]",
    str(2**40),
    "007",
]
WRONG = {0: "0.001", 1: "2026-02-30", 2: "noon", 3: "[true]"}


def as_line(kind, cells):
    if kind != "json":
        return ",".join(f'"{cell}"' for cell in cells).encode()
    values = [f'"{cell}"' if n in (1, 2, 5) else cell for n, cell in enumerate(cells)]
    pairs = (f'"{name}": {value} ' for name, value in zip(EXPECTED, values, strict=True))
    return ("{" + ",".join(pairs) + "}").encode()


def land(outfall, tmp_path, lake, lines, parse, expect=0, **bolts):
    spout = {"type": "files", "url": write_lines(tmp_path / "in.txt", lines), "parse": parse}
    typed = {"type": "files", "input": "in", "url": lake, "format": "avro"}
    topology = outfall.topology(
        state=lake.state, spouts={"in": spout}, bolts={"typed": typed, **bolts}
    )
    outfall.run("run", topology, expect=expect)


@pytest.mark.parametrize("kind", ["json", "header", "columns"])
def test_types_reach_the_sink(outfall, tmp_path, local_lake, kind):
    rows = [CELLS] + [[*CELLS[:n], cell, *CELLS[n + 1 :]] for n, cell in WRONG.items()]
    lines = [as_line(kind, row) for row in ([list(EXPECTED)] if kind == "header" else []) + rows]
    parse = {"type": "json" if kind == "json" else "csv", "schema": SCHEMA}
    csv = {"type": "csv", "delimiter": "|", "fields": list(EXPECTED)}
    if kind == "columns":
        parse["columns"] = csv.pop("fields")
    text = {"type": "files", "input": "in", "url": "text", "format": csv}
    land(outfall, tmp_path, local_lake, lines, parse, expect=3, text=text)

    assert avro_records(local_lake) == [EXPECTED]
    assert lines_in(tmp_path / "text") == ["|".join([CELLS[0] + "0", *CELLS[1:]]).encode() + b"\r"]
    for name, letter in zip(list(SCHEMA)[:4], local_lake.rejected(), strict=True):
        assert f"field '{name}'" in letter["reason"]


def test_nested_fields_and_the_rest_inferred(outfall, tmp_path, local_lake):
    line = (
        b'{"geo": {"day": "2026-03-01", "n": 1}, "by": {"a": {"x": 0.5}}, "raw": "AP8=", "f": 0.1}'
    )
    schema = {
        "geo.day": "date",
        "by": "map<string,struct<x:decimal(2,1)>>",
        "raw": "binary",
        "f": "float",
    }
    land(outfall, tmp_path, local_lake, [line], {"type": "json", "schema": schema})

    assert avro_records(local_lake) == [
        {
            "geo": {"day": date(2026, 3, 1), "n": 1},
            "by": {"a": {"x": Decimal("0.5")}},
            "raw": b"\0\xff",
            "f": pytest.approx(0.1),
        }
    ]
