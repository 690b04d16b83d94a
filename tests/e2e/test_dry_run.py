"""`--dry-run` shows the first records where they would go, and changes nothing."""

import json
import re

from support.records import log_lines, write_lines
from support.topics import unique_name

LINES = log_lines(100)


def shown(run):
    """The lines under each heading."""
    parts = re.split(rb"\n==> (.*) <==\n", run.stdout)[1:]
    return {
        place.decode(): text.splitlines()
        for place, text in zip(parts[::2], parts[1::2], strict=True)
    }


def tree(directory):
    paths = [path for path in directory.rglob("*") if ".runs" not in path.parts]
    return {path: path.stat().st_mtime_ns for path in paths}


def test_it_shows_records_paths_and_rejects_and_writes_nothing(outfall, tmp_path, redis_url, redis):
    source = write_lines(tmp_path / "in/a.json", [b'{"c":"x"}', b"{", b'{"c":"y"}']).parent
    before = tree(tmp_path)
    flags = ["--parse", "json", "--partition", "c={c}", "--format", "parquet", "--after", "delete"]
    flags += ["--file-name", "{sequence}.parquet", "--on-rotate", "{command: [touch, ran]}"]
    run = outfall.run(
        "land", source, "lake", *flags, "--claims", redis_url, "--watch", "--dry-run", expect=3
    )

    (x, y, rejected) = shown(run).items()
    assert x == (f"file://{tmp_path}/lake/c=x/1.parquet", [b'{"c":"x"}'])
    assert y == (f"file://{tmp_path}/lake/c=y/2.parquet", [b'{"c":"y"}'])
    assert "/lake/.outfall/land/rejected/" in rejected[0]
    assert [json.loads(line)["value"] for line in rejected[1]] == ["{"]
    assert "3 records: 1 rejected" in run.stderr
    assert tree(tmp_path) == before
    assert redis.keys(f"outfall:claim:*{source}*") == []


def test_it_reads_on_from_the_ledger_and_leaves_the_group_alone(outfall, kafka, topic, lake):
    group = unique_name()
    topic.fill(LINES[:50])
    command = ["land", topic, lake, "--codec", "gzip", "--group", group]
    assert list(shown(outfall.run(*command, "--dry-run")).values()) == [LINES[:20]]
    assert lake.entries() == []
    assert kafka.group_offsets(group) == {}

    outfall.run(*command, "--drain")
    assert "nothing new" in outfall.run(*command, "--dry-run").stderr
    topic.fill(LINES[50:])
    before = lake.entries()
    assert list(shown(outfall.run(*command, "--dry-run", "--limit", 3)).values()) == [LINES[50:53]]
    assert lake.entries() == before
    assert kafka.group_offsets(group) == {0: 50}


def test_it_shows_rows_and_messages_and_makes_no_table_or_topic(outfall, kafka, sqlite, tmp_path):
    name = unique_name()
    writer = {"input": "ids", "type": "kafka", "brokers": kafka.address}
    job = outfall.topology(
        state="state",
        spouts={"endless": {"type": "random"}},
        bolts={
            "ids": {"type": "select", "input": "endless", "fields": ["id"]},
            "rows": {"type": "sql", "input": "ids", "url": sqlite, "table": "ids"},
            "messages": {**writer, "topic": name, "key": "k{id}"},
        },
    )
    assert shown(outfall.run("run", job, "--dry-run", "--limit", 2)) == {
        f"table ids of {sqlite}": [b'{"id":0}', b'{"id":1}'],
        f"topic {name}": [b'k0\t{"id":0}', b'k1\t{"id":1}'],
    }
    assert tree(tmp_path) == {}
    assert name not in kafka.admin.list_topics().topics
    assert "is for --dry-run" in outfall.run("run", job, "--limit", 2, expect=2).error


def test_it_shows_a_snapshot_and_what_a_last_bolt_of_your_own_would_get(outfall, mariadb, tmp_path):
    mariadb.query("CREATE TABLE t (id INT PRIMARY KEY) SELECT 7 AS id")
    bolts = {"own": {"type": "shell", "input": "rows", "command": ["touch", tmp_path / "ran"]}}
    job = outfall.topology(
        state="state", spouts={"rows": {"type": "mysql", "url": mariadb}}, bolts=bolts
    )
    [row] = shown(outfall.run("run", job, "--dry-run"))["bolt own"]
    assert json.loads(row)["data"] == {"id": 7}
    assert tree(tmp_path) == {}
