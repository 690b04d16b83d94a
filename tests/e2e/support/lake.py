"""A destination, local or in HDFS, as Hadoop's client sees it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from .hadoop import HadoopClient
from .program import Run
from .records import assert_same_records, split_lines

STAGING = ".outfall-staging"


class Lake:
    """File names are relative to `url`. A Lake can stand for its URL on a command line."""

    def __init__(self, hadoop: HadoopClient, url: str) -> None:
        self._hadoop = hadoop
        self.url = url
        self.path = urlsplit(url).path

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "Lake":
        return Lake(self._hadoop, f"{self.url}/{name}")

    def do(self, operation: str, *arguments: object) -> bytes:
        """Runs an operation of HadoopClient.java on this path."""
        return self._hadoop(operation, self.url, *arguments)

    @property
    def state(self) -> "Lake":
        """Where `land` keeps its ledger."""
        return self / ".outfall/land"

    def entries(self) -> list[tuple[str, bool, int]]:
        """The name, whether it is a directory, and the size of everything below, hidden or not."""
        return sorted(map(tuple, json.loads(self.do("walk"))))

    def sizes(self) -> dict[str, int]:
        """The data files that Hive would read."""
        return {
            name: size
            for name, is_directory, size in self.entries()
            if not is_directory
            and not name.endswith(".lzo.index")
            and not any(part.startswith((".", "_")) for part in name.split("/"))
        }

    def files(self) -> list[str]:
        return list(self.sizes())

    def stat(self, name: str) -> Any:
        return json.loads((self / name).do("stat"))

    def stored(self, name: str) -> bytes:
        return (self / name).do("read")

    def read(self, name: str) -> list[bytes]:
        """A file's records, through the codec that Hadoop picks by its extension."""
        return split_lines((self / name).do("decode"))

    def records(self) -> list[bytes]:
        return [record for name in self.files() for record in self.read(name)]

    def count(self) -> int:
        """How many lines are visible. Unlike records(), it allows a synced file to be growing."""
        return sum((self / name).do("decode").count(b"\n") for name in self.files())

    def wait_for(self, run: Run, records: int) -> None:
        run.wait_for(lambda: self.count() >= records, f"{records} visible records")

    def partitions(self) -> dict[str, list[bytes]]:
        """The sorted records of each directory."""
        found = defaultdict(list)
        for name in self.files():
            found[str(PurePosixPath(name).parent)].extend(self.read(name))
        return {directory: sorted(records) for directory, records in found.items()}

    def staged(self) -> list[str]:
        """The files and the run directories in staging."""
        entries = (self / STAGING).entries()
        return [name for name, is_directory, _ in entries if not is_directory or "/" in name]

    def has_staged_file(self) -> bool:
        return bool((self / STAGING).files())

    def rejected(self) -> list[Any]:
        return [json.loads(line) for line in (self.state / "rejected").records()]

    def assert_landed(self, expected: Iterable[bytes]) -> None:
        """Exactly these records are published, and no run has left anything behind."""
        assert_same_records(self.records(), expected)
        assert self.staged() == []
        assert (self.state / "runs").entries() == []
