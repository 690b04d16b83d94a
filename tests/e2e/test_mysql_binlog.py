"""What a binlog may hold: rows land, or the run stops and says why."""

import json
import signal
import struct
import time
import zlib

import pymysql
import pytest

from support.binlog import IS_MARIADB, binlog_end, numbers, script, summary
from support.link import Link
from support.replay import assert_replays

pytest_plugins = ["support.binlog_fixtures"]


@pytest.fixture(autouse=True)
def _started(landing, db):
    db.query("CREATE TABLE t (id INT PRIMARY KEY, a TEXT)")
    assert landing.drain() == []


def test_records_are_maxwells(landing, db):
    script(
        db,
        "SET timestamp = 1772366400",
        "INSERT INTO t VALUES (1, NULL)",
        "UPDATE t SET a = 'x'",
        "DELETE FROM t",
    )
    records = landing.drain()
    common = {"database": db.name, "table": "t", "ts": 1772366400}
    assert [{k: v for k, v in record.items() if k != "position"} for record in records] == [
        {**common, "type": "insert", "data": {"id": 1, "a": None}},
        {**common, "type": "update", "data": {"id": 1, "a": "x"}, "old": {"a": None}},
        {**common, "type": "delete", "data": {"id": 1, "a": "x"}},
    ]
    assert landing.drain() == []


def test_each_row_has_the_columns_of_its_own_moment(landing, db):
    script(
        db,
        "INSERT INTO t VALUES (1, 'x')",
        "ALTER TABLE t ADD COLUMN b INT FIRST",
        "INSERT INTO t VALUES (20, 2, 'y')",
        "ALTER TABLE t DROP COLUMN a",
        "INSERT INTO t VALUES (30, 3)",
    )
    assert [record.get("data") or record["sql"] for record in landing.drain()] == [
        {"id": 1, "a": "x"},
        "ALTER TABLE t ADD COLUMN b INT FIRST",
        {"b": 20, "id": 2, "a": "y"},
        "ALTER TABLE t DROP COLUMN a",
        {"b": 30, "id": 3},
    ]


def test_unusual_statements(landing, db):
    odd = "é .`漢"
    script(
        db,
        f"/* a */ CREATE /*!50000 TABLE */ -- b\n `{odd.replace('`', '``')}` (id INT PRIMARY KEY)",
        f"INSERT INTO `{odd.replace('`', '``')}` VALUES (1)",
        "CREATE TABLE copy SELECT 2 AS id",
        "CREATE TEMPORARY TABLE scratch (id INT)",
        "DROP TEMPORARY TABLE scratch",
        "CREATE VIEW v AS SELECT * FROM t",
        "CREATE PROCEDURE p() INSERT INTO t VALUES (3, 'by routine')",
        "CALL p()",
        f"CREATE USER {db.name} IDENTIFIED BY 'sesame'",
        f"DROP USER {db.name}",
        "OPTIMIZE TABLE t",
        "CREATE INDEX i ON copy (id)",
        "SET sql_mode = ANSI_QUOTES",
        'TRUNCATE "copy"',
        "ALTER TABLE copy COMMENT 'RENAME TO x', RENAME COLUMN id TO n, RENAME TO moved",
        "INSERT INTO moved VALUES (4)",
        "DROP TABLE moved, t",
        f"DROP DATABASE {db.name}",
    )
    records = landing.drain()
    db.name = "outfall"
    assert summary(records) == [
        ("table-create", odd),
        ("insert", odd, 1),
        ("table-create", "copy"),
        ("insert", "copy", 2),
        ("insert", "t", 3, "by routine"),
        ("table-alter", "copy"),
        ("table-truncate", "copy"),
        ("table-alter", "copy"),
        ("table-rename", "copy"),
        ("insert", "moved", 4),
        ("table-drop", "moved"),
        ("table-drop", "t"),
        ("database-drop", "all-tables"),
    ]


@pytest.mark.parametrize("tables", ["t", "*"])
def test_a_table_swapped_in_by_rename(landing, db, tables):
    landing.spout["tables"] = [tables]
    script(
        db,
        "INSERT INTO t VALUES (1, 'old')",
        "CREATE TABLE ghost (id INT PRIMARY KEY, b INT)",
        "INSERT INTO ghost VALUES (2, 20)",
        "RENAME TABLE t TO retired, ghost TO t",
        "DROP TABLE retired",
    )
    landing.drain()
    db.query("INSERT INTO t VALUES (3, 30)")
    assert summary(landing.drain()) == [("insert", "t", 3, 30)]
    assert_replays(landing.records(), db)


def test_rows_that_are_logged_and_then_rolled_back(landing, db):
    """MariaDB logs them if the transaction did something that it cannot undo."""
    lasting = "INSERT INTO plain VALUES (1)" if IS_MARIADB else "DO 1"
    script(
        db,
        "CREATE TABLE plain (id INT) ENGINE = MyISAM",
        *("BEGIN", "INSERT INTO t VALUES (1, '')", "SAVEPOINT a", "INSERT INTO t VALUES (2, '')"),
        *(lasting, "SAVEPOINT b", "INSERT INTO t VALUES (3, '')"),
        *("ROLLBACK TO A", "INSERT INTO t VALUES (4, '')", "COMMIT"),
        *("BEGIN", "INSERT INTO t VALUES (5, '')", "CREATE TEMPORARY TABLE x (id INT)", "ROLLBACK"),
    )
    assert any("ROLLBACK TO" in event[-1] for event in events_of(db)) == IS_MARIADB
    assert_replays(landing.drain(), db)


def events_of(db):
    return db.query(f"SHOW BINLOG EVENTS IN '{binlog_end(db)[0]}'")


def test_xa_rows_land_with_their_commit(landing, db):
    def prepare(xid, row):
        steps = (f"XA START '{xid}'", f"INSERT INTO t VALUES ({row}, '')", f"XA END '{xid}'")
        session = db.connect()
        for step in (*steps, f"XA PREPARE '{xid}'"):
            session.query(step)
        return session

    with prepare("early", 1) as early, prepare("undone", 2) as undone:
        assert landing.drain() == []
        db.query("FLUSH BINARY LOGS")
        with prepare("late", 3) as late:
            late.query("XA COMMIT 'late'")
        undone.query("XA ROLLBACK 'undone'")
        early.query("XA COMMIT 'early'")
    one_phase = ("XA START 'x'", "INSERT INTO t VALUES (4, '')", "XA END 'x'")
    script(db, *one_phase, "XA COMMIT 'x' ONE PHASE")
    assert [record["data"]["id"] for record in landing.drain()] == [3, 1, 4]


def test_compressed_events_and_transactions(landing, db):
    setting = "GLOBAL log_bin_compress" if IS_MARIADB else "binlog_transaction_compression"
    script(
        db,
        f"SET {setting} = ON",
        f"ALTER TABLE t COMMENT '{'long ' * 100}'",
        f"INSERT INTO t SELECT n, REPEAT('text ', 100) FROM {numbers(500)}",
        "UPDATE t SET a = REPEAT('more ', 100) WHERE id < 50",
        "DELETE FROM t WHERE id > 450",
        f"SET {setting} = OFF",
    )
    kinds = {event[2] for event in events_of(db)}
    assert kinds & {"Update_rows_compressed_v1", "Transaction_payload"}
    records = landing.drain()
    assert "long long" in records[0]["sql"]
    assert_replays(records, db)


def test_gtids_of_several_series(landing, db):
    series = ["gtid_domain_id = 7", "gtid_domain_id = 0"]
    if not IS_MARIADB:
        series = ["gtid_next = 'AUTOMATIC:tagged'", "gtid_next = 'AUTOMATIC'"]
    for row, setting in enumerate(series * 2):
        script(db, f"SET {setting}", f"INSERT INTO t VALUES ({row}, '')")
        assert summary(landing.drain()) == [("insert", "t", row, "")]


UNUSABLE = [
    ("binlog_format = STATEMENT", "as a statement"),
    ("binlog_row_image = MINIMAL", "binlog_row_image = FULL"),
    ("GLOBAL binlog_row_metadata = MINIMAL", "SET GLOBAL binlog_row_metadata = FULL"),
    *([] if IS_MARIADB else [("binlog_row_value_options = PARTIAL_JSON", "part of its JSON")]),
]


@pytest.mark.parametrize(("setting", "cause"), UNUSABLE)
def test_a_change_without_its_rows_stops_the_run(landing, db, setting, cause):
    script(
        db,
        "CREATE TABLE j (id INT PRIMARY KEY, d JSON)",
        "INSERT INTO j VALUES (1, JSON_ARRAY(1, REPEAT('x', 100)))",
        f"SET {setting}",
        "UPDATE j SET d = JSON_SET(d, '$[0]', 2)",
        "SET GLOBAL binlog_row_metadata = FULL",
    )
    db.query("INSERT INTO t VALUES (2, '')")
    for _ in range(2):
        error = landing.refusal()
        assert cause in error
        assert f"{db.name}.j" in error
        assert binlog_end(db)[0] in error
        assert [record["type"] for record in landing.records()] == ["table-create", "insert"]
    landing.seek("next")
    assert summary(landing.drain()) == [("insert", "t", 2, "")]


def test_statements_of_another_database_are_passed_over(landing, db):
    with db.sibling() as other:
        script(other, "CREATE TABLE t (id INT)", "SET binlog_format = STATEMENT", "DELETE FROM t")
        db.query("INSERT INTO t VALUES (1, '')")
        assert other.name in landing.start("--drain").finish().stderr
    assert summary(landing.records()) == [("insert", "t", 1, "")]


def test_an_incident_stops_the_run(landing, db):
    """The server cannot undo this change, and has no room to log it."""
    script(
        db,
        "CREATE TABLE plain (a TEXT) ENGINE = MyISAM",
        "SET GLOBAL max_binlog_stmt_cache_size = 4096",
    )
    with pytest.raises(pymysql.OperationalError, match="max_binlog_stmt_cache_size"):
        db.query(f"INSERT INTO plain SELECT REPEAT('x', 9000) FROM {numbers(20)}")
    script(db, "SET GLOBAL max_binlog_stmt_cache_size = DEFAULT", "INSERT INTO t VALUES (1, '')")
    assert "failed to log" in landing.refusal()
    landing.seek("next")
    assert summary(landing.drain()) == [("insert", "t", 1, "")]
    assert landing.drain() == []

    if db.query("SELECT VERSION() LIKE '%MariaDB%'") == [(1,)]:
        [(gtids,)] = db.query("SELECT @@gtid_binlog_pos")
        db.query("INSERT INTO t VALUES (2, '')")
        landing.drain()
        landing.seek(gtids)
        assert summary(landing.drain()) == [("insert", "t", 2, "")]


def with_checksum(event):
    return event[:-4] + struct.pack("<I", zlib.crc32(event[:-4]))


DAMAGE = {
    "checksum": lambda event: event[:-5] + b"?" + event[-4:],
    "ends too soon": lambda event: with_checksum(event[:-9] + b"\xff\x7f" + event[-7:]),
    "unknown type 99": lambda event: with_checksum(event[:4] + b"\x63" + event[5:]),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_event_is_an_error_that_names_its_place(landing, db, common_server, cause):
    script(db, "INSERT INTO t VALUES (1, 'abc')", "INSERT INTO t VALUES (2, 'abc')")
    file, start, _, _, end, _ = [e for e in events_of(db) if e[2].startswith("Write_rows")][-1]
    with (common_server.data / file).open("r+b", buffering=0) as binlog:
        event = binlog.read()[start:end]
        binlog.seek(start)
        binlog.write(DAMAGE[cause](event))
        error = landing.refusal()
        binlog.seek(start)
        binlog.write(event)
    assert f"{file}:{start}" in error
    assert cause in error
    assert summary(landing.records()) == [("insert", "t", 1, "abc")]
    assert summary(landing.drain()) == [("insert", "t", 2, "abc")]


def ids_of(landing):
    return sorted(json.loads(line)["data"]["id"] for line in landing.lines())


def test_the_link_drops_halfway_through_a_large_transaction(landing, db, common_server):
    with Link(common_server.port) as link:
        landing.spout["url"] = db.url.replace(common_server.address, f"127.0.0.1:{link.port}")
        run = landing.start()
        db.query("INSERT INTO t VALUES (-1, '')")
        landing.wait_for(run, 1)
        # It is larger than the sockets' buffers, so the server is left in the middle of it.
        run.process.send_signal(signal.SIGSTOP)
        db.query(f"INSERT INTO t SELECT n, REPEAT('x', 250) FROM {numbers(100_000)}")
        time.sleep(0.5)
        link.cut()
        run.process.send_signal(signal.SIGCONT)
        run.wait_for_log("waiting, then reading on")
        assert len(landing.lines()) == 1
        link.restore()
        landing.outfall.wait_for_commit(run, landing.directory, 100_001)
        run.stop()
    assert ids_of(landing) == list(range(-1, 100_000))


def test_a_transaction_larger_than_memory_is_resumed_in_its_middle(landing, db, disk_fault):
    db.query(f"INSERT INTO t SELECT n, REPEAT('x', 20000) FROM {numbers(5000)}")
    landing.settings["memory"] = "32MB"
    landing.crash_after_commits(disk_fault, 1)
    assert 0 < len(landing.lines()) < 5000
    landing.spout["tables"] = ["t", "added"]
    run = landing.start("--drain").finish()
    idle = landing.start("--drain").finish()
    assert run.peak_memory - idle.peak_memory < 32 << 20
    assert ids_of(landing) == list(range(5000))
