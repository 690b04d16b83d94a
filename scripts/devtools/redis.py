"""Redis."""

from collections.abc import Sequence
from pathlib import Path

from .daemon import SingleServer
from .paths import PACKAGES


class Redis(SingleServer):
    """Asks for a password, and saves nothing: it is empty after a restart.

    `options` are the server's, and override ours: `("--appendonly", "yes")`.
    """

    def __init__(
        self, directory: Path, *, port: int | None = None, options: Sequence[str] = ()
    ) -> None:
        super().__init__(directory, port)
        self._options = options

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{self.address}"

    @property
    def environment(self) -> dict[str, str]:
        return {"REDIS_URL": self.url}

    def prepare(self) -> list[str]:
        return [
            *(str(PACKAGES / "usr/bin/redis-server"), "--dir", str(self.directory), "--save", ""),
            *("--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password),
            *self._options,
        ]
