"""Inserts the lines of one local file into a table, beside the database's own bulk loader."""

from dataclasses import dataclass
from pathlib import Path

from ..databases import KINDS, empty_database
from ..drops import Drop
from ..measure import Cost, RunError, whole_process
from ..model import (
    CPU,
    LINES,
    OUTFALL,
    PEAK,
    SECONDS,
    SERVERS_CPU,
    SPEED,
    Entrant,
    Scenario,
    Target,
)
from ..testbed import Output, Testbed

ROWS = 1_000_000
TABLE = (
    "CREATE TABLE calls (id BIGINT, city VARCHAR(4), link INT, session VARCHAR(8),"
    " imsi VARCHAR(15), userno VARCHAR(11), imei VARCHAR(15), radio INT, apn VARCHAR(16),"
    " lac INT, ci INT, starttime BIGINT, endtime BIGINT, up INT, down INT, host VARCHAR(64))"
)


@dataclass(frozen=True, kw_only=True)
class Inserts(Scenario):
    metrics = (SECONDS, LINES, SPEED, CPU, PEAK, SERVERS_CPU)
    headline = LINES

    database: str

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        drop = Drop(1, bed.scaled(ROWS), 100_000, "txt")
        (file,) = drop.make()
        database = empty_database(bed, self.database)
        database.run(TABLE)
        if system == OUTFALL:
            values = {"file": file, "state": bed.scratch(), "database": database.url}
            settings = (f"--set={name}={value}" for name, value in values.items())
            command = [bed.outfall, "run", str(Path(__file__).with_suffix(".yaml")), *settings]
        else:
            command = database.command(database.load.format(file=file, table="calls"))
        cost = whole_process(command, {"database": database.pid} if database.pid else {})

        found = database.run("SELECT count(host), sum(id) FROM calls")
        if found != [str(drop.lines), str(sum(range(drop.lines)))]:
            raise RunError(f"the count and the sum of the ids are {found}")
        drop.check_totals(database.rows("SELECT imsi, count(*) FROM calls GROUP BY imsi"))
        return cost, drop.output()


SCENARIOS = tuple(
    Inserts(name=f"insert-{kind}", entrants=(Entrant("loader"), Entrant(OUTFALL)), database=kind)
    for kind in KINDS
)
TARGETS = tuple(
    Target(f"Speed against the loader, {s.name}", s.name, LINES, 0.7, {"loader": s.name})
    for s in SCENARIOS
)
