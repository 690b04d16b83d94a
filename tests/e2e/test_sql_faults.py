"""The sql bolt while workers, links and servers fail."""

import json
import random
import signal
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from devtools.certificates import Certificates
from devtools.mariadb import MariaDb
from devtools.postgres import Postgres
from support.databases import MySqlDatabase, PostgresDatabase
from support.link import Link
from support.sql_job import SqlJob
from support.waiting import wait_until

ADDING = {"key": ["k"], "add": ["n"]}
served = pytest.mark.parametrize("database", ["mariadb", "postgres"], indirect=True)


@pytest.fixture
def job(outfall, tmp_path, database):
    return SqlJob(outfall, tmp_path, database)


@pytest.fixture
def link(database):
    """Its `url` leads to the database."""
    port = urlsplit(database.url).port
    with Link(port) as link:
        link.url = database.url.replace(f":{port}/", f":{link.port}/")
        yield link


def create(job):
    job.query("CREATE TABLE t (k INT PRIMARY KEY, n INT NOT NULL, v INT CHECK (v >= 0))")


def wait_for_total(job, run, total):
    run.wait_for(lambda: job.query("SELECT sum(n) FROM t") == [(total,)], f"a total of {total}")


def test_kills_change_no_total_and_keep_each_refused_row_once(job):
    create(job)
    chance, refused = random.Random(1), []
    for round_ in range(10):
        refused.append({"k": round_, "n": 1000, "v": -1})
        job.add(refused[-1], *({"k": i % 500, "n": 1, "v": round_} for i in range(2000)))
        run = job.start(watch=True, **ADDING)
        run.wait_for(lambda: list(job.state.glob("journal/*/*")), "a journal")
        time.sleep(chance.uniform(0, 0.3))
        run.kill()
    assert job.start(**ADDING).wait() in (0, 3)
    assert job.rows("k, n, v") == [(k, 40, 9) for k in range(500)]
    assert sorted(letter["value"] for letter in job.rejected()) == list(map(json.dumps, refused))
    assert job.outfall.status(job.state)["rejected"] == len(refused)


def test_workers_that_start_together_create_one_table_and_upsert_in_order(job):
    topology = job.topology(watch=True, **ADDING)
    log = job.source / "log"
    log.write_text('{"k": 1, "n": 1, "v": 0}\n')
    runs = [job.outfall.start("run", topology) for _ in range(3)]
    runs[0].wait_for(lambda: "t" in job.database.tables(), "the table")
    for v in range(1, 40):
        with log.open("a") as file:
            file.write(json.dumps({"k": 1, "n": 1, "v": v}) + "\n")
        time.sleep(0.05)
        assert all(n == last + 1 for n, last in job.rows("n, v"))
    wait_for_total(job, runs[0], 40)
    for run in runs:
        run.stop()
    assert job.rows("k, n, v") == [(1, 40, 39)]


@served
def test_a_committed_batch_waits_for_the_database_also_across_a_kill(job, link):
    create(job)
    job.add({"k": 1, "n": 1})
    run = job.start(url=link.url, watch=True, **ADDING)
    wait_for_total(job, run, 1)
    for total, dies in ((2, False), (3, True)):
        link.cut()
        job.add({"k": 1, "n": 1})
        job.outfall.wait_for_commit(run, job.state, total)
        run.wait_for_log("the batch is kept")
        if dies:
            run.kill()
            for file in job.source.iterdir():
                file.unlink()
        link.restore()
        if dies:
            run = job.start(url=link.url, watch=True, **ADDING)
        wait_for_total(job, run, total)
    run.stop()


@served
def test_a_lost_reply_to_commit_repeats_nothing(job, link):
    create(job)
    losses = [False]
    link.may_answer = lambda data: not (b"COMMIT" in data[:12] and losses) or losses.pop()
    job.add({"k": 1, "n": 1}, {"k": 2, "n": 1, "v": -1})
    run = job.run(url=link.url, expect=3, **ADDING)
    assert "the batch is kept" in run.stderr
    assert job.rows("k, n") == [(1, 1)]
    assert len(job.rejected()) == 1


@served
def test_a_paused_worker_loses_its_transaction(job, link):
    """It stops in the middle of a statement's data."""
    job.query("CREATE TABLE t (n INT)")
    job.add({"n": 1}, *[{"n": 0}] * 999)
    paused = threading.Event()

    def pause(data):
        if (b"COPY t" in data or b"LOAD DATA" in data) and not paused.is_set():
            first.process.send_signal(signal.SIGSTOP)
            paused.set()
        return True

    link.may_answer = pause
    first = job.start(url=link.url, watch=True)
    first.wait_for(paused.is_set, "its transaction")
    job.add({"n": 10})
    second = job.start(watch=True)
    wait_for_total(job, second, 11)
    second.stop()
    first.process.send_signal(signal.SIGCONT)
    job.add({"n": 100})
    wait_for_total(job, first, 111)
    first.stop()
    assert job.rows("n") == [(0,)] * 999 + [(1,), (10,), (100,)]


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_slow_transaction_is_left_alone(job):
    job.query("CREATE SEQUENCE tries; CREATE TABLE t (n INT, try INT DEFAULT nextval('tries'))")
    job.query(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_sleep(11) WHERE NEW.n = 1; RETURN NEW; END';"
        "CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION slow()"
    )
    job.add({"n": 1})
    first = job.start()
    first.wait_for(lambda: job.query("SELECT is_called FROM tries")[0][0], "the first row")
    job.add({"n": 2})
    job.run()
    first.finish()
    assert job.rows("n, try") == [(1, 1), (2, 2)]


def test_a_lock_that_is_held_too_long_is_asked_for_again(job):
    create(job)
    job.add({"k": 1, "n": 1})
    job.run(**ADDING)
    job.add({"k": 2, "n": 1}, {"k": 1, "n": 1})
    with closing(job.database.connect()) as connection:
        other = connection.cursor()
        other.execute("BEGIN")
        other.execute("UPDATE t SET n = n + 10")
        run = job.start(**ADDING)
        job.outfall.wait_for_commit(run, job.state, 3)
        time.sleep(2.5)
        other.execute("COMMIT")
    run.finish()
    assert job.rows("k, n") == [(1, 12), (2, 1)]


@served
def test_a_deadlock_is_retried(job):
    create(job)
    job.query("INSERT INTO t (k, n) VALUES " + ",".join(f"({k}, 0)" for k in range(100)))
    job.add({"k": 0, "n": 1}, {"k": 1, "n": 1})
    waiting = {
        "mariadb": "SELECT 1 FROM information_schema.processlist"
        " WHERE db = database() AND info LIKE 'INSERT INTO `t`%' AND time_ms > 100",
        "postgres": "SELECT 1 FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event = 'transactionid'",
    }
    with closing(job.database.connect()) as connection:
        other = connection.cursor()
        other.execute("BEGIN")
        # The victim is the smaller transaction in MariaDB, and the first to look in PostgreSQL.
        other.execute("UPDATE t SET n = n + 10 WHERE k = 1")
        for k in range(2, 100):
            other.execute(f"UPDATE t SET v = 1 WHERE k = {k}")
        if job.kind == "postgres":
            other.execute("SET deadlock_timeout = '1min'")
        run = job.start(**ADDING)
        run.wait_for(lambda: job.query(waiting[job.kind]), "its wait for the second row")
        other.execute("UPDATE t SET n = n + 10 WHERE k = 0")
        other.execute("COMMIT")
    assert "warn" not in run.finish().stderr
    assert job.rows("k, n")[:2] == [(0, 11), (1, 11)]


@served
def test_an_idle_connection_that_was_closed_is_opened_again_quietly(job, link):
    create(job)
    job.add({"k": 1, "n": 1})
    run = job.start(url=link.url, watch=True, **ADDING)
    wait_for_total(job, run, 1)
    wait_until(lambda: not list(job.state.glob("journal/*/*")), "the batch's end")
    link.cut()
    link.restore()
    job.add({"k": 1, "n": 1})
    wait_for_total(job, run, 2)
    assert "warn" not in run.stop().stderr


def test_a_server_that_crashes_and_comes_back_read_only_is_waited_for(outfall, tmp_path):
    with Postgres(tmp_path / "server", settings={"synchronous_commit": "off"}) as server:
        job = SqlJob(outfall, tmp_path, PostgresDatabase(server.url))
        create(job)
        job.add({"k": 1, "n": 1})
        run = job.start(watch=True, **ADDING)
        wait_for_total(job, run, 1)
        server.stop()
        job.add({"k": 1, "n": 1})
        run.wait_for_log("the batch is kept")
        for read_only in ("on", "off"):
            server.settings = {"default_transaction_read_only": read_only}
            server.start()
            if read_only == "on":
                run.wait_for_log("read-only transaction")
                server.stop()
        wait_for_total(job, run, 2)
        run.stop()


def test_mysql_certificates_are_verified_when_asked(outfall, tmp_path, mariadb):
    ours = Certificates(tmp_path / "ours", "IP:127.0.0.1,DNS:db.test")
    others = Certificates(tmp_path / "others")
    ours.make()
    others.make()
    tls = [f"--ssl-cert={ours.certificate}", f"--ssl-key={ours.key}"]
    with MariaDb(tmp_path / "server", options=[*tls, "--max-allowed-packet=1M"]) as server:
        job = SqlJob(outfall, tmp_path, MySqlDatabase(server.url))
        verified = f"{server.url}?ssl-mode=verify_identity&ssl-ca={ours.authority}"
        job.add({"s": "small"}, {"s": "x" * (1 << 20)})
        job.run(url=verified, expect=3)
        assert job.rows("s") == [("small",)]
        assert "max_allowed_packet" in job.rejected()[0]["reason"]
        for url in (
            f"{server.url}?ssl-ca={others.authority}",
            f"{server.url}?ssl-mode=verify_identity",
            verified.replace("@127.0.0.1", "@localhost"),
        ):
            assert "certificate" in job.run("check", url=url, expect=1).error
    assert "TLS" in job.run("check", url=f"{mariadb.url}?ssl-mode=required", expect=1).error
