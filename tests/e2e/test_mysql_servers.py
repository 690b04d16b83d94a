"""Servers that are set up wrongly, purge their binlog, restart, fail over or are replaced."""

import time
from urllib.parse import urlsplit

import pytest

from support.binlog import IS_MARIADB, Landing, binlog_end, numbers, script, summary
from support.databases import MySqlDatabase
from support.link import Link
from support.replay import Workload, assert_replays
from support.site import Site
from support.waiting import wait_until

pytest_plugins = ["support.binlog_fixtures"]


def purge(db):
    """MariaDB keeps a file until its transactions are on disk, and its readers have left."""

    def is_purged():
        script(db, "FLUSH ENGINE LOGS", f"PURGE BINARY LOGS TO '{binlog_end(db)[0]}'")
        return len(db.query("SHOW BINARY LOGS")) == 1

    wait_until(is_purged, "the old binlog to go")


def with_table(db):
    script(db, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    return db


def test_a_purged_binlog_is_an_error_with_a_remedy(landing, db, outfall):
    with_table(db)
    landing.drain()
    script(db, "UPDATE t SET id = 2", "FLUSH BINARY LOGS")
    purge(db)
    error = landing.refusal()
    assert "purged" in error
    assert "seek STATE binlog --to snapshot" in error
    assert "purged" in outfall.status(landing.topology)["last_error"]["message"]
    landing.seek("snapshot")
    assert summary(landing.drain()) == [("bootstrap-start", "t"), ("bootstrap-insert", "t", 2)]


def test_health_turns_bad_with_the_server_away_and_its_binlog_purged(outfall, db, tmp_path):
    address = urlsplit(with_table(db).url)
    with Link(address.port) as link:
        landing = Landing(
            outfall, tmp_path / "lake", db.url.replace(f":{address.port}/", f":{link.port}/")
        )
        landing.settings["stall_after"] = "1s"
        site = Site(landing.start("--http", "0"))
        landing.wait_for(site.run, 1)
        link.cut()
        site.wait_for_health(503)
        script(db, "UPDATE t SET id = 2", "FLUSH BINARY LOGS")
        purge(db)
        link.restore()
        assert "purged" in site.run.finish(1).error


def test_the_position_moves_while_idle(landing, db):
    with_table(db)
    landing.drain()
    landing.settings["commit_every"] = "1h"
    run = landing.start()
    with db.sibling() as other:
        with_table(other)
        db.query("FLUSH BINARY LOGS")
        newest = binlog_end(db)[0].encode()
        ledger = landing.directory / ".outfall"
        run.wait_for(
            lambda: any(newest in entry.read_bytes() for entry in ledger.glob("*/ledger/*")),
            "the position to move",
        )
        run.kill()
        purge(db)
    db.query("INSERT INTO t VALUES (2)")
    assert summary(landing.drain()) == [("insert", "t", 2)]


def test_status_and_seek(outfall, new_server, tmp_path):
    # Seeking back would meet whatever other tests have left in a common server's binlog.
    db = MySqlDatabase(new_server().url)
    landing = Landing(outfall, tmp_path / "lake", db.url)
    with_table(db)
    landing.drain()
    with db.sibling() as other:
        with_table(other)
    assert landing.split()["lag"]["records"] == 0
    script(db, "SET timestamp = UNIX_TIMESTAMP() - 100", "INSERT INTO t VALUES (2), (3)")
    lag = landing.split()["lag"]
    assert lag["records"] == 2
    assert 100 <= lag["seconds"] < 300

    [(gtids,)] = db.query(f"SELECT @@GLOBAL.{'gtid_binlog_pos' if IS_MARIADB else 'gtid_executed'}")
    db.query("INSERT INTO t VALUES (4)")
    landing.seek("latest")
    assert landing.drain() == []
    landing.seek(gtids)
    assert summary(landing.drain()) == [("insert", "t", 4)]
    landing.seek("earliest")
    assert [record["data"]["id"] for record in landing.drain()[1:]] == [1, 2, 3, 4]
    refusal = landing.outfall.run("seek", landing.topology, "binlog", "--to", "soon", expect=2)
    assert "'soon' is not" in refusal.error


def test_check_names_each_missing_setting_and_grant(landing, db, outfall, common_server):
    with_table(db)
    script(
        db,
        f"CREATE USER {db.name} IDENTIFIED BY 'sesame'",
        "SET GLOBAL binlog_format = MIXED, GLOBAL binlog_row_image = MINIMAL",
        "SET GLOBAL binlog_row_metadata = MINIMAL",
    )
    landing.spout["url"] = f"mysql://{db.name}:sesame@{common_server.address}/{db.name}"
    checked, started = (outfall.start(verb, landing.topology) for verb in ("check", "run"))
    statuses = checked.wait(), started.wait()
    remedies = checked.error.partition("its changes: ")[2].split("; ")
    script(db, *remedies)
    assert statuses == (1, 1)
    assert checked.error == started.error
    assert "sesame" not in checked.stderr
    assert len(remedies) == (6 if IS_MARIADB else 7)
    outfall.run("check", landing.topology)
    assert summary(landing.drain()) == [("bootstrap-insert", "t", 1)]
    assert not any(b"sesame" in f.read_bytes() for f in landing.directory.rglob("*") if f.is_file())


@pytest.mark.parametrize(
    ("option", "remedy"),
    [("--skip-log-bin", "--log-bin"), ("--binlog-ignore-db=outfall", "without --binlog-ignore-db")],
)
def test_a_server_that_does_not_log_the_tables(outfall, tmp_path, new_server, option, remedy):
    assert remedy in Landing(outfall, tmp_path / "lake", new_server(option).url).refusal()


def test_a_restart_is_waited_out_and_another_server_is_refused(outfall, tmp_path, new_server):
    """In MySQL, also a server without GTIDs, and in both, one without checksums."""
    options = ["--binlog-checksum=NONE", *([] if IS_MARIADB else ["--gtid-mode=OFF"])]
    server = new_server(*options)
    db = with_table(MySqlDatabase(server.url))
    landing = Landing(outfall, tmp_path / "lake", server.url)
    run = landing.start()
    landing.wait_for(run, 1)
    db.query("INSERT INTO t VALUES (2)")
    server.stop()
    run.wait_for_log("waiting, then reading on")
    server.start()
    script(db, "SET GLOBAL binlog_checksum = CRC32", "INSERT INTO t VALUES (3)")
    landing.wait_for(run, 3)
    run.stop()
    assert [record["data"]["id"] for record in landing.records()] == [1, 2, 3]

    # It has the same id, and more transactions of the same names.
    time.sleep(1)
    stranger = with_table(MySqlDatabase(new_server(*options).url))
    for row in range(2, 6):
        script(stranger, f"INSERT INTO t VALUES ({row})", "FLUSH BINARY LOGS")
    landing.spout["url"] = stranger.url
    assert "another server" in landing.refusal()


def follow(replica, primary):
    if IS_MARIADB:
        words, how = ("MASTER TO", "MASTER", "SLAVE"), "MASTER_USE_GTID = slave_pos"
    else:
        words = ("REPLICATION SOURCE TO", "SOURCE", "REPLICA")
        how = "SOURCE_AUTO_POSITION = 1, SOURCE_SSL = 1"
    script(
        replica,
        f"CHANGE {words[0]} {words[1]}_HOST = '127.0.0.1', {words[1]}_PORT = {primary.port},"
        f" {words[1]}_USER = 'outfall', {words[1]}_PASSWORD = '{primary.password}', {how}",
        f"START {words[2]}",
    )


def test_a_fail_over_to_a_replica(outfall, tmp_path, new_server, disk_fault):
    primary = new_server()
    # Its files have other names, and its events other sizes.
    replica = new_server(
        "--server-id=2", "--log-slave-updates", "--log-bin=other", "--binlog-row-event-max-size=256"
    )
    first, second = MySqlDatabase(primary.url), MySqlDatabase(replica.url)
    for db in (first, second):
        script(db, "SET sql_log_bin = 0", "CREATE USER reader IDENTIFIED BY 'sesame'")
        script(db, "SET sql_log_bin = 0", "GRANT ALL ON *.* TO reader")

    def has_caught_up(table):
        if table not in first.tables():
            first.query(f"CREATE TABLE {table} (id INT)")
        return table in second.tables()

    workload = Workload(first, 3, 300)
    link = Link(primary.port)
    landing = Landing(outfall, tmp_path / "lake", f"mysql://reader:sesame@127.0.0.1:{link.port}")
    landing.spout["tables"] = ["outfall.*"]
    with link:
        landing.drain()
        other = Landing(outfall, landing.directory, replica.url)
        assert "must catch up" in other.refusal()
        follow(second, primary)

        # A transaction that was begun on one server is finished on the other.
        before = len(landing.lines())
        first.query(f"INSERT INTO keyless SELECT n, 'wide', 0 FROM {numbers(20_000)}")
        landing.crash_after_commits(disk_fault, 1)
        assert 0 < len(landing.lines()) - before < 20_000
        wait_until(lambda: has_caught_up("sooner"), "the replica to catch up")
        other.drain()

        run = landing.start()
        for _ in range(60):
            workload.step()
        landing.wait_for(run, len(landing.lines()) + 1)
    for _ in range(60):
        workload.step()
    wait_until(lambda: has_caught_up("last"), "the replica to catch up")
    primary.stop()
    script(second, "STOP REPLICA", "INSERT INTO last VALUES (1)")

    promoted = Link(replica.port)
    promoted.port = link.port
    with promoted:
        last = ("insert", "last", 1)
        run.wait_for(lambda: last in summary(landing.records()[-1:]), "the replica's own change")
        run.stop()
        assert landing.drain() == []
    assert_replays(landing.records(), second)


def test_a_second_worker_stands_by_and_takes_over(landing, db):
    with_table(db)
    landing.drain()
    runs = [landing.start(), landing.start()]
    rows = iter(range(2, 10_000))

    def standing_by():
        db.query(f"INSERT INTO t VALUES ({next(rows)})")
        return [run for run in runs if "another worker reads" in run.stderr]

    wait_until(standing_by, "a worker to stand by")
    [waiting] = standing_by()
    for _ in range(5):
        standing_by()
        time.sleep(0.1)
    [reading] = [run for run in runs if run is not waiting]
    assert (waiting.stderr + reading.stderr).count("reading on from the ledger") == 1

    def holder():
        workers = landing.outfall.status(landing.topology)["workers"]
        return {worker["run"]: worker["pid"] for worker in workers}.get(landing.split()["holder"])

    reading.wait_for(lambda: holder() == reading.process.pid, "status to show the reader")
    reading.kill()
    standing_by()
    landing.wait_for(waiting, next(rows) - 1)
    waiting.stop()
    assert_replays(landing.records(), db)
