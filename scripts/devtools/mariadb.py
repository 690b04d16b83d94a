"""MariaDB, with a binary log of rows."""

import getpass
import socket
from collections.abc import Sequence
from pathlib import Path

from .daemon import USER, SingleServer, run_step
from .paths import PACKAGES

_BASE = PACKAGES / "usr"


class MariaDb(SingleServer):
    """The user `outfall` may do anything, and has a database of that name.

    `options` are the server's, and override ours: `--server-id=2`, `--binlog-format=STATEMENT`.
    Another server of the family overrides `program`, `own_options` and `initialize`.
    """

    program = _BASE / "sbin/mariadbd"
    own_options: Sequence[str] = (
        f"--basedir={_BASE}",
        "--binlog-format=ROW",
        "--innodb-log-file-size=16M",
        "--aria-pagecache-buffer-size=4M",
    )

    def __init__(
        self, directory: Path, *, port: int | None = None, options: Sequence[str] = ()
    ) -> None:
        super().__init__(directory, port)
        self.data = self.directory / "data"
        self.options = options  # May be changed before the next start.

    @property
    def url(self) -> str:
        return f"mysql://{USER}:{self.password}@{self.address}/{USER}"

    @property
    def environment(self) -> dict[str, str]:
        return {"MYSQL_URL": self.url}

    def client(self, *arguments: str) -> list[str]:
        """The command line of MariaDB's own client, logged in."""
        return [
            *(str(_BASE / "bin/mariadb"), "--no-defaults", "--host=127.0.0.1"),
            *(f"--port={self.port}", f"--user={USER}", f"--password={self.password}", *arguments),
        ]

    def initialize(self) -> None:
        """Makes the system tables in `data`."""
        # The script cannot take a path with a space in it.
        run_step(
            [
                *("env", "-C", _BASE, "bin/mariadb-install-db", "--no-defaults", "--basedir=."),
                *(f"--datadir={self.data}", "--skip-test-db", "--skip-name-resolve"),
                "--innodb-log-file-size=16M",
            ]
        )

    def prepare(self) -> list[str]:
        first = self.directory / "first.sql"
        first.write_text(
            "SET sql_log_bin = 0;\n"
            f"CREATE DATABASE IF NOT EXISTS {USER};\n"
            f"CREATE USER IF NOT EXISTS {USER} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n"
        )
        if not self.data.exists():
            self.initialize()
        return [
            *(str(self.program), "--no-defaults", f"--user={getpass.getuser()}"),
            *(f"--datadir={self.data}", f"--init-file={first}"),
            *("--socket=socket", "--pid-file=pid"),  # In `data`: a socket's path must be short.
            *("--bind-address=127.0.0.1", f"--port={self.port}", "--skip-name-resolve"),
            *("--server-id=1", "--log-bin=binlog", "--binlog-row-metadata=FULL"),
            *("--character-set-server=utf8mb4", "--max-allowed-packet=256M"),
            *self.own_options,
            *self.options,
        ]

    def is_ready(self) -> bool:
        """It listens early, and greets once it has run the first statements."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
            return bool(connection.recv(1))
