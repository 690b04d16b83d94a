"""A sink's files as a table."""

import uuid
from pathlib import Path
from typing import Any

from support.program import Outfall

from .session import Spark


class Table:
    """Made with exactly the statements that `outfall ddl` prints for the topology's one sink."""

    def __init__(self, spark: Spark, outfall: Outfall, topology: Path, dialect: str) -> None:
        self._spark = spark
        self.name = f"t_{uuid.uuid4().hex}"
        self.ddl = outfall.run(
            "ddl", topology, "--dialect", dialect, "--table", self.name
        ).stdout.decode()
        self.refresh()

    def refresh(self) -> None:
        """Runs the statements, which find new partitions, and forgets the files seen so far."""
        *statements, rest = self.ddl.split(";\n")
        assert all(line.startswith("--") for line in rest.splitlines() if line)
        for statement in (*statements, f"REFRESH TABLE {self.name}"):
            self._spark.sql(statement)

    def select(self, columns: str = "*", clauses: str = "") -> list[dict[str, Any]]:
        return self._spark.sql(f"SELECT {columns} FROM {self.name} {clauses}")
