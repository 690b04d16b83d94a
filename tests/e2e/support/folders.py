"""Folders that an FTP or SFTP server serves."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .topics import unique_name

_LONG_AGO = 1_600_000_000


@dataclass(frozen=True)
class Folder:
    """`path` is where `url` lies on this machine. `options` are what a spout needs to get in."""

    url: str
    path: Path
    options: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.url

    def put(self, name: str, content: bytes) -> Path:
        """Adds a file whose upload ended long ago."""
        file, unseen = self.path / name, self.path.with_suffix(".upload")
        unseen.write_bytes(content)
        os.utime(unseen, (_LONG_AGO, _LONG_AGO))
        file.parent.mkdir(parents=True, exist_ok=True)
        return unseen.replace(file)

    @contextmanager
    def child(self) -> Iterator["Folder"]:
        """A new folder in this one, removed afterwards."""
        name = unique_name()
        (self.path / name).mkdir()
        try:
            yield Folder(f"{self.url}/{name}", self.path / name, self.options)
        finally:
            shutil.rmtree(self.path / name, ignore_errors=True)
