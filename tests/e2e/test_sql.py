"""The sql bolt: what it writes, what it refuses, and what it checks first."""

import json
import random
import re
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import quote

import pytest

from support.sql_job import SqlJob
from support.topics import unique_name

AWKWARD = ["", " ", "a'b\"c`", "\\", "\\N", "\\.", "a\tb\nc\r", "%s ? $1 {}", "数据😀", "'); --"]


@pytest.fixture
def job(outfall, tmp_path, database):
    return SqlJob(outfall, tmp_path, database)


def test_a_missing_table_is_created_to_hold_every_value(job):
    exact = "12345678901234567890.123456789"
    job.add({"n": 1, "x": 1, "s": "00123", "b": True, "list": [1, {"a": "é"}], "mixed": 1})
    job.add({"N": -(2**63), "x": 0.1, "s": "y" * 70_000, "none": None, "mixed": "two"})
    job.add_lines(f'{{"n": 3, "exact": {exact}}}')
    job.run()
    assert job.rows("n, x, s, b, mixed, none") == [
        (-(2**63), 0.1, "y" * 70_000, None, "two", None),
        (1, 1.0, "00123", True, "1", None),
        (3, None, None, None, None, None),
    ]
    [(stored,)] = job.query("SELECT exact FROM t WHERE n = 3")
    assert Decimal(stored) == Decimal(exact)
    [(stored,)] = job.query("SELECT list FROM t WHERE n = 1")
    assert (stored if job.kind == "postgres" else json.loads(stored)) == [1, {"a": "é"}]
    job.run()
    assert len(job.rows("n")) == 3


@pytest.mark.parametrize("key", [[], ["k"]], ids=["insert", "upsert"])
def test_names_and_values_stay_text(job, key):
    table, field = "we`ird\" ta'ble {0} ?", "a\"b`c'; -- $1 ? {} 名"
    keys = [*AWKWARD, "00123", "123", "a", "A", "a ", "é", "e", "NULL"]
    job.add(*({"k": k, field: k, "select": i} for i, k in enumerate(keys * 20)))
    job.run(table=table, key=key)
    rows = job.query(f"SELECT k, {job.quoted(field)} FROM {job.quoted(table)}")
    assert sorted(rows) == sorted((k, k) for k in keys * (1 if key else 20))


def test_upserts_and_adds_match_a_model(job):
    chance, model = random.Random(4), {}
    job.query("CREATE TABLE t (K VARCHAR(9), j INT, N BIGINT, v TEXT, w TEXT, PRIMARY KEY (j, K))")
    for _ in range(3):
        records = []
        for _ in range(3000):
            record = {"k": f"k{int(chance.paretovariate(0.4)) % 500}", "j": chance.randrange(2)}
            choices = {"n": [None, -3, 2**40 + 1], "v": [None, "a", "b"], "w": ["c", "d"]}
            record |= {f: chance.choice(v) for f, v in choices.items() if chance.random() < 0.95}
            records.append(record)
            n, v, w = model.get((record["k"], record["j"]), (None, None, None))
            if record.get("n") is not None:
                n = (n or 0) + record["n"]
            model[record["k"], record["j"]] = (n, record.get("v", v), record.get("w", w))
        job.add(*records)
        job.run(key=["k", "j"], add=["n"])
        assert {row[:2]: row[2:] for row in job.query("SELECT k, j, n, v, w FROM t")} == model


def test_counts_add_up_over_runs(job):
    for _ in range(2):
        job.add_lines(*(f"x|{i % 7:05}" for i in range(700)))
        job.run(
            parse={"type": "delimited", "delimiter": "|", "columns": {"imsi": 1}},
            before={"type": "count", "by": ["imsi"]},
            key=["imsi"],
            add=["count"],
            parallelism=50,
        )
    assert job.rows("imsi, count") == [(f"{i:05}", 200) for i in range(7)]


def test_absent_fields_take_their_defaults_and_fields_choose(job):
    job.query("CREATE TABLE t (id INT PRIMARY KEY, a INT DEFAULT 7, b INT)")
    job.add({"id": 1}, {"id": 2, "a": None}, {"b": 5, "id": 3}, {"id": 4, "a": 1, "b": 2})
    job.run()
    job.add({"id": 5, "b": 6, "other": 1})
    job.run(fields=["id", "b"])
    assert job.rows("id, a, b") == [(1, 7, None), (2, None, None), (3, 7, 5), (4, 1, 2), (5, 7, 6)]


@pytest.mark.parametrize("key", [[], ["id"]], ids=["insert", "upsert"])
def test_raw_records_land_as_bytes_but_not_as_bad_text(job, key):
    binary = "BYTEA" if job.kind == "postgres" else "BLOB"
    job.query(f"CREATE TABLE t (value {binary})")
    (job.source / "a").write_bytes(b"a\\x00\0\xff\t\n")
    job.run(parse=None)
    assert [bytes(value) for (value,) in job.rows("value")] == [b"a\\x00\0\xff\t"]
    (job.source / "b").write_bytes(b"1|good\n2|bad\xff\n3|ze\0ro\n")
    parse = {"type": "delimited", "delimiter": "|", "columns": {"id": 0, "s": 1}}
    job.run(parse=parse, table="u", key=key, expect=3)
    kept = [("1", "good")] + [("3", "ze\0ro")] * (job.kind != "postgres")
    assert sorted(job.query("SELECT id, s FROM u")) == kept
    assert len(job.rejected()) == 3 - len(kept)


@pytest.mark.parametrize("key", [[], ["id"]], ids=["insert", "upsert"])
def test_refused_rows_are_rejected_with_the_reason_and_the_rest_land(job, key):
    deferred = "" if job.kind == "mariadb" else "DEFERRABLE INITIALLY DEFERRED"
    job.query("CREATE TABLE parent (id INT PRIMARY KEY)")
    job.query("INSERT INTO parent VALUES (1)")
    job.query(
        "CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL, c INT, u INT UNIQUE, p INT,"
        f" CONSTRAINT positive CHECK (c > 0), FOREIGN KEY (p) REFERENCES parent (id) {deferred})"
    )
    records = [{"id": i, "n": i, "c": 1, "u": i, "p": 1} for i in range(3000)]
    faults = {
        0: ({"n": "abc"}, "not a number"),
        5: ({"n": None}, "null"),
        6: ({"c": 0}, "positive"),
        1023: ({"u": 7}, "unique" if job.kind == "sqlite" else "duplicate"),
        1024: ({"p": 2}, "foreign key"),
        2000: ({"n": 1.5}, "rounded"),
        2999: ({"extra": 1}, "no column for the field 'extra'"),
    }
    for i, (change, _) in faults.items():
        records[i] |= change
    job.add(*records)
    job.run(key=key, expect=3)
    assert job.rows("id, n") == [(i, i) for i in range(3000) if i not in faults]
    letters = job.rejected()
    assert sorted(json.loads(letter["value"])["id"] for letter in letters) == sorted(faults)
    for letter in letters:
        assert faults[json.loads(letter["value"])["id"]][1] in letter["reason"].lower()


def test_a_refused_row_adds_nothing_though_a_later_one_has_its_key(job):
    job.query("CREATE TABLE t (k INT PRIMARY KEY, n BIGINT NOT NULL, c INT NOT NULL CHECK (c > 0))")
    job.add(
        *({"k": 1, "n": n, "c": c} for n, c in [(1, 1), (10, 0), (20, None), (None, 2), (2, 3)])
    )
    job.add({"k": 2, "n": 2**63 - 1, "c": 1}, {"k": 2, "n": 1, "c": 2}, {"k": None}, {"n": 1})
    job.run(key=["k"], add=["n"], expect=3)
    assert job.rows("k, n, c") == [(1, 3, 3), (2, 2**63 - 1, 1)]
    assert len(job.rejected()) == 5


def test_rows_may_refer_to_earlier_ones_of_other_fields(job):
    job.query("CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id))")
    job.add(*({"id": i, "up": i - 1} if i % 2 else {"id": i} for i in range(20)))
    job.run(key=["id"])
    assert len(job.rows("id")) == 20


@pytest.mark.parametrize("database", ["mariadb", "postgres"], indirect=True)
@pytest.mark.parametrize("key", [[], ["id"]], ids=["insert", "upsert"])
def test_nothing_is_cut_or_rounded(job, key):
    single, wall = ("REAL", "TIMESTAMP") if job.kind == "postgres" else ("FLOAT", "DATETIME")
    job.query(
        "CREATE TABLE t (id INT PRIMARY KEY, i SMALLINT, d DECIMAL(22,2), s VARCHAR(3), b BOOLEAN,"
        f" f {single}, x DOUBLE PRECISION, day DATE, at {wall}(3), j JSON)"
    )
    noon = datetime(2026, 3, 1, 12, 0, 0, 250_000)
    kept = [
        *(("i", given, 4) for given in ["4", "04", 4.0, " 4.0 "]),
        ("i", "", None),
        ("d", "12345678901234567890.10", Decimal("12345678901234567890.1")),
        ("d", 0.1, Decimal("0.1")),
        ("s", "数据😀", "数据😀"),
        ("s", 12, "12"),
        ("b", "true", True),
        ("b", False, False),
        ("f", 0.1, 0.1),
        ("x", "0.10000000000000001", 0.1),
        ("day", "2026-03-01T00:00:00Z", date(2026, 3, 1)),
        ("at", "2026-03-01T14:00:00.250000+02:00", noon),
        ("at", "2026-03-01 12:00:00.25", noon),
        ("j", "12", "12" if job.kind == "postgres" else '"12"'),
    ]
    refused = [
        *(("i", given) for given in [40_000, "1.5", "4x", 2**63]),
        *(("d", given) for given in [0.125, "1e-3", "1e30"]),
        *(("s", given) for given in ["abcd", "abc ", 1234]),
        ("f", 0.123456789),
        ("x", 2**53 + 1),
        *(("day", given) for given in ["2026-03-01 12:00:00", "2026-02-30", 20260301]),
        ("at", "2026-03-01 12:00:00.2501"),
    ]
    job.add(*({"id": i, case[0]: case[1]} for i, case in enumerate(kept + refused)))
    bulk = range(-300, 0)  # Enough for the bulk statements.
    job.add(*({"id": i} for i in bulk))
    job.run(key=key, expect=3)
    assert job.rows("id") == [(i,) for i in [*bulk, *range(len(kept))]]
    for i, (column, _, stored) in enumerate(kept):
        assert job.query(f"SELECT {column} FROM t WHERE id = {i}") == [(stored,)]
    assert len(job.rejected()) == len(refused)


def test_a_key_keeps_its_zeros_or_is_refused(job):
    job.query("CREATE TABLE t (k INT PRIMARY KEY, n INT)")
    job.add({"k": "123", "n": 1}, {"k": "00123", "n": 2})
    job.run(key=["k"], expect=3)
    assert job.rows("k, n") == [(123, 1)]
    assert "leading zeros" in job.rejected()[0]["reason"]


def test_a_batch_that_is_mostly_refused_waits_for_the_cure(job):
    job.query("CREATE TABLE t (id INT)")
    job.add(*({"id": i, "new": i} for i in range(2000)))
    assert "no column for the field 'new'" in job.run(expect=1).error
    job.query("ALTER TABLE t ADD new INT")
    job.run()
    assert job.rows("id, new") == [(i, i) for i in range(2000)]
    assert job.rejected() == []


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("k INT PRIMARY KEY", "no column for the field 'n'"),
        ("k INT, n INT, UNIQUE (k, n)", "no primary key or unique index on exactly (k)"),
        ("k INT PRIMARY KEY, n TEXT", "`add` needs numbers"),
        ("k INT PRIMARY KEY, n INT, m INT NOT NULL", "no field fills the column 'm'"),
    ],
)
def test_an_unfit_table_is_named_before_anything_is_written(job, columns, message):
    job.query(f"CREATE TABLE t ({columns})")
    job.add({"k": 1, "n": 1})
    for command in ("check", "run"):
        assert message in job.run(command, key=["k"], add=["n"], fields=["n"], expect=1).error
    assert job.database.tables() == {"t"}
    assert not job.state.exists()


def test_check_leaves_nothing_behind(job, tmp_path):
    job.run("check")
    assert not list(tmp_path.glob("test.db*"))
    assert job.database.tables() == set()


@pytest.mark.parametrize("database", ["mariadb"], indirect=True)
def test_a_table_without_transactions_is_refused(job):
    job.query("CREATE TABLE t (k INT) ENGINE=MyISAM")
    assert "ENGINE=InnoDB" in job.run("check", expect=1).error


@pytest.mark.parametrize("database", ["mariadb", "postgres"], indirect=True)
def test_missing_grants_are_named_and_the_password_never_is(job, request):
    user, password = unique_name().replace("-", "_"), "s3s@me/#?%41 x"
    mysql = job.kind == "mariadb"
    job.query(f"CREATE USER {user} {'IDENTIFIED BY' if mysql else 'PASSWORD'} '{password}'")
    undo = [] if mysql else [f"DROP OWNED BY {user}"]
    request.addfinalizer(lambda: [job.query(step) for step in [*undo, f"DROP USER {user}"]])
    url = re.sub("//.*@", f"//{user}:{quote(password, safe='')}@", job.database.url)
    job.query("CREATE TABLE t (k INT PRIMARY KEY, n INT)")
    job.query(f"GRANT SELECT, INSERT ON t TO {user}")
    job.add({"k": 1, "n": 1})
    options = {"key": ["k"], "add": ["n"]}
    runs = [job.run("check", url=url, expect=1, **options)]
    assert "UPDATE" in runs[-1].error
    job.query(f"GRANT UPDATE ON t TO {user}")
    runs.append(job.run("check", url=url, expect=1, **options))
    assert "CREATE" in runs[-1].error
    assert "outfall_markers" in runs[-1].error
    job.query(f"GRANT ALL ON {job.database.name + '.*' if mysql else 'SCHEMA public'} TO {user}")
    runs.append(job.run(url=url, **options))
    assert job.rows("k, n") == [(1, 1)]
    runs.append(job.run(url=url.replace("s3s", "s3s0"), expect=1, **options))
    assert "password" in runs[-1].error
    runs.append(job.run(url=url.replace(quote(password, safe=""), "12/s3s"), expect=2, **options))
    assert "s3s" not in "".join(run.stderr for run in runs) + job.state_text()


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_schema_holds_the_table_and_its_markers(job):
    job.query("CREATE SCHEMA lake")
    job.query("CREATE DOMAIN short AS VARCHAR(2)")
    job.query("CREATE TABLE lake.Events (k short PRIMARY KEY, tags INT[], id SERIAL)")
    job.add({"k": "a", "tags": "{1}"}, {"k": "abc", "tags": "{}"}, {"k": "a", "tags": "{1,2}"})
    job.run(table="lake.Events", key=["k"], expect=3)
    assert job.query("SELECT k, tags FROM lake.events") == [("a", [1, 2])]
    assert len(job.query("SELECT * FROM lake.outfall_markers")) == 1


def test_a_lost_state_stops_the_start_but_other_topologies_may_share_the_table(job, tmp_path):
    job.add({"id": 1})
    job.run()
    job.state = tmp_path / "lost"
    assert "--fresh" in job.run(expect=2).error
    job.run(name="other")
    assert job.rows("id") == [(1,), (1,)]
    job.query("DELETE FROM t")
    job.state = tmp_path / "again"
    job.run()
    assert job.rows("id") == [(1,)]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "oracle://db/x"}, "expected mysql://"),
        ({"url": "sqlite://relative.db"}, "absolute path"),
        ({"url": "mysql://db/x?sslmode=required"}, "ssl-mode"),
        ({"table": "a.b.c"}, "SCHEMA.TABLE"),
        ({"add": ["n"]}, "needs `key`"),
        ({"key": ["k"], "add": ["k"]}, "part of the key"),
        ({"key": ["k"], "parse": None}, "'k'"),
    ],
)
def test_wrong_options_are_refused(job, options, message):
    assert message in job.run(expect=2, **options).error
