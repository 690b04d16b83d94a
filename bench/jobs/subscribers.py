"""Counts FTP drops by subscriber into a database, with examples/subscribers.yaml as it is."""

from dataclasses import dataclass, replace
from pathlib import Path

from devtools.paths import ROOT

from ..databases import Database, empty_database
from ..drops import DATE, Drop
from ..measure import Cost, last_stretch, whole_process
from ..model import (
    CPU,
    LINES,
    OUTFALL,
    PEAK,
    SECONDS,
    SERVERS_CPU,
    SPEED,
    Entrant,
    Metric,
    Scenario,
    Target,
)
from ..testbed import Output, Testbed, java
from .land_kafka import PEER_JVM, PEERS

TOPOLOGY = ROOT / "examples" / "subscribers.yaml"
ALL_LINES = 20_000_000
LINES_PER_FILE = 200_000

FILES = Metric("files/s", lambda run: run.output.files / run.cost.seconds, True)
POLL_SECONDS = Metric("poll seconds", lambda run: run.output.figures["poll seconds"])
LIST_SECONDS = Metric("curl's listing", lambda run: run.output.figures["listing seconds"])
POLL_COMMANDS = Metric("poll commands", lambda run: run.output.figures["poll commands"])


def _count(bed: Testbed, drop: Drop, database: Database, state: Path) -> Cost:
    """Runs one worker until it has found nothing more, and checks the table."""
    values = {"city": drop.city, "date": DATE, "state": state, "database": database.url}
    command = [
        *("env", f"FTP_URL={bed.ftp.url}", f"REDIS_URL={bed.redis.url}"),
        *(bed.outfall, "run", str(TOPOLOGY), *(f"--set={k}={v}" for k, v in values.items())),
    ]
    pids = {"ftp": bed.ftp.daemon.pid, "redis": bed.redis.daemon.pid, "database": database.pid}
    cost = whole_process(command, {name: pid for name, pid in pids.items() if pid})
    drop.check_totals(database.rows("SELECT imsi, count FROM imsi_counts"))
    return cost


def _linked(directory: Path, files: list[Path]) -> str:
    """A directory that has these files, without their extensions."""
    for file in files:
        (directory / file.stem).hardlink_to(file)
    return str(directory)


@dataclass(frozen=True, kw_only=True)
class Subscribers(Scenario):
    metrics = (SECONDS, LINES, SPEED, CPU, PEAK, SERVERS_CPU)
    headline = LINES

    subscribers: int = 100_000
    database: str = "mariadb"

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        lines = bed.scaled(ALL_LINES)
        count = max(4, lines // LINES_PER_FILE)
        drop = Drop(count, lines // count, self.subscribers)
        files = drop.make()
        if system == OUTFALL:
            cost = _count(bed, drop, empty_database(bed, self.database), bed.scratch())
        elif system == "curl":
            # gzip checks each file's length and checksum.
            script = 'set -o pipefail; curl -sS --fail-early "$@" | gzip -d >/dev/null'
            urls = (f"{bed.ftp.url}/{drop.city}/{DATE}/{file.name}" for file in files)
            cost = whole_process(["bash", "-c", script, "curl", *urls], {})
        else:
            counts = bed.scratch() / "counts"
            rehearsal = _linked(bed.scratch(), files[: max(2, count // 10)])
            options = (*PEER_JVM, f"-Dparallelism={parallelism}")
            command = [
                *java(PEERS / system, *options, resources=PEERS / "conf"),
                *("FlinkSubscribers", str(counts), rehearsal, rehearsal),
                _linked(bed.scratch(), files),
            ]
            cost = last_stretch(command, {})
            with counts.open() as found:
                drop.check_totals(found)
        return cost, drop.output()


@dataclass(frozen=True, kw_only=True)
class SmallFiles(Scenario):
    """Reads files of ten lines from one folder, and then runs again to find nothing new."""

    metrics = (SECONDS, FILES, PEAK, SERVERS_CPU, POLL_SECONDS, LIST_SECONDS, POLL_COMMANDS)
    headline = FILES

    files: int

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        drop = Drop(bed.scaled(self.files), 10, 1000)
        drop.make()
        database, state = empty_database(bed, "sqlite"), bed.scratch()
        cost = _count(bed, drop, database, state)
        listing = whole_process(
            ["curl", "-sS", "-o/dev/null", f"{bed.ftp.url}/{drop.city}/{DATE}/"], {}
        )
        _log_commands(bed, "YES")
        try:
            poll = _count(bed, drop, database, state)
        finally:
            _log_commands(bed, "NO")
        figures = {
            "poll seconds": poll.seconds,
            "listing seconds": listing.seconds,
            "poll commands": bed.ftp.transcript.read_bytes().count(b"FTP command:"),
        }
        bed.ftp.transcript.unlink()
        return cost, drop.output(figures)


def _log_commands(bed: Testbed, answer: str) -> None:
    bed.ftp.stop()
    bed.ftp.settings["xferlog_enable"] = answer
    bed.ftp.start()


_OUTFALL = Entrant(OUTFALL)
_ALL = (Entrant("curl", once=True), Entrant("flink", (2,)), _OUTFALL)
_MAIN = Subscribers(name="subscribers", entrants=_ALL)

SCENARIOS = (
    _MAIN,
    replace(_MAIN, name="million-subscribers", subscribers=1_000_000, once=True),
    Subscribers(name="subscribers-postgres", entrants=(_OUTFALL,), database="postgres", once=True),
    Subscribers(name="subscribers-sqlite", entrants=(_OUTFALL,), database="sqlite", once=True),
    SmallFiles(name="10k-files", entrants=(_OUTFALL,), files=10_000, once=True),
    SmallFiles(name="100k-files", entrants=(_OUTFALL,), files=100_000, once=True),
)

TARGETS = (
    *(
        target
        for name in ("subscribers", "million-subscribers")
        for target in (
            Target(f"Time against curl and gzip, {name}", name, SECONDS, 1.5, {"curl": name}),
            Target(f"Speed against Flink, {name}", name, LINES, 2, {"flink": name}),
        )
    ),
    Target("Speed, 100,000 files against 10,000", "100k-files", FILES, 0.8, {OUTFALL: "10k-files"}),
    Target("A poll of 100,000 files that finds nothing", "100k-files", POLL_COMMANDS, 100),
)
