"""The snapshot meets the binlog with no gap or overlap, whatever happens meanwhile."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from support.binlog import IS_MARIADB, numbers, script, summary
from support.replay import Workload, assert_replays

pytest_plugins = ["support.binlog_fixtures"]

ROWS = 12_000


def fill(db, key="id", options="", tag="VARCHAR(9) CHARSET latin1"):
    tags = "ELT(1 + n % 4, 'a', 'B', 'é', 'Z')" if "CHAR" in tag else "n % 4 - 2"
    script(
        db,
        f"CREATE TABLE t (id INT NOT NULL, tag {tag} NOT NULL, n INT"
        f"{f', PRIMARY KEY ({key})' if key else ''}) {options}",
        f"INSERT INTO t SELECT n - 100, {tags}, 0 FROM {numbers(ROWS)}",
    )


def crash_in_mid_table(landing, disk_fault):
    for commits in range(1, 10):
        landing.crash_after_commits(disk_fault, commits)
        if landing.lines():
            break
    assert 0 < len(landing.lines()) < ROWS


def kinds(records):
    return Counter(record["type"] for record in records)


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"key": "tag, id"},
        {"key": "tag, id", "tag": "DECIMAL(3,1)"},
        {"options": "ENGINE=MyISAM"},
    ],
    ids=str,
)
def test_rows_change_and_move_between_a_kill_and_the_restart(landing, db, disk_fault, table):
    fill(db, **table)
    crash_in_mid_table(landing, disk_fault)
    script(
        db,
        "UPDATE t SET n = 1 WHERE id % 7 = 0",
        "DELETE FROM t WHERE id % 11 = 0",
        "UPDATE t SET id = id + 100000 WHERE id % 13 = 0",
        "UPDATE t SET id = -1000 - id WHERE id % 17 = 1 AND id > 0",
        "UPDATE t SET tag = IF(id % 2, (SELECT MIN(tag) FROM (SELECT DISTINCT tag FROM t) x), '1')"
        " WHERE id % 19 = 2",
    )
    resumed = kinds(landing.drain())
    assert resumed.keys() == {"bootstrap-insert", "insert", "update", "delete"}
    assert_replays(landing.records(), db)


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t ADD COLUMN c INT DEFAULT 5",
        "RENAME TABLE t TO other, other TO third",
        "TRUNCATE t",
        "DROP TABLE t",
        "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (tag, id)",
        "ALTER TABLE t DROP PRIMARY KEY",
    ],
)
def test_ddl_between_a_kill_and_the_restart(landing, db, disk_fault, statement):
    fill(db)
    crash_in_mid_table(landing, disk_fault)
    script(db, "UPDATE t SET n = 1 WHERE id % 100 = 0", statement)
    if "ADD" in statement or "RENAME" in statement:
        db.query(f"UPDATE {db.tables().pop()} SET n = 2 WHERE id % 150 = 0")
    starts = kinds(landing.drain())["bootstrap-start"]
    assert starts == ("PRIMARY KEY" in statement)
    assert_replays(landing.records(), db)


def test_a_table_without_a_key_lands_whole_or_not_at_all(landing, db, disk_fault):
    fill(db, key="")
    landing.crash_after_commits(disk_fault, 0)
    assert landing.lines() == []
    db.query("INSERT INTO t SELECT * FROM t LIMIT 5")
    assert kinds(landing.drain()) == {"bootstrap-insert": ROWS + 5}
    assert_replays(landing.records(), db)


KEYS = {
    "BIGINT UNSIGNED": "18446744073709551615 - n",
    "BINARY(6)": "UNHEX(LPAD(HEX(n), 8, '0'))",
    "VARCHAR(9) CHARSET utf16": "CONCAT(ELT(1 + n % 3, 'a', 'B', 'é'), n)",
    "TIMESTAMP(3)": "TIMESTAMP'2026-01-01 00:00:00' + INTERVAL n * 1000 MICROSECOND",
    "TIME(1)": "SEC_TO_TIME(n * 100 - 450000)",
    "BIT(20)": "n",
    "DOUBLE": "n / 7",
    **({"UUID": "UUID()", "INET6": "CONCAT('::', HEX(n))"} if IS_MARIADB else {}),
}


def test_chunks_of_each_kind_of_key_meet(landing, db):
    for number, (kind, value) in enumerate(KEYS.items()):
        script(
            db,
            f"CREATE TABLE t{number} (k {kind} NOT NULL UNIQUE, n INT)",
            f"INSERT INTO t{number} SELECT {value}, n FROM {numbers(5000)}",
        )
    landed = Counter((record["table"], record["data"]["n"]) for record in landing.drain())
    assert landed == {(f"t{number}", n): 1 for number in range(len(KEYS)) for n in range(5000)}


def test_tables_are_added_and_taken_out(landing, db):
    def insert(row):
        script(db, *(f"INSERT INTO {table} VALUES ({row})" for table in "ab"))

    script(db, *(f"CREATE TABLE {table} (id INT PRIMARY KEY)" for table in "ab"))
    insert(1)
    landing.spout["tables"] = ["a"]
    assert summary(landing.drain()) == [("bootstrap-insert", "a", 1)]
    insert(2)
    landing.spout["tables"] = ["a", f"{db.name}.b*"]
    db.query("RENAME TABLE b TO b2")
    snapshot = [("bootstrap-insert", "b2", row) for row in (1, 2)]
    assert summary(landing.drain()) == [("insert", "a", 2), *snapshot]

    landing.spout["tables"] = ["b2"]
    db.query("DELETE FROM a WHERE id = 1")
    assert landing.drain() == []
    landing.spout["tables"] = ["a", "b2"]
    assert summary(landing.drain()) == [("bootstrap-start", "a"), ("bootstrap-insert", "a", 2)]
    landing.seek("snapshot", f"{db.name}.b2")
    assert summary(landing.drain()) == [("bootstrap-start", "b2"), *snapshot]


def test_snapshot_never(landing, db):
    landing.spout["snapshot"] = "never"
    script(db, "CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)")
    assert landing.drain() == []
    db.query("INSERT INTO t VALUES (2)")
    assert summary(landing.drain()) == [("insert", "t", 2)]


def test_an_open_transaction_and_other_writers_are_left_alone(landing, db):
    script(db, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with db.connect() as slow:
        slow.begin()
        slow.query("INSERT INTO t VALUES (2)")
        run = landing.start()
        landing.wait_for(run, 1)
        db.query("INSERT INTO t VALUES (3)")
        slow.commit()
    landing.wait_for(run, 3)
    db.query("ALTER TABLE t ADD COLUMN c INT DEFAULT 1")
    landing.wait_for(run, 4)
    run.stop()
    assert_replays(landing.records(), db)


def test_a_locked_table_is_waited_for_while_the_others_changes_land(landing, db):
    script(db, *(f"CREATE TABLE {table} (id INT PRIMARY KEY)" for table in "ab"))
    db.query("INSERT INTO b VALUES (1)")
    with db.connect() as other:
        other.query("LOCK TABLES b WRITE")
        run = landing.start()
        run.wait_for_log("waits for another session")
        db.query("INSERT INTO a VALUES (2)")
        landing.wait_for(run, 1)
    landing.wait_for(run, 2)
    assert summary(landing.records()) == [("insert", "a", 2), ("bootstrap-insert", "b", 1)]


def test_chunks_are_exact_while_commits_never_pause(landing, db):
    """A view is then opened between a transaction's way into the binlog and its commit."""
    db.query("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    db.query(f"INSERT INTO t SELECT n, 0 FROM {numbers(20)}")
    stop = Event()

    def work(row):
        with db.connect() as connection:
            while not stop.is_set():
                connection.query(f"UPDATE t SET n = n + 1 WHERE id = {row}")

    with ThreadPoolExecutor() as pool:
        db.query("SET GLOBAL sync_binlog = 1")
        writers = [pool.submit(work, row) for row in range(3)]
        try:
            for _ in range(5):
                landing.start("--drain").finish()
                landing.start("--drain").finish()
                landing.seek("snapshot", f"{db.name}.t")
        finally:
            stop.set()
            db.query("SET GLOBAL sync_binlog = 0")
        for writer in writers:
            writer.result()
    landing.drain()
    assert_replays(landing.records(), db)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_seeded_workload_under_repeated_kills(landing, db, workers):
    pauses = random.Random(workers)
    stop = Event()
    landing.settings["commit_every"] = "10ms"

    def work():
        while not stop.wait(0.005):
            workload.step()

    with closing(Workload(db, workers, 6000)) as workload, ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        try:
            for _ in range(12):
                before = len(landing.lines())
                runs = [landing.start() for _ in range(workers)]
                if pauses.random() < 0.7:
                    landing.wait_for(runs[0], before + 1)
                for run in runs:
                    time.sleep(pauses.uniform(0, 0.1))
                    run.kill()
        finally:
            stop.set()
        working.result()
    landing.drain()
    records = landing.records()
    assert kinds(records).keys() >= {"bootstrap-insert", "insert", "update", "delete"}
    assert "bootstrap-start" not in kinds(records)
    assert_replays(records, db)
