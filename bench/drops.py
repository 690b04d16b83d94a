"""Seeded files of pipe-delimited lines, made once and kept where the FTP server finds them."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .measure import RunError
from .testbed import DROPS, TOOLS, Output, java, read_into_cache

DATE = "20200301"


@dataclass(frozen=True)
class Drop:
    """The files of /CITY/DATE. With the extension gz they are compressed."""

    files: int
    lines_per_file: int
    subscribers: int
    extension: str = "gz"

    @property
    def city(self) -> str:
        return f"{self.files}x{self.lines_per_file}-{self.subscribers}-{self.extension}"

    @property
    def directory(self) -> Path:
        return DROPS / self.city / DATE

    @property
    def lines(self) -> int:
        return self.files * self.lines_per_file

    def make(self) -> list[Path]:
        """Writes the files unless this generator already has, and reads them into the cache."""
        if not self._note.exists():
            print(f"writing the files of {self.city}", file=sys.stderr)
            shutil.rmtree(self.directory.parent, ignore_errors=True)
            shape = (self.files, self.lines_per_file, self.subscribers, self.extension)
            arguments = map(str, (self.directory, *shape, self._totals))
            command = [*java(TOOLS, "-XX:+UseSerialGC"), "CallRecords", *arguments]
            self._note.write_bytes(subprocess.check_output(command))
            os.sync()
        files = sorted(self.directory.iterdir())
        for file in files:
            read_into_cache(file)
        return files

    def output(self, figures: dict[str, float] | None = None) -> Output:
        """Of a run that has read it all."""
        return Output(self.lines, int(self._note.read_text()), 0, self.files, figures or {})

    def check_totals(self, found: Iterable[str]) -> None:
        """`found` has a line for each subscriber, in any order: the IMSI and its count."""
        with self._totals.open() as wanted:
            if _digest(found) != _digest(wanted):
                raise RunError(f"the totals are not those of {self._totals}")

    @property
    def _totals(self) -> Path:
        return DROPS / self.city / "totals"

    @property
    def _note(self) -> Path:
        """Holds the bytes of the lines, and is named after the generator's source."""
        source = (TOOLS / "CallRecords.java").read_bytes()
        return DROPS / self.city / hashlib.sha256(source).hexdigest()


# Line by line, since this process's peak memory is the least that its children can report.
def _digest(lines: Iterable[str]) -> int:
    return sum(hash(" ".join(line.split())) for line in lines)
