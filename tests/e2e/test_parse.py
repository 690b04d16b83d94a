"""`parse`, the filter, select and count bolts, and the random spout."""

import csv
import gzip
import io
import json
import random
import time
from collections import Counter

import pytest

from support.local_output import in_order, landed


def reasons(lake):
    return {letter["position"]: letter["reason"] for letter in lake.rejected()}


def chain(outfall, lake, spout, *bolts, name="test", **top):
    """A topology in which each bolt reads the one before, and the last is landed."""
    steps, last = {}, "in"
    for number, bolt in enumerate([*bolts, {"type": "files", "url": lake}]):
        steps[f"b{number}"] = {"input": last, **bolt}
        last = f"b{number}"
    return outfall.topology(name, spouts={"in": spout}, bolts=steps, **top)


def file_spout(tmp_path, text, parse):
    (tmp_path / "in.txt").write_bytes(text.encode())
    return {"type": "files", "url": tmp_path / "in.txt", "parse": parse}


def test_malformed_records_are_kept_once_through_kills(outfall, kafka, local_lake):
    topic, sent, delays = kafka.topic(), [], random.Random(1)
    command = ["land", topic, local_lake, "--parse", "json", "--commit-every", "30ms"]

    def send(count):
        numbers = range(len(sent), len(sent) + count)
        sent.extend(topic.fill([b'{"n": %d%s' % (n, b"}" if n % 40 else b",}") for n in numbers]))

    for _ in range(4):
        before = outfall.committed(local_lake)
        send(1000)
        run = outfall.start(*command)
        outfall.wait_for_commit(run, local_lake, before + 1)
        send(2000)
        time.sleep(delays.uniform(0, 0.06))
        run.kill()
    send(40)
    outfall.run(*command, "--drain", expect=3)

    local_lake.assert_landed(record for n, record in enumerate(sent) if n % 40)
    letters = sorted(local_lake.rejected(), key=lambda letter: letter["position"])
    assert [(each["position"], each["value"].encode()) for each in letters] == list(
        enumerate(sent)
    )[::40]
    assert {each["reason"] for each in letters} == {"it is not one valid JSON object"}


def test_too_many_rejects_stop_the_run_uncommitted(outfall, tmp_path, local_lake):
    (tmp_path / "in").write_text('{"a":1}\nno\n[1]\n{"a":\n')
    command = ["land", "in", local_lake, "--parse", "json", "--max-rejects"]

    assert "max_rejects" in outfall.run(*command, 2, expect=1).error
    assert (local_lake.records(), local_lake.rejected()) == ([], [])

    outfall.run(*command, 3, expect=3)
    local_lake.assert_landed([b'{"a":1}'])
    assert sorted(reasons(local_lake)) == [2, 3, 4]


def test_partitions_come_from_the_record_and_then_the_spout(outfall, topic, hdfs_lake):
    own_topic = b'{"geo": {"city": 7}, "topic": "own"}'
    topic.fill([b'{"geo": {\n "city": "a/b"}, "x": 1.10}\n', own_topic, b"{}", None, b" "])

    options = ["--parse", "json", "--partition", "{topic}/city={geo.city}", "--drain"]
    run = outfall.run("land", topic, hdfs_lake, *options)

    assert hdfs_lake.partitions() == {
        f"{topic.name}/city=a%2Fb": [b'{"geo":{"city":"a/b"},"x":1.10}'],
        f"{topic.name}/city=__HIVE_DEFAULT_PARTITION__": [b"{}"],
        "own/city=7": [own_topic],
    }
    assert "tombstones skipped" in run.stderr
    assert "empty lines skipped" in run.stderr


def test_each_file_is_read_by_its_own_header(outfall, tmp_path, local_lake):
    choices, rows = random.Random(2), []
    (tmp_path / "in").mkdir()
    for number in range(12):
        names = choices.sample(["id", "zip", "note"], 3)
        text = io.StringIO()
        writer = csv.DictWriter(text, names, lineterminator=choices.choice(["\n", "\r\n"]))
        writer.writerow({name: choices.choice([name, name.upper()]) for name in names})
        for _ in range(choices.choice([0, 3, 1500])):
            note = "".join(choices.choices('a ,"é\\', k=choices.randrange(6)))
            rows.append({"id": len(rows), "zip": f"{len(rows):05}", "note": note})
            writer.writerow(rows[-1])
        start = choices.choice(["", "\ufeff", "\n,,\n"])
        (tmp_path / "in" / f"{number}.csv").write_bytes((start + text.getvalue()).encode())

    outfall.run("land", "in", local_lake, "--parse", "type=csv,fields=zip,note,schema=id:int")

    assert landed(local_lake.url) == in_order(rows)


@pytest.mark.parametrize("parse", ["csv", "type=csv,columns=a,b"])
def test_a_header_holds_after_a_restart_in_mid_file(outfall, tmp_path, local_lake, parse):
    source = tmp_path / "in"
    source.mkdir()
    (source / "x.csv").write_text("a,b\n1,2\n")
    (source / "y.csv").write_text("\nb,a\n4,3\n")
    outfall.run("land", source, local_lake, "--parse", parse)
    (source / "x.csv").rename(source / "z.csv")
    (source / "z.csv").write_text("a,b\n1,2\n5,6\n")
    (source / "y.csv").unlink()
    (source / "y.csv.gz").write_bytes(gzip.compress(b"\nb,a\n4,3\n8,7\n"))

    outfall.run("land", source, local_lake, "--parse", parse)

    assert landed(local_lake.url) == [{"a": str(n), "b": str(n + 1)} for n in (1, 3, 5, 7)]


def test_a_header_in_hdfs_is_read_again_as_the_spouts_user(outfall, tmp_path, hdfs_lake):
    rows = [{"a": str(n), "b": "x"} for n in range(3)]
    spout = {"type": "files", "url": hdfs_lake / "t.csv", "user": "flume", "parse": "csv"}
    for text in ["b,a\nx,0\n", "b,a\nx,0\nx,1\nx,2\n"]:
        (tmp_path / "t.csv").write_text(text)
        hdfs_lake.do("delete")
        (hdfs_lake / "t.csv").do("upload", tmp_path / "t.csv")
        outfall.run("run", chain(outfall, tmp_path / "out", spout))

    assert landed(tmp_path / "out") == rows


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        ("type=csv,delimiter=|", "a;b\n1;2\n", "if the separator is ';'"),
        ("csv", "Sales\n1,2\n3,4\n", "title above the header"),
        ("csv", "Sales,\n1,2\n3,4\n", "title above the header"),
        ("csv", "1,x\n2,y\n", "looks like data"),
        ("csv", "a,A\n1,2\n", "twice"),
        ("type=csv,fields=c", "a,b\n1,2\n", "has no column 'c'"),
        ("type=csv,columns=a,b,c", "a,b,d\n1,2,3\n", "has no column 'c'"),
        ("type=delimited,columns=a:0,b:1", "b,a\n1,2\n", "has 'a' in column 1"),
        ("type=delimited,delimiter=|,columns=a:0,b:4", "x\n1|2\n", "field 'b' is missing"),
    ],
)
def test_a_file_that_could_be_misread_is_rejected(
    outfall, tmp_path, local_lake, parse, text, cause
):
    (tmp_path / "in").write_text(text)

    outfall.run("land", "in", local_lake, "--parse", parse, expect=3)

    assert local_lake.records() == []
    assert cause in reasons(local_lake)[2]


VALUES = [9, 10, "010", 10.5, "1e1", "b", "", None, True, 2**63 - 1, "89860000000000000001"]


@pytest.mark.parametrize(
    ("where", "passing"),
    [
        ({"field": "v", "eq": 10}, [1, 2, 4]),
        ({"field": "v", "ne": 10}, [0, 3, 5, 6, 7, 8, 9, 10]),
        ({"field": "v", "gt": 9, "le": 10.5}, [1, 2, 3, 4]),
        ({"field": "v", "gt": 2**63 - 2}, [9, 10]),
        ({"field": "v", "ge": "a", "lt": "c"}, [5]),
        ({"field": "v", "in": ["", True, 9, "89860000000000000002"]}, [0, 6, 8]),
        ({"field": "v", "matches": "^10"}, [1, 3]),
        ({"any": [{"field": "v", "is_null": True}, {"field": "n", "lt": 1}]}, [0, 7]),
        ([{"not": {"field": "n", "ge": 3}}, {"all": [{"field": "n", "ne": 1}]}], [0, 2]),
    ],
)
def test_filter(outfall, tmp_path, where, passing):
    records = [{"n": n, "v": value} for n, value in enumerate(VALUES)]
    spout = file_spout(tmp_path, "\n".join(map(json.dumps, records)), "json")

    outfall.run("run", chain(outfall, "out", spout, {"type": "filter", "where": where}))

    assert landed(tmp_path / "out") == in_order(records[n] for n in passing)


def test_a_filter_keeps_records_raw(outfall, tmp_path, local_lake):
    spout = file_spout(tmp_path, "an error\nfine\n", None)
    errors = {"type": "filter", "where": {"field": "value", "matches": "error"}}

    outfall.run("run", chain(outfall, local_lake, spout, errors))

    local_lake.assert_landed([b"an error"])


def test_parse_as_a_bolt_and_select(outfall, tmp_path):
    spout = file_spout(tmp_path, '{"host": {"name": "h"}, "line": "GET 200"}', "json")
    pattern = r"(?P<verb>\w+) (?P<status>\d+)"
    parse = {"type": "parse", "format": "regex", "field": "line", "pattern": pattern}
    select = {"type": "select", "fields": ["status", {"host": "host.name"}, "path"]}

    outfall.run("run", chain(outfall, "out", spout, {**parse, "schema": {"status": "int"}}, select))

    assert landed(tmp_path / "out") == [
        {"status": 200, "host": "h", "path": str(tmp_path / "in.txt")}
    ]


@pytest.mark.parametrize("parallelism", [None, 300])
def test_counts_add_up(outfall, tmp_path, parallelism):
    choices = random.Random(3)
    keys = [f"{choices.randrange(3000):0500}" for _ in range(6000)]
    columns = {"type": "delimited", "delimiter": "|", "columns": {"imsi": 1}}
    spout = file_spout(tmp_path, "".join(f"x|{key}|y\n" for key in keys), columns)
    count = {"type": "count", "by": ["imsi"], "parallelism": parallelism}
    sink = {"type": "select", "fields": ["imsi", "count"], "parallelism": 1}

    outfall.run("run", chain(outfall, "out", spout, count, sink))

    totals = Counter()
    for row in landed(tmp_path / "out"):
        totals[row["imsi"]] += row["count"]
    assert totals == Counter(keys)
    assert parallelism or len(landed(tmp_path / "out")) == len(totals)


def test_a_count_that_outgrows_its_memory_ends_the_batch(outfall, tmp_path, local_lake):
    keys = [f"{n:01000}" for n in range(7000)]
    spout = {**file_spout(tmp_path, "\n".join([*keys, ""]), None), "watch": True}
    count = {"type": "count", "by": ["value"]}
    topology = chain(outfall, local_lake, spout, count, memory="32MB", commit_every="1d")

    run = outfall.start("run", topology)
    outfall.wait_for_commit(run, topology, 1)
    run.stop()
    outfall.run("run", topology, "--drain")

    assert landed(local_lake.url) == in_order({"value": key, "count": 1} for key in keys)


def test_random_records_depend_only_on_the_seed_and_the_id(outfall, tmp_path):
    def land(name, **options):
        outfall.run("run", chain(outfall, name, {"type": "random", **options}, name=name))
        return sorted(landed(tmp_path / name), key=lambda record: record["id"])

    whole = land("one", count=20_000)
    assert [record["id"] for record in whole] == list(range(20_000))
    assert land("many", count=2500, parallelism=20) == whole[:2500]
    assert land("many", count=20_000, parallelism=3) == whole
    assert land("many", count=20_000) == whole
    assert land("other", count=50, seed=1) != whole[:50]


def test_endless_random_records_land_once_through_a_kill(outfall, tmp_path):
    few = {"type": "filter", "where": {"field": "id", "matches": "00$"}}
    topology = chain(outfall, "out", {"type": "random"}, few, commit_every="20ms")
    for end in ("kill", "stop"):
        run = outfall.start("run", topology)
        outfall.wait_for_commit(run, topology, outfall.committed(topology) + 1)
        getattr(run, end)()

    ids = sorted(record["id"] for record in landed(tmp_path / "out"))
    assert ids == list(range(100, outfall.committed(topology), 100))


@pytest.mark.parametrize(
    ("spout", "bolt", "message"),
    [
        ({"type": "random", "parse": "json"}, None, "no raw `value` to parse"),
        ({"parse": "jsn"}, None, "did you mean 'json'?"),
        ({"parse": "csv"}, None, "only a file has a header"),
        ({"parse": "delimited"}, None, "needs 'columns'"),
        ({"parse": {"type": "json", "delimiter": ";"}}, None, "only for csv and delimited"),
        ({"parse": {"type": "regex", "pattern": "(a)"}}, None, "no named group"),
        ({"parse": {"type": "csv", "columns": ["id"], "schema": {"ids": "int"}}}, None, "'id'?"),
        ({}, {"type": "filter", "where": {"field": "kee", "eq": 1}}, "did you mean 'key'?"),
        ({}, {"type": "filter", "where": {"field": "key", "matches": "("}}, "not an RE2 pattern"),
        ({}, {"type": "filter", "where": {"field": "key"}}, "needs 'field' and a test"),
        ({}, {"type": "count", "by": ["topc"]}, "did you mean 'topic'?"),
    ],
)
def test_wrong_options_are_refused(outfall, dead_address, spout, bolt, message):
    if "type" not in spout:
        spout = {"type": "kafka", "brokers": dead_address, "topics": ["t"], **spout}

    run = outfall.run("run", chain(outfall, "out", spout, *[bolt] if bolt else []), expect=2)

    assert message in run.error
