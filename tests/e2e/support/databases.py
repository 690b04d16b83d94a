"""New databases, read with clients that share no code with Outfall."""

import abc
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import psycopg
import pymysql

from .topics import unique_name


class Database(abc.ABC):
    """`kind` is mariadb, postgres or sqlite. Values stand in a statement as `%s`."""

    kind: str

    def __init__(self, url: str) -> None:
        self.url = url
        self.name = urlsplit(url).path[1:]
        self.password = urlsplit(url).password

    def __str__(self) -> str:
        return self.url

    @abc.abstractmethod
    def connect(self) -> Any:
        """A connection of the test's own, on which each statement commits."""

    @abc.abstractmethod
    def tables(self) -> set[str]: ...

    def query(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        """Runs any statement, on a new connection: the server may have restarted."""
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(*self._bound(statement, values))
            return list(map(tuple, cursor.fetchall())) if cursor.description else []

    def _bound(self, statement: str, values: Sequence[object]) -> tuple[Any, ...]:
        return statement, values or None


class ServedDatabase(Database):
    _drop = "DROP DATABASE IF EXISTS {}"

    @contextmanager
    def sibling(self) -> Iterator[Self]:
        """A new database on the same server, dropped afterwards."""
        name = unique_name().replace("-", "_")
        self.query(f"CREATE DATABASE {name}")
        try:
            yield type(self)(urlsplit(self.url)._replace(path=name).geturl())
        finally:
            self.query(self._drop.format(name))


class MySqlDatabase(ServedDatabase):
    kind = "mariadb"

    def connect(self) -> Any:
        url = urlsplit(self.url)
        return pymysql.connect(
            host=url.hostname,
            port=url.port or 0,
            user=url.username,
            password=url.password or "",
            database=self.name,
            autocommit=True,
            ssl_disabled=True,  # Loading the system's authorities takes longer than the test.
        )

    def tables(self) -> set[str]:
        return {name for (name,) in self.query("SHOW TABLES")}


class PostgresDatabase(ServedDatabase):
    kind = "postgres"
    _drop = "DROP DATABASE IF EXISTS {} WITH (FORCE)"

    def connect(self) -> Any:
        return psycopg.connect(self.url, autocommit=True)

    def tables(self) -> set[str]:
        listing = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema"
        return {name for (name,) in self.query(listing)}


class SqliteDatabase(Database):
    kind = "sqlite"

    def __init__(self, path: Path) -> None:
        super().__init__(f"sqlite://{path}")
        self.path = path

    def connect(self) -> Any:
        return sqlite3.connect(self.path, timeout=60, isolation_level=None)

    def tables(self) -> set[str]:
        return {name for (name,) in self.query("SELECT name FROM sqlite_schema WHERE type='table'")}

    def _bound(self, statement: str, values: Sequence[object]) -> tuple[Any, ...]:
        return statement.replace("%s", "?") if values else statement, values
