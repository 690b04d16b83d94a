"""PostgreSQL."""

import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .accounts import unprivileged
from .daemon import USER, SingleServer, run_step
from .paths import PACKAGES


def _program(name: str) -> str:
    return str(max(PACKAGES.glob(f"usr/lib/postgresql/*/bin/{name}")))


class Postgres(SingleServer):
    """The user `outfall` is the superuser. `settings` override postgresql.conf."""

    def __init__(
        self, directory: Path, *, port: int | None = None, settings: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(directory, port)
        self.data = self.directory / "data"
        self.settings = settings or {}  # May be changed before the next start.

    @property
    def url(self) -> str:
        return f"postgresql://{USER}:{self.password}@{self.address}/postgres"

    @property
    def environment(self) -> dict[str, str]:
        return {"POSTGRES_URL": self.url}

    def client(self, *arguments: str) -> list[str]:
        """The command line of psql, logged in."""
        return [_program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", self.url, *arguments]

    def prepare(self) -> list[str]:
        if not self.data.exists():
            password = self.directory / "initial-password"
            password.write_text(self.password)
            login = (f"--username={USER}", f"--pwfile={password}", "--auth=scram-sha-256")
            text = ("--encoding=UTF8", "--locale=C.UTF-8")
            run_step(unprivileged(_program("initdb"), "--no-sync", *login, *text, self.data))
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": str(self.port),
            "unix_socket_directories": "",
            "jit": "off",
            **self.settings,
        }
        options = (f"--{name}={value}" for name, value in settings.items())
        return unprivileged(_program("postgres"), "-D", self.data, *options)

    def is_ready(self) -> bool:
        probe = [_program("pg_isready"), "--quiet", f"--dbname={self.url}"]
        return subprocess.run(probe, check=False).returncode == 0

    def stop(self) -> None:
        # As abrupt as SIGKILL, which would leave its shared memory behind.
        self.daemon.send(signal.SIGCONT)
        self.daemon.stop(signal.SIGQUIT)
