"""A MariaDB with a table of orders, the binlog that made it, and what must come out of each."""

import functools
import os
import sys
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pymysql

from devtools.daemon import USER, run_step
from devtools.mariadb import MariaDb
from devtools.paths import ROOT

from ..measure import RunError
from ..testbed import Output, Testbed, java

TRANSACTIONS_PER_MEGABYTE = 20  # Of the benchmark's size.
REHEARSAL_SHARE = 0.1
# A larger heap would not make it faster, and would count against it.
DEBEZIUM_JVM = ("-XX:+UseParallelGC", "-Xmx512m")

TABLE = """CREATE TABLE orders (
    id BIGINT PRIMARY KEY, customer INT, status ENUM('new', 'shipped'), amount DECIMAL(10,2),
    items SMALLINT, city VARCHAR(30), note VARCHAR(100), created DATETIME(3))"""
NEW_ROW = """n id, CRC32(n) % 1000000 customer, 'new' status,
    CAST(CRC32(-n) % 100000 / 100 AS DECIMAL(10,2)) amount, 1 + n % 9 items,
    ELT(1 + n % 4, 'Lisbon', 'Köln', 'Nairobi', 'San Francisco') city,
    CONCAT('leave parcel ', MD5(n), ' at the door') note,
    CAST('2026-03-01' + INTERVAL n * 1001000 MICROSECOND AS DATETIME(3)) created"""
# Each transaction adds eight rows, ships three and deletes one.
WORKLOAD = f"""BEGIN NOT ATOMIC FOR t IN 0..{{transactions}} - 1 DO
    START TRANSACTION;
    INSERT INTO orders SELECT {NEW_ROW} FROM (SELECT t * 8 + seq n FROM seq_0_to_7) numbers;
    UPDATE orders SET status = 'shipped', amount = amount + 1 WHERE id BETWEEN t*8 + 1 AND t*8 + 3;
    DELETE FROM orders WHERE id = t * 8;
    COMMIT;
END FOR; END"""
SHIPPED = "id % 8 BETWEEN 1 AND 3"


@dataclass(frozen=True)
class Digest:
    """Of records in any order: how many, and the sum of the CRC32s of their types and rows."""

    records: int
    checksum: int


@dataclass(frozen=True)
class Orders:
    database: str
    start: str  # The binlog's place before the workload.
    debezium_start: Path  # Its stored position there.
    changes: Digest
    rows: Digest


def connect(server: MariaDb, database: str) -> Any:
    return pymysql.connect(
        host="127.0.0.1",
        port=server.port,
        user=USER,
        password=server.password,
        database=database,
        autocommit=True,
    )


def debezium(server: MariaDb, mode: str, runs: Iterable[tuple[str, int, Path]]) -> list[str]:
    peers = ROOT / "bench" / "peers"
    program = java(peers / "debezium", *DEBEZIUM_JVM, resources=peers / "conf")
    return [*program, "DebeziumChanges", server.url, mode, *(str(w) for run in runs for w in run)]


@functools.cache
def mariadb(bed: Testbed) -> MariaDb:
    options = ["--innodb-buffer-pool-size=512M", "--innodb-log-file-size=256M"]
    options.append("--innodb-flush-log-at-trx-commit=0")
    return bed.enter_context(MariaDb(bed.scratch(), options=options))


@functools.cache
def loaded(bed: Testbed) -> tuple[Orders, Orders]:
    """A small database, on which a peer's JIT compiler does its work, and the one that is timed."""
    transactions = bed.megabytes * TRANSACTIONS_PER_MEGABYTE
    print("filling the table of orders", file=sys.stderr)
    rehearsal = _load(bed, "rehearsal", int(transactions * REHEARSAL_SHARE))
    timed = _load(bed, "shop", transactions)
    os.sync()
    return rehearsal, timed


def _load(bed: Testbed, database: str, transactions: int) -> Orders:
    server, debezium_start = mariadb(bed), bed.scratch()
    with connect(server, USER) as connection, connection.cursor() as cursor:
        for statement in (f"CREATE DATABASE {database}", f"USE {database}", TABLE):
            cursor.execute(statement)
        # Both systems start at the head of a file, so neither waits for the server to search it.
        cursor.execute("FLUSH BINARY LOGS")
        cursor.execute("SHOW MASTER STATUS")
        file, offset, *_ = cursor.fetchone()
        run_step(debezium(server, "no_data", [(database, 0, debezium_start)]))
        cursor.execute(WORKLOAD.format(transactions=transactions))

        def digest(*parts: tuple[str, str]) -> Digest:
            numbers = f"SELECT CAST(seq AS SIGNED) n FROM seq_0_to_{8 * transactions - 1}"
            sums = (
                f"SELECT COUNT(*), SUM(CRC32({text})) FROM (SELECT {NEW_ROW} FROM ({numbers}) a) b"
                f" WHERE {condition}"
                for text, condition in parts
            )
            cursor.execute(" UNION ALL ".join(sums))
            return Digest(*(int(sum(column)) for column in zip(*cursor, strict=True)))

        old = """',"old":{"status":"new","amount":', amount, '}'"""
        changes = digest(
            (_text("insert", shipped="FALSE"), "TRUE"),
            (_text("update", shipped="TRUE", more=old), SHIPPED),
            (_text("delete", shipped="FALSE"), "id % 8 = 0"),
        )
        rows = digest((_text("bootstrap-insert", shipped=SHIPPED), "id % 8 > 0"))
    return Orders(database, f"{file}:{offset}", debezium_start, changes, rows)


def _text(kind: str, shipped: str, more: str = "''") -> str:
    """SQL for a record's type, and all that follows its `"data":`."""
    return f"""CONCAT('{kind}{{"id":', id, ',"customer":', customer,
        ',"status":"', IF({shipped}, 'shipped', status), '","amount":', amount + ({shipped}),
        ',"items":', items, ',"city":"', city, '","note":"', note, '","created":"', created, '"}}',
        {more}, '}}\n')"""


def checked(directory: Path, wanted: Digest) -> Output:
    files = list(directory.glob("*.json*"))
    records = checksum = 0
    for file in files:
        with file.open("rb") as lines:
            for line in lines:
                head, _, row = line.partition(b',"data":')
                checksum += zlib.crc32(head.split(b'"', 12)[11] + row)
                records += 1
    if Digest(records, checksum) != wanted:
        raise RunError(f"read back {Digest(records, checksum)}, not {wanted}")
    size = sum(file.stat().st_size for file in files)
    return Output(records, size, size, len(files))
