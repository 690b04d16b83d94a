"""The three databases, each through its own command-line client."""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from devtools.daemon import USER

from .measure import RunError
from .testbed import Testbed

KINDS = ("mariadb", "postgres", "sqlite")


@dataclass(frozen=True)
class Database:
    url: str
    command: Callable[[str], list[str]]  # Runs a statement, and prints rows as bare lines.
    load: str  # Its own bulk load of the pipe-delimited {file} into {table}.
    pid: int | None = None

    def rows(self, statement: str) -> Iterator[str]:
        with subprocess.Popen(self.command(statement), stdout=subprocess.PIPE, text=True) as client:
            assert client.stdout
            yield from client.stdout
        if client.returncode != 0:
            raise RunError(f"the database refused {statement}")

    def run(self, *statements: str) -> list[str]:
        """Returns the words that they print."""
        return [word for one in statements for row in self.rows(one) for word in row.split()]


def empty_database(bed: Testbed, kind: str) -> Database:
    if kind == "mariadb":
        database = Database(
            bed.mariadb.url,
            lambda sql: bed.mariadb.client("--skip-column-names", f"--execute={sql}", USER),
            "LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table} FIELDS TERMINATED BY '|'",
            bed.mariadb.daemon.pid,
        )
        database.run(f"DROP DATABASE {USER}; CREATE DATABASE {USER}")
    elif kind == "postgres":
        database = Database(
            bed.postgres.url,
            lambda sql: bed.postgres.client("-qAt", "--field-separator= ", f"--command={sql}"),
            "\\copy {table} FROM '{file}' (DELIMITER '|')",
            bed.postgres.daemon.pid,
        )
        database.run(
            "SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public",
            "CHECKPOINT",
        )
    else:
        file = bed.scratch() / "bench.db"
        database = Database(
            f"sqlite://{file}",
            lambda sql: ["sqlite3", "-bail", "-separator", " ", str(file), *sql.splitlines()],
            ".separator |\n.import '{file}' {table}",
        )
    return database
