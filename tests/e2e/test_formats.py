"""Each record format, read back by another reader, and times that come from a field."""

import csv
import io
import json
import random
import re

import pytest

from support.records import write_lines

PIECES = ["a", "007", ",", "|", '"', "\n", "\r", "\\", "\\N", "\\n", "\t", " ", "é", "北", "x" * 20]


def awkward_rows(count=300):
    chosen = random.Random(1)

    def text():
        return "".join(chosen.choices(PIECES, k=chosen.randrange(5)))

    return [{"id": n, "a": text(), "b": chosen.choice([None, text()])} for n in range(count)]


def land(outfall, tmp_path, lines, parse="json", expect=0, **sink):
    source = write_lines(tmp_path / "in.log", [line.encode() for line in lines])
    spout = {"type": "files", "url": source, **({"parse": parse} if parse else {})}
    bolt = {"type": "files", "input": "in", "url": tmp_path / "lake", **sink}
    topology = outfall.topology(name="land", spouts={"in": spout}, bolts={"lake": bolt})
    return outfall.run("run", topology, expect=expect)


def texts(lake, extension):
    assert all(name.endswith(extension) for name in lake.files())
    return [(lake / name).do("decode").decode() for name in lake.files()]


def read_as_hive(text, delimiter):
    """LazySimpleSerDe with an escape character and serialization.escape.crlf."""

    def unescape(cell):
        return re.sub(r"\\(.)", lambda found: {"n": "\n", "r": "\r"}.get(found[1], found[1]), cell)

    bound = re.escape(delimiter)
    lines = re.split(r"\r\n|\r|\n", text)[:-1]
    rows = [re.findall(rf"((?:\\.|[^\\])*?){bound}", line + delimiter) for line in lines]
    return [[None if cell == "\\N" else unescape(cell) for cell in row] for row in rows]


@pytest.mark.parametrize("delimiter", ["|", "\t", "||", "0"])
def test_delimited_is_read_back_by_hives_rules(outfall, tmp_path, local_lake, delimiter):
    rows = awkward_rows()
    chosen = {"type": "delimited", "delimiter": delimiter, "fields": ["b", "id", "a"]}
    land(outfall, tmp_path, map(json.dumps, rows), format=chosen)

    [text] = texts(local_lake, ".txt")
    assert read_as_hive(text, delimiter) == [[row["b"], str(row["id"]), row["a"]] for row in rows]


def test_delimited_without_escapes_writes_fields_as_they_are(outfall, tmp_path, local_lake):
    chosen = {"type": "delimited", "escape": "none", "record_delimiter": ";", "fields": ["a", "b"]}
    land(outfall, tmp_path, [r'{"a": "x,\\;"}', '{"a": 1.5, "b": [true]}'], format=chosen)

    assert texts(local_lake, ".txt") == ["x,\\;,\\N;1.5,[true];"]


def test_a_field_that_would_end_its_record_is_rejected(outfall, tmp_path, local_lake):
    chosen = {"type": "delimited", "record_delimiter": ";", "fields": ["a"]}
    land(outfall, tmp_path, ['{"a": "x;y"}', '{"a": "z"}'], format=chosen, expect=3)

    assert texts(local_lake, ".txt") == ["z;"]
    [letter] = local_lake.rejected()
    assert "record_delimiter" in letter["reason"]


def test_csv_starts_each_file_with_its_header(outfall, tmp_path, local_lake):
    rows = awkward_rows()
    chosen = {"type": "csv", "header": True, "fields": ["id", "a", "b"]}
    options = {"format": chosen, "rotate": {"records": 100}, "codec": "gzip"}
    land(outfall, tmp_path, map(json.dumps, rows), **options)

    files = texts(local_lake, ".csv.gz")
    assert [text[:8] for text in files] == ["id,a,b\r\n"] * 3
    read = [row for text in files for row in csv.DictReader(io.StringIO(text, ""), strict=True)]
    assert read == [{"id": str(row["id"]), "a": row["a"], "b": row["b"] or ""} for row in rows]


def test_json_of_chosen_fields(outfall, tmp_path, local_lake):
    rows = awkward_rows()
    land(outfall, tmp_path, map(json.dumps, rows), format={"type": "json", "fields": ["id", "b"]})

    read = list(map(json.loads, local_lake.records()))
    assert read == [{"id": row["id"], "b": row["b"]} for row in rows]


def test_parsed_json_lands_as_it_came(outfall, tmp_path, local_lake):
    line = '{"b": 1.50, "a": {"deep": [12345678901234567890]}}'
    land(outfall, tmp_path, [line])

    assert texts(local_lake, ".json") == [line + "\n"]


def test_parsed_columns_land_as_json(outfall, tmp_path, local_lake):
    land(outfall, tmp_path, ["00123,x"], parse={"type": "csv", "columns": ["id", "name"]})

    assert list(map(json.loads, texts(local_lake, ".json"))) == [{"id": "00123", "name": "x"}]


def test_json_of_a_raw_record_has_the_spouts_fields(outfall, topic, local_lake):
    topic.send([{"key": "k", "value": "a\nb", "timestamp": 1772366400000}, {"value": b"\xff"}])
    outfall.run("land", topic, local_lake, "--drain", "--format", "json", expect=3)

    [record] = map(json.loads, local_lake.records())
    expected = {"value": "a\nb", "key": "k", "topic": topic.name, "timestamp": 1772366400000}
    assert record.items() >= expected.items()
    [letter] = local_lake.rejected()
    assert "'value'" in letter["reason"]


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ("csv", "needs `fields`"),
        ("delimited", "needs `fields`"),
        ("jsno", "did you mean 'json'?"),
        ({"type": "csv", "delimiter": "||"}, "one byte"),
        ({"type": "delimited", "delimiter": "n"}, "choose another"),
    ],
)
def test_a_format_that_cannot_work_is_refused(outfall, tmp_path, chosen, cause):
    assert cause in land(outfall, tmp_path, ["{}"], format=chosen, expect=2).error
    assert not (tmp_path / "lake").exists()


def test_raw_and_parsed_inputs_need_a_format(outfall, tmp_path):
    spout = {"type": "files", "url": write_lines(tmp_path / "in.log", [b"{}"])}
    sink = {"type": "files", "input": ["raw", "parsed"], "url": tmp_path / "lake"}
    spouts = {"raw": spout, "parsed": {**spout, "parse": "json"}}
    topology = outfall.topology(spouts=spouts, bolts={"lake": sink})

    assert "needs a `format`" in outfall.run("run", topology, expect=2).error


def test_the_time_of_a_field_picks_the_partition(outfall, tmp_path, local_lake):
    times = ["2026-03-01T23:30:00Z", "2026-03-01 23:30:00", 1772407800, "soon", None, 0]
    lines = [json.dumps({"city": "Oslo", "ts": time}) for time in times]
    options = {"partition": "{city}/%F", "time": {"field": "ts"}, "time_zone": "Asia/Shanghai"}
    land(outfall, tmp_path, lines, expect=3, **options)

    assert local_lake.partitions() == {
        "Oslo/2026-03-01": [lines[1].encode()],
        "Oslo/2026-03-02": [lines[0].encode(), lines[2].encode()],
    }
    assert ["'ts'" in letter["reason"] for letter in local_lake.rejected()] == [True] * 3
