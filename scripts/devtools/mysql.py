"""Oracle's MySQL, which `./dev test-mysql` installs."""

import getpass
import subprocess

from .daemon import run_step
from .mariadb import MariaDb
from .paths import BUILD

_SMALL = ("--innodb-redo-log-capacity=128M", "--performance-schema=OFF", "--mysqlx=OFF")


class MySql(MariaDb):
    """It has GTIDs, unless `options` has `--gtid-mode=OFF`."""

    program = BUILD / "mysql/bin/mysqld"
    own_options = (*_SMALL, "--gtid-mode=ON", "--enforce-gtid-consistency=ON")

    def initialize(self) -> None:
        run_step(
            [
                *(self.program, "--no-defaults", "--initialize-insecure", *_SMALL),
                *(f"--user={getpass.getuser()}", f"--datadir={self.data}"),
            ]
        )

    def prepare(self) -> list[str]:
        # It takes a killed server that nobody has waited for to be running still.
        (self.data / "socket.lock").unlink(missing_ok=True)
        return super().prepare()

    def is_ready(self) -> bool:
        """After one login over TLS, clients that lack RSA can log in without it."""
        login = self.client("--ssl", "--execute=DO 1")
        return super().is_ready() and subprocess.run(login, capture_output=True).returncode == 0
