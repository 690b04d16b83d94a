"""A topology that writes a folder's records to a database."""

import json
from pathlib import Path
from typing import Any

from .databases import Database
from .program import Outfall, Run


class SqlJob:
    """By default, JSON lines go to the table `t`."""

    def __init__(self, outfall: Outfall, directory: Path, database: Database) -> None:
        self.outfall = outfall
        self.database = database
        self.kind = database.kind
        self.query = database.query
        self.state = directory / "state"
        self.source = directory / "source"
        self.source.mkdir()
        self._files = 0

    def add(self, *records: object) -> None:
        self.add_lines(*map(json.dumps, records))

    def add_lines(self, *lines: str) -> None:
        """Adds a file, which appears whole and sorts after the others."""
        self._files += 1
        partial = self.source.with_suffix(".partial")
        partial.write_text("".join(f"{line}\n" for line in lines))
        partial.rename(self.source / f"{self._files:05}")

    def topology(
        self,
        name: str = "test",
        parse: object = "json",
        before: dict[str, object] | None = None,
        watch: bool = False,
        **options: object,
    ) -> Path:
        """`before` is a bolt on the way, and `options` are the sql bolt's."""
        spout = {"type": "files", "url": self.source, "parallelism": 1, "watch": watch}
        sink = {"type": "sql", "input": "in", "url": self.database, "table": "t", **options}
        bolts = {"out": sink}
        if before:
            bolts = {"before": {**before, "input": "in"}, "out": {**sink, "input": "before"}}
        return self.outfall.topology(
            name,
            state=self.state,
            commit_every="100ms" if watch else "1m",
            spouts={"in": {**spout, "parse": parse} if parse else spout},
            bolts=bolts,
        )

    def run(self, command: str = "run", expect: int = 0, **options: Any) -> Run:
        return self.outfall.run(command, self.topology(**options), expect=expect)

    def start(self, **options: Any) -> Run:
        return self.outfall.start("run", self.topology(**options))

    def rows(self, columns: str) -> list[tuple[Any, ...]]:
        return self.query(f"SELECT {columns} FROM t ORDER BY 1")

    def rejected(self) -> list[Any]:
        files = sorted((self.state / "rejected").glob("*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    def quoted(self, name: str) -> str:
        mark = "`" if self.kind == "mariadb" else '"'
        return mark + name.replace(mark, 2 * mark) + mark

    def state_text(self) -> str:
        files = (file for file in self.state.rglob("*") if file.is_file())
        return "".join(file.read_text(errors="replace") for file in files)
