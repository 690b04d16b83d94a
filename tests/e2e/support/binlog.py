"""Landing a database's changes with the mysql spout."""

import json
import os
import signal
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from .databases import MySqlDatabase
from .program import Outfall, Run

IS_MARIADB = os.environ.get("BINLOG_SERVER") != "mysql"


def script(database: MySqlDatabase, *statements: str) -> None:
    """Runs the statements in one session."""
    with database.connect() as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def numbers(count: int) -> str:
    """A table to select from, whose `n` counts from zero."""
    places = range(len(str(count - 1)))
    digits = " UNION ALL ".join(f"SELECT {digit} d" for digit in range(10))
    total = " + ".join(f"{10**place} * p{place}.d" for place in places)
    tables = ", ".join(f"({digits}) p{place}" for place in places)
    return f"(SELECT {total} n FROM {tables} HAVING n < {count}) numbers"


def binlog_end(database: MySqlDatabase) -> tuple[str, int]:
    file, size, *_ = database.query("SHOW BINARY LOGS")[-1]
    return file, size


class Landing:
    """A topology from one database to a directory of JSON lines."""

    def __init__(self, outfall: Outfall, directory: Path, url: str, **spout: object) -> None:
        self.outfall = outfall
        self.directory = directory
        self.spout = {"type": "mysql", "url": url, **spout}
        self.sink: dict[str, object] = {}
        self.settings: dict[str, object] = {"commit_every": "100ms"}

    @property
    def topology(self) -> Path:
        sink = {"type": "files", "input": "changes", "url": self.directory, **self.sink}
        return self.outfall.topology(
            self.directory.name,
            spouts={"changes": self.spout},
            bolts={"lake": {"rotate": {"every": "100ms"}, **sink}},
            **self.settings,
        )

    def start(self, *flags: str, env: Mapping[str, str] | None = None) -> Run:
        return self.outfall.start("run", self.topology, *flags, env=env)

    def drain(self) -> list[Any]:
        """Returns the records that this run has added."""
        before = len(self.lines())
        self.start("--drain").finish()
        return self.records()[before:]

    def refusal(self) -> str:
        return self.start("--drain").finish(1).error

    def seek(self, where: str, split: str = "binlog") -> None:
        self.outfall.run("seek", self.topology, split, "--to", where)

    def split(self, name: str = "binlog") -> Any:
        splits = self.outfall.status(self.topology)["spouts"][0]["splits"]
        return next(split for split in splits if split["name"] == name)

    def crash_after_commits(self, disk_fault: Callable[..., dict[str, str]], commits: int) -> None:
        """Commits as often as it can, and is killed on the way to a further commit."""
        self.settings["commit_every"] = "1ms"
        self.sink["rotate"] = {"every": "1ms"}
        kill = disk_fault("sync", "*/.outfall-staging/*/*/*", 0, after=commits)
        self.start("--drain", env=kill).finish(-signal.SIGKILL)
        self.settings["commit_every"] = "100ms"
        self.sink.clear()

    def lines(self) -> list[bytes]:
        files = self.directory.glob("[!.]*.json*")
        return [line for file in files for line in file.read_bytes().splitlines()]

    def records(self) -> list[Any]:
        return in_order(self.lines())

    def wait_for(self, run: Run, records: int) -> None:
        run.wait_for(lambda: len(self.lines()) >= records, f"{records} records")


def in_order(lines: list[bytes]) -> list[Any]:
    records = [json.loads(line, parse_float=Decimal) for line in lines]
    assert len({record["position"] for record in records}) == len(records)
    return sorted(records, key=lambda record: record["position"])


def summary(records: list[Any]) -> list[tuple[Any, ...]]:
    """The type and table of each, and the values of its row."""
    return [(r["type"], r["table"], *r.get("data", {}).values()) for r in records]
