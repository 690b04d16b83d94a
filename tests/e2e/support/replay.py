"""A seeded workload, and the strict replay of the records that it makes."""

import random
import re
from collections import Counter, defaultdict
from typing import Any

from .databases import MySqlDatabase

Row = frozenset[tuple[str, object]]
Tables = dict[str, Counter[Row]]


def replay(records: list[Any]) -> Tables:
    """The rows of each table. A change to a row that is not there, exactly so, fails."""
    tables: Tables = defaultdict(Counter)
    for record in records:
        kind, name = record["type"], record["table"]
        if kind in ("update", "delete"):
            row = frozenset({**record["data"], **record.get("old", {})}.items())
            assert tables[name][row] > 0, f"no row for {record}"
            tables[name][row] -= 1
        if kind in ("update", "insert", "bootstrap-insert"):
            tables[name][frozenset(record["data"].items())] += 1
        elif kind in ("table-drop", "table-truncate", "bootstrap-start"):
            tables.pop(name, None)
        elif kind == "table-rename":
            tables[record["to"]["table"]] = tables.pop(name, Counter())
        elif kind == "table-alter":
            tables[name] = _altered(tables[name], record["sql"])
    return {name: +rows for name, rows in tables.items() if +rows}


def _altered(rows: Counter[Row], sql: str) -> Counter[Row]:
    added = {(c, int(v)) for c, v in re.findall(r"ADD COLUMN (\w+) INT DEFAULT (\d+)", sql)}
    dropped = re.findall(r"DROP COLUMN (\w+)", sql)
    return Counter(
        frozenset(cell for cell in row | added if cell[0] not in dropped) for row in rows.elements()
    )


def contents(database: MySqlDatabase) -> Tables:
    tables = {}
    with database.connect() as connection, connection.cursor() as cursor:
        for name in database.tables():
            cursor.execute(f"SELECT * FROM `{name}`")
            columns = [column[0] for column in cursor.description]
            tables[name] = Counter(frozenset(zip(columns, r, strict=True)) for r in cursor)
    return {name: rows for name, rows in tables.items() if rows}


def assert_replays(records: list[Any], database: MySqlDatabase) -> None:
    replayed, actual = replay(records), contents(database)
    assert replayed.keys() == actual.keys()
    for name, rows in actual.items():
        missing, extra = list(rows - replayed[name]), list(replayed[name] - rows)
        assert (missing[:3], extra[:3]) == ([], []), name


class Workload:
    """Changes tables with a whole number for a key, a key of text and a number, and no key."""

    def __init__(self, database: MySqlDatabase, seed: int, rows: int) -> None:
        self._random = random.Random(seed)
        self._ids = 2 * rows
        self._connection = database.connect()
        self._run = self._connection.cursor().execute
        keys = {"by_id": ", PRIMARY KEY (id)", "by_tag": ", PRIMARY KEY (tag, id)", "keyless": ""}
        self._added: dict[str, list[str]] = {name: [] for name in keys}
        for name, key in keys.items():
            self._run(
                f"CREATE TABLE {name} (id INT NOT NULL, tag VARCHAR(8) CHARSET latin1 NOT NULL,"
                f" amount DECIMAL(9,2){key}, KEY by_range (id))"
            )
            self._insert(name, rows if key else rows // 10)

    def close(self) -> None:
        self._connection.close()

    def step(self) -> None:
        table = self._random.choice(list(self._added))
        if self._random.random() < 0.02:
            self._alter(table)
            return
        self._run("BEGIN")
        for _ in range(self._random.randint(1, 4)):
            self._change(self._random.choice(list(self._added)))
        if self._random.random() < 0.2:
            self._run("SAVEPOINT s")
            self._change(table)
            self._run("ROLLBACK TO s")
        self._run("ROLLBACK" if self._random.random() < 0.15 else "COMMIT")

    def _id(self) -> int:
        return self._random.randrange(-self._ids // 2, self._ids // 2)

    def _tag(self) -> str:
        """Their order is not that of their bytes."""
        return "".join(self._random.choices("aBcDéÖz_", k=2))

    def _insert(self, table: str, count: int) -> None:
        rows = (f"({self._id()}, '{self._tag()}', {self._id() / 100})" for _ in range(count))
        self._run(f"INSERT IGNORE INTO {table} (id, tag, amount) VALUES {','.join(rows)}")

    def _change(self, table: str) -> None:
        first = self._id()
        rows = f"WHERE id BETWEEN {first} AND {first + 12}"
        change = self._random.choice(
            [
                None,
                f"DELETE FROM {table} {rows}",
                f"UPDATE {table} SET amount = amount + 1 {rows}",
                f"UPDATE IGNORE {table} SET id = -id, tag = '{self._tag()}' {rows}",
            ]
        )
        if change:
            self._run(change)
        else:
            self._insert(table, 6)

    def _alter(self, table: str) -> None:
        added = self._added[table]
        if self._random.random() < 0.3:
            new_name = f"{self._random.choice('az')}{self._random.getrandbits(32)}"
            self._run(f"RENAME TABLE {table} TO {new_name}")
            self._added[new_name] = self._added.pop(table)
        elif added and self._random.random() < 0.5:
            self._run(f"ALTER TABLE {table} DROP COLUMN {added.pop(0)}")
        else:
            added.append(f"c{self._random.getrandbits(32)}")
            self._run(f"ALTER TABLE {table} ADD COLUMN {added[-1]} INT DEFAULT 7 AFTER id")
