"""`outfall retry`: each rejected record lands once, in each sink that lacks it."""

import json
import sys
from pathlib import Path

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from support.local_output import landed, lines_in
from support.records import write_lines
from support.waiting import PATIENCE_SECONDS, wait_until

SPLIT_WORDS = Path(__file__).parents[2] / "examples/multilang/split.py"
RECORDS = [{"id": n, "size": "big" if n % 4 == 0 else n} for n in range(20)]
BAD = [record for record in RECORDS if record["size"] == "big"]
STRICT = {"schema": {"size": "long"}}


@pytest.fixture(autouse=True)
def _in_own_directory(outfall, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, records):
    write_lines(Path("in", name), [json.dumps(record).encode() for record in records])


def sink(url, source="in", **options):
    return {"type": "files", "input": source, "url": url, **options}


def topology(outfall, bolts, parse="json", state="state", **spout):
    reader = {"type": "files", "url": "in", **({"parse": parse} if parse else {}), **spout}
    return outfall.topology(state=state, spouts={"in": reader}, bolts=bolts)


def by_id(directory):
    return sorted(landed(directory), key=lambda record: record["id"])


def letters():
    return landed("state/rejected")


def as_released():
    """Leaves in the letters only what the releases without `retry` wrote."""
    kept = {"component", "reason", "source", "split", "position", "time_ms", "value", "tuple"}
    for path in Path().glob("**/rejected/*.jsonl"):
        old = [json.loads(line) for line in path.read_text().splitlines()]
        for letter in old:
            if "value" in letter:
                letter.pop("tuple", None)
        path.write_text("".join(json.dumps({k: x[k] for k in kept & set(x)}) + "\n" for x in old))


def test_a_record_goes_only_to_the_sink_that_lacks_it(outfall):
    put("a.json", RECORDS)
    broken = topology(outfall, {"all": sink("all"), "typed": sink("typed", **STRICT)})
    outfall.run("run", broken, expect=3)
    assert b"Rejected: 5 records" in outfall.run("verify", broken).stdout

    mended = topology(outfall, {"all": sink("all"), "typed": sink("typed")})
    assert "Retried 5 records" in outfall.run("retry", mended).stderr
    assert "Nothing to retry" in outfall.run("retry", mended).stderr
    assert "Nothing new" in outfall.run("run", mended).stderr

    assert by_id("all") == by_id("typed") == RECORDS
    assert letters() == []
    status = outfall.status(mended)
    assert (status["records"], status["rejected"]) == (20, 0)
    assert [spout["name"] for spout in status["spouts"]] == ["in"]
    verdict = outfall.run("verify", mended).stdout.decode()
    assert "20 records from 1 split" in verdict
    assert "4 intact, 0 intact where an action moved them, 0 removed, 0 damaged" in verdict
    assert "Rejected" not in verdict


def test_what_fails_again_is_rejected_once_and_stays_with_its_sink(outfall):
    put("a.json", RECORDS)
    strict = topology(outfall, {"all": sink("all"), "typed": sink("typed", **STRICT)})
    outfall.run("run", strict, expect=3)
    first = letters()
    outfall.run("retry", strict, expect=3)
    assert letters() == first

    bolts = {"all": sink("all"), "typed": sink("typed")}
    outfall.run("retry", topology(outfall, bolts, {"type": "json", **STRICT}), expect=3)
    assert [(x["component"], x["for"]) for x in letters()] == [("in", "typed")] * 5
    assert outfall.status("state")["rejected"] == 5

    outfall.run("retry", topology(outfall, bolts))
    assert by_id("all") == by_id("typed") == RECORDS


def test_a_mended_parser_gets_the_header_and_path_of_a_file_that_is_gone(outfall):
    write_lines(Path("in/a.csv"), [b"id;size", b"1;2", b"2;big"])
    write_lines(Path("in/b.csv"), [b"size,id", b"huge,3"])
    fields = {"type": "csv", "fields": ["id", "size", "path"]}
    bolts = {name: sink(name, format=fields) for name in ("one", "two")}
    outfall.run(
        "run", topology(outfall, bolts, {"type": "csv", **STRICT}, after="delete"), expect=3
    )
    assert list(Path("in").iterdir()) == []

    outfall.run("retry", topology(outfall, bolts, "csv"))
    a, b = Path("in/a.csv").resolve(), Path("in/b.csv").resolve()
    expected = [f"{row}\r".encode() for row in (f"1,2,{a}", f"2,big,{a}", f"3,huge,{b}")]
    assert lines_in("one") == lines_in("two") == expected


def test_a_kafka_record_keeps_its_key_headers_and_time(outfall, topic):
    message = {"key": b"\xff", "headers": {"h": "1"}, "timestamp": 1_772_366_400_000}
    topic.send([{"value": b'{"size":"big"}', **message}])

    def job(**options):
        fields = ["size", "topic", "offset", "timestamp", "headers"]
        lake = sink("lake", partition="{key}/%F", format={"type": "json", "fields": fields})
        spout = topic.spout(parse={"type": "json", **options})
        return outfall.topology(state="state", spouts={"in": spout}, bolts={"lake": lake})

    outfall.run("run", job(**STRICT), "--drain", expect=3)
    outfall.run("retry", job())
    source = {"topic": topic.name, "offset": 0, "timestamp": message["timestamp"]}
    assert landed("lake/%FF/2026-03-01") == [{"size": "big", "headers": '{"h":"1"}', **source}]


def test_a_field_that_was_not_kept_is_not_made_up(outfall, topic):
    topic.fill([b'{"size":"big"}'], key=b"k")

    def job(**options):
        bolts = {"lake": sink("lake", **options)}
        return outfall.topology(
            state="state", spouts={"in": topic.spout(parse="json")}, bolts=bolts
        )

    outfall.run("run", job(**STRICT), "--drain", expect=3)
    before = letters()
    assert "field 'key'" in outfall.run("retry", job(partition="{key}"), expect=3).stderr
    assert letters() == before
    as_released()
    outfall.run("retry", job(partition="{topic}-{partition}"))
    assert landed(f"lake/{topic.name}-0") == [{"size": "big"}]


def words(outfall, **options):
    command = [sys.executable, SPLIT_WORDS]
    split = {"type": "shell", "input": "in", "command": command, "output": ["word"]}
    return topology(outfall, {"split": split, "lake": sink("lake", "split", **options)}, None)


def test_one_of_a_records_many_tuples_is_retried_alone(outfall):
    write_lines(Path("in/a.txt"), [b"2026-03-01 soon 2026-03-01"])
    outfall.run("run", words(outfall, partition="day", time={"field": "word"}), expect=3)
    outfall.run("retry", words(outfall))
    assert landed("lake/dt=2026-03-01") == [{"word": "2026-03-01"}] * 2
    assert [json.loads(path.read_text()) for path in Path("lake").glob("*.json")] == [
        {"word": "soon"}
    ]


def test_a_released_letter_is_left_if_its_record_could_be_doubled(outfall):
    write_lines(Path("in/a.txt"), [b"2026-03-01 soon"])
    outfall.run("run", words(outfall, partition="day", time={"field": "word"}), expect=3)
    as_released()
    assert "may have taken other tuples" in outfall.run("retry", words(outfall), expect=3).stderr
    assert list(Path("lake").glob("*.json")) == []
    assert len(letters()) == outfall.status("state")["rejected"] == 1


def test_a_record_that_came_by_two_ways_is_retried_by_each(outfall):
    put("a.json", BAD[:1])

    def job(**options):
        ways = {
            name: {"type": "select", "input": "in", "fields": [{name: "id"}, "size"]}
            for name in "ab"
        }
        return topology(outfall, {**ways, "lake": sink("lake", ["a", "b"], **options)})

    outfall.run("run", job(**STRICT), expect=3)
    outfall.run("retry", job())
    assert landed("lake") == [{"a": 0, "size": "big"}, {"b": 0, "size": "big"}]


def test_released_letters_of_a_table_get_its_header_from_the_file(outfall):
    write_lines(Path("in/a.csv"), [b"size,id", b"big,1"])
    gone = write_lines(Path("in/b.csv"), [b"id,size", b"2,huge"])
    bolts = {"lake": sink("lake")}
    outfall.run("run", topology(outfall, bolts, {"type": "csv", **STRICT}), expect=3)
    as_released()
    gone.unlink()
    assert (
        "header was not kept"
        in outfall.run("retry", topology(outfall, bolts, "csv"), expect=3).stderr
    )
    assert landed("lake") == [{"size": "big", "id": "1"}]
    assert [letter["value"] for letter in letters()] == ["2,huge"]


def test_rows_that_a_database_refused_are_added_once(outfall, sqlite):
    put("a.json", [{"id": n % 2} for n in range(5)])
    sqlite.query("CREATE TABLE counts (id INTEGER PRIMARY KEY, count INTEGER)")
    sqlite.query("CREATE TABLE copies (id INTEGER)")
    for table in ("counts", "copies"):
        refuse = "WHEN NEW.id = 1 BEGIN SELECT RAISE(ABORT, 'odd'); END"
        sqlite.query(f"CREATE TRIGGER no_{table} BEFORE INSERT ON {table} {refuse}")
    writer = {"type": "sql", "url": sqlite}
    bolts = {
        "counter": {"type": "count", "input": "in", "by": ["id"]},
        "counts": {**writer, "input": "counter", "table": "counts", "key": "id", "add": "count"},
        "copies": {**writer, "input": "in", "table": "copies"},
    }
    job = topology(outfall, bolts)
    outfall.run("run", job, expect=3)
    outfall.run("retry", job, expect=3)
    for table in ("counts", "copies"):
        sqlite.query(f"DROP TRIGGER no_{table}")
    outfall.run("retry", job)
    assert sqlite.query("SELECT * FROM counts ORDER BY id") == [(0, 3), (1, 2)]
    assert sqlite.query("SELECT id, count(*) FROM copies GROUP BY id") == [(0, 3), (1, 2)]
    assert outfall.status(job)["rejected"] == 0


def test_a_message_that_the_broker_refused_keeps_its_key(outfall, kafka, topic):
    target = kafka.topic(partitions=4, config={"max.message.bytes": "1000"})
    topic.fill([b"small", b"x" * 2000], key=b"k")

    def job(to):
        copy = {"type": "kafka", "input": "in", "brokers": kafka.address, "topic": to.name}
        return outfall.topology(state="state", spouts={"in": topic.spout()}, bolts={"copy": copy})

    outfall.run("run", job(target), "--drain", expect=3)
    limit = ConfigEntry("max.message.bytes", "9000", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", target.name, incremental_configs=[limit])
    kafka.admin.incremental_alter_configs([resource])[resource].result(PATIENCE_SECONDS)
    wait_until(lambda: outfall.start("retry", job(target)).wait() == 0, "the new limit")
    assert sorted(map(target.values, range(4))) == [[], [], [], [b"small", b"x" * 2000]]


@pytest.mark.parametrize("released", [False, True])
def test_a_mysql_row_is_restored_with_the_columns_that_are_read_now(outfall, mariadb, released):
    mariadb.query("CREATE TABLE t (id INT PRIMARY KEY, city TEXT, price DECIMAL(5,2))")
    mariadb.query("INSERT INTO t VALUES (1, 'Oslo', 1.10)")
    wrong = ["--partition", "day", "--time", "field=table"]
    outfall.run("land", mariadb, "lake", *wrong, "--drain", expect=3)
    [letter] = landed("lake/.outfall/land/rejected")
    if released:
        as_released()
        assert "give those" in outfall.run("retry", "lake", expect=2).error
    outfall.run("retry", "lake", "--time", "", "--partition", "{table}/{data.city}")
    assert lines_in("lake/t/Oslo") == [letter["value"].encode()]


def test_a_record_rejected_behind_a_shuffle_lands_once(outfall, kafka):
    put("a.json", RECORDS)

    def job(**options):
        lake = sink("lake", {"from": "in", "grouping": "fields", "fields": ["id"]}, **options)
        return outfall.topology(
            state="state",
            shuffle=f"kafka://{kafka.address}",
            spouts={"in": {"type": "files", "url": "in", "parse": "json"}},
            bolts={"lake": lake | {"parallelism": 2}},
        )

    assert b"==> " in outfall.run("run", job(), "--dry-run").stdout
    outfall.run("run", job(**STRICT), "--drain", expect=3)
    outfall.run("retry", job())
    assert by_id("lake") == RECORDS
    assert outfall.status(job())["rejected"] == 0


def test_land_is_repeated_with_its_own_flags_and_the_mended_one(outfall, lake):
    write_lines(Path("in/a.csv"), ["city,名".encode("gbk"), "Oslo,雨".encode("gbk")])
    outfall.run("land", "in", lake, "--parse", "csv", "--partition", "{city}", expect=3)
    outfall.run("retry", lake, "--encoding", "GBK")
    assert lake.partitions() == {"Oslo": ['{"city":"Oslo","名":"雨"}'.encode()]}
    assert lake.rejected() == []
    assert b" 0 removed" in outfall.run("verify", lake).stdout


def test_a_flag_that_runs_a_command_must_be_given_again(outfall):
    put("a.json", BAD)
    action = ["--on-rotate", "{command: [touch, ran]}"]
    flags = ["--parse", "json", "--schema", "size:long", "--state", "state", *action]
    outfall.run("land", "in", "lake", *flags, expect=3)
    assert "touch" not in json.dumps(letters())
    assert "--on-rotate" in outfall.run("retry", "state", "--schema", "", expect=2).error
    outfall.run("retry", "state", "--schema", "", *action)
    assert by_id("lake") == BAD
    assert Path("ran").exists()


def test_a_topologys_state_needs_its_file(outfall):
    put("a.json", BAD)
    job = topology(outfall, {"lake": sink("lake", **STRICT)})
    assert "has not run yet" in outfall.run("retry", job, expect=1).error
    outfall.run("run", job, expect=3)
    assert "name its file" in outfall.run("retry", "state", expect=2).error
    assert "mend the topology" in outfall.run("retry", job, "--parse", "csv", expect=2).error
    renamed = topology(outfall, {"other": sink("lake")})
    assert "no component 'lake'" in outfall.run("retry", renamed, expect=3).stderr
    assert len(letters()) == 5


def test_a_kill_at_any_sync_loses_and_doubles_nothing(outfall, disk_fault):
    put("a.json", [*RECORDS, {"id": "never"}])
    outfall.run(
        "run", topology(outfall, {"lake": sink("lake", schema="id:long,size:long")}), expect=3
    )
    mended = topology(outfall, {"lake": sink("lake", schema="id:long")})
    kills = 0
    while outfall.start("retry", mended, env=disk_fault("sync", "*", 0, kills)).wait() < 0:
        kills += 1
        assert kills < 300
    assert kills > 10
    assert by_id("lake") == RECORDS
    assert [letter["value"] for letter in letters()] == ['{"id": "never"}']
    assert outfall.status(mended)["rejected"] == 1
    assert b" 0 removed, 0 damaged, 0 still" in outfall.run("verify", mended).stdout


def test_three_at_once_beside_a_worker(outfall):
    old = [{"id": n, "size": "big"} for n in range(900)]
    for part in range(3):
        put(f"{part}.json", old[part * 300 : part * 300 + 300])
        outfall.run("run", topology(outfall, {"lake": sink("lake", **STRICT)}), expect=3)
    mended = topology(outfall, {"lake": sink("lake", rotate={"every": "100ms"})}, watch=True)
    worker = outfall.start("run", mended)
    retries = [outfall.start("retry", mended) for _ in range(3)]
    new = [{"id": n} for n in range(900, 910)]
    put("new.json", new)
    for retry in retries:
        retry.finish()
    outfall.wait_for_commit(worker, mended, 910)
    worker.stop()
    assert by_id("lake") == old + new
    assert outfall.status(mended)["rejected"] == 0
