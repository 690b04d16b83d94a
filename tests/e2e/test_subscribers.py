"""examples/subscribers.yaml on three workers: FTP drops, shared through Redis, counted in SQL."""

import gzip
import random
import signal
from collections import Counter
from contextlib import closing, contextmanager

import pytest
from redis import Redis as RedisClient

from devtools.ftp import PureFtpd, Vsftpd
from devtools.mariadb import MariaDb
from devtools.paths import ROOT
from devtools.postgres import Postgres
from devtools.redis import Redis
from support.databases import MySqlDatabase, PostgresDatabase
from support.folders import Folder

TOPOLOGY = ROOT / "examples" / "subscribers.yaml"
CITY, DATE = "hangzhou", "20260301"
FILES, LINES = 48, 500  # Of 140 KB each: too large to be claimed several at a time.


class Job:
    def __init__(self, outfall, directory, ftp, redis):
        self.outfall, self.ftp, self.redis = outfall, ftp, redis
        self.state = directory / "state"
        self.workers = []
        self.wanted = Counter()
        self._choices = random.Random(4)
        outfall.env = {"FTP_URL": ftp.url, "REDIS_URL": redis.url}
        for number in range(FILES):
            self.drop(f"{'夜间/' * (number % 2)}话单 {number}.txt.gz")

    def drop(self, name):
        choose = self._choices.randrange
        imsis = [f"0460{choose(2000):011}" for _ in range(LINES)]
        self.wanted.update(imsis)
        lines = (f"1|2|3|4|{imsi}|135|6|7|8|22|10|{0:0250}\n" for imsi in imsis)
        folder = Folder(self.ftp.url, self.ftp.root)
        stored = gzip.compress("".join(lines).encode(), compresslevel=0)
        folder.put(f"{CITY}/{DATE}/{name}", stored)

    def start(self, database, count=1):
        values = {"city": CITY, "date": DATE, "state": self.state, "database": database}
        settings = [word for k, v in values.items() for word in ("--set", f"{k}={v}")]
        started = [self.outfall.start("run", TOPOLOGY, *settings) for _ in range(count)]
        self.workers += started
        return started

    def transfers(self):
        return self.ftp.transcript.read_bytes().count(b'"RETR ')

    def wait_for_transfers(self, worker, more):
        enough = self.transfers() + more
        worker.wait_for(lambda: self.transfers() >= enough, f"{more} more transfers")

    def start_three(self, database):
        """Returns once the first has committed a part, and all are reading."""
        (first,) = self.start(database)
        first.wait_for(lambda: totals(database), "the first counts")
        others = self.start(database, 2)
        self.wait_for_transfers(first, 9)
        return first, *others

    def assert_exact(self, database):
        assert totals(database) == self.wanted
        assert self.outfall.committed(self.state) == self.wanted.total()
        self._assert_no_password(database)

    def _assert_no_password(self, database):
        asked = [self.outfall.run("status", self.state, *json) for json in ([], ["--json"])]
        outputs = [run.stdout + run.stderr.encode() for run in [*self.workers, *asked]]
        outputs += [file.read_bytes() for file in self.state.rglob("*") if file.is_file()]
        with RedisClient.from_url(self.redis.url) as client:
            outputs += [key + (client.dump(key) or b"") for key in client.scan_iter()]
        for password in filter(None, [self.ftp.password, self.redis.password, database.password]):
            assert not any(password.encode() in output for output in outputs)


def totals(database):
    if "imsi_counts" not in database.tables():
        return {}
    return dict(database.query("SELECT imsi, count FROM imsi_counts"))


def finish(*workers):
    for worker in workers:
        worker.finish()


@pytest.fixture
def own_redis(tmp_path):
    with Redis(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def slow_job(outfall, tmp_path, own_redis):
    """Each file takes two seconds, so that a fault finds the workers in the middle of theirs."""
    with Vsftpd(tmp_path / "ftp", settings={"local_max_rate": "70000"}) as ftp:
        yield Job(outfall, tmp_path, ftp, own_redis)


@pytest.mark.parametrize("server", [Vsftpd, PureFtpd])
def test_three_workers_count_exactly_and_a_rerun_adds_only_what_is_new(
    outfall, tmp_path, own_redis, database, server
):
    with server(tmp_path / "ftp") as ftp:
        job = Job(outfall, tmp_path, ftp, own_redis)

        finish(*job.start(database, 3))
        job.assert_exact(database)
        job.drop("late.txt.gz")
        finish(*job.start(database, 3))
        job.assert_exact(database)


def test_the_others_take_over_from_a_killed_worker(slow_job, database):
    victim, *others = slow_job.start_three(database)

    victim.kill()

    assert totals(database) != slow_job.wanted
    finish(*others)
    slow_job.assert_exact(database)


def test_a_paused_worker_holds_no_one_up_and_adds_nothing_twice(slow_job, database):
    sleeper, *others = slow_job.start_three(database)

    sleeper.process.send_signal(signal.SIGSTOP)

    assert totals(database) != slow_job.wanted
    finish(*others)
    assert totals(database) == slow_job.wanted
    sleeper.stop(signal.SIGCONT)
    slow_job.assert_exact(database)


def test_a_flushed_and_a_restarted_redis_cost_only_repeated_work(slow_job, database):
    workers = slow_job.start_three(database)

    with RedisClient.from_url(slow_job.redis.url) as client:
        assert client.dbsize() > 0
        client.flushall()
    slow_job.wait_for_transfers(workers[0], 3)
    slow_job.redis.stop()
    assert totals(database) != slow_job.wanted
    slow_job.redis.start()

    finish(*workers)
    slow_job.assert_exact(database)


@pytest.fixture(params=["mariadb", "postgres", "sqlite"])
def fragile(request, tmp_path, sqlite):
    """A database of the test's own, and a scope in which it is away."""

    @contextmanager
    def locked():
        with closing(sqlite.connect()) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def crashed():
        server.stop()
        yield
        server.start()

    if request.param == "sqlite":
        yield sqlite, locked
        return
    kinds = {"mariadb": (MariaDb, MySqlDatabase), "postgres": (Postgres, PostgresDatabase)}
    make, client = kinds[request.param]
    with make(tmp_path / "database") as server:
        yield client(server.url), crashed


def test_the_database_goes_away_between_commit_and_apply(outfall, slow_job, fragile):
    database, away = fragile
    victim, *others = slow_job.start_three(database)
    before = outfall.committed(slow_job.state)

    with away():
        outfall.wait_for_commit(victim, slow_job.state, before + 1)
        victim.wait_for(lambda: any(slow_job.state.glob("journal/*/*")), "a batch that waits")
        victim.kill()

    finish(*others)
    slow_job.assert_exact(database)
