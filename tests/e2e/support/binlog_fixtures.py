"""The servers of the mysql spout's tests: MariaDB, or MySQL under `./dev test-mysql`."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from devtools.mariadb import MariaDb
from devtools.mysql import MySql

from .binlog import IS_MARIADB, Landing
from .databases import MySqlDatabase
from .program import Outfall

SERVER = MariaDb if IS_MARIADB else MySql
# The tests kill processes, never the machine.
NO_SYNCS = ("--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0")


@pytest.fixture(scope="session")
def empty_data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A data directory to copy, which is quicker than making one."""
    server = SERVER(tmp_path_factory.mktemp("empty"))
    server.initialize()
    (server.data / "auto.cnf").unlink(missing_ok=True)  # MySQL's own UUID.
    return server.data


@contextlib.contextmanager
def _serving(empty_data: Path, directory: Path, *options: str) -> Iterator[MariaDb]:
    server = SERVER(directory, options=[*NO_SYNCS, *options])
    shutil.copytree(empty_data, server.data)
    with server:
        yield server
    shutil.rmtree(directory)


@pytest.fixture(scope="session")
def common_server(empty_data: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[MariaDb]:
    """Serves one test at a time, which may change its settings for a while, or purge its binlog."""
    with _serving(empty_data, tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def new_server(empty_data: Path, tmp_path: Path) -> Iterator[Callable[..., MariaDb]]:
    """Starts a server with those options."""
    with contextlib.ExitStack() as servers:
        names = (tmp_path / f"server{number}" for number in range(10))
        yield lambda *options: servers.enter_context(_serving(empty_data, next(names), *options))


@pytest.fixture
def db(common_server: MariaDb) -> Iterator[MySqlDatabase]:
    with MySqlDatabase(common_server.url).sibling() as database:
        yield database


@pytest.fixture
def landing(outfall: Outfall, db: MySqlDatabase, tmp_path: Path) -> Landing:
    return Landing(outfall, tmp_path / "lake", db.url)
