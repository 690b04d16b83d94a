"""The three databases, each through its own command-line client."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from devtools.daemon import USER
from devtools.mariadb import MariaDb

from .measure import RunError
from .testbed import Testbed

KINDS = ("mariadb", "postgres", "sqlite")


@dataclass(frozen=True)
class Database:
    url: str
    client: list[str]  # Runs the statement that follows, and prints rows as bare lines.
    load: str  # Its own bulk load of the pipe-delimited {file} into {table}.
    pid: int | None = None

    def command(self, statement: str) -> list[str]:
        return [*self.client, *statement.splitlines()]

    def rows(self, statement: str) -> Iterator[str]:
        with subprocess.Popen(self.command(statement), stdout=subprocess.PIPE, text=True) as client:
            assert client.stdout
            yield from client.stdout
        if client.returncode != 0:
            raise RunError(f"the database refused {statement}")

    def run(self, *statements: str) -> list[str]:
        """Returns the words that they print."""
        return [word for one in statements for row in self.rows(one) for word in row.split()]


def empty_mariadb(server: MariaDb) -> Database:
    database = Database(
        server.url,
        server.client("--skip-column-names", "--quick", USER, "--execute"),
        "LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table} FIELDS TERMINATED BY '|'",
        server.daemon.pid,
    )
    database.run(f"DROP DATABASE {USER}; CREATE DATABASE {USER}")
    return database


def empty_database(bed: Testbed, kind: str) -> Database:
    if kind == "mariadb":
        database = empty_mariadb(bed.mariadb)
    elif kind == "postgres":
        database = Database(
            bed.postgres.url,
            bed.postgres.client("-qAt", "--field-separator= ", "--command"),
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
            ["sqlite3", "-bail", "-separator", " ", str(file)],
            ".separator |\n.import '{file}' {table}",
        )
    return database
