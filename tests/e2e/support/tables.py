"""Landing JSON records as tables, and reading Parquet back with pyarrow and DuckDB."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from .lake import Lake
from .records import write_lines


def json_lines(records: Iterable[object]) -> list[bytes]:
    """Text stands for itself."""
    return [(each if isinstance(each, str) else json.dumps(each)).encode() for each in records]


def add_file(directory: Path, records: Iterable[object]) -> Path:
    """Returns the directory, which has one more file for a `land` to take."""
    directory.mkdir(exist_ok=True)
    write_lines(directory / f"{len(list(directory.iterdir()))}.json", json_lines(records))
    return directory


def parquet_files(lake: Lake) -> list[Any]:
    return [
        pq.ParquetFile(pa.BufferReader(lake.stored(name)), page_checksum_verification=True)
        for name in lake.files()
    ]


def by_pyarrow(lake: Lake) -> list[Any]:
    """The rows of each file in turn, with that file's columns."""
    return [row for file in parquet_files(lake) for row in _rows(file.read())]


def by_duckdb(lake: Lake) -> list[Any]:
    """The rows of all files as one table, in the order of the files."""
    with tempfile.TemporaryDirectory() as copies, duckdb.connect() as database:
        for number, name in enumerate(lake.files()):
            Path(copies, f"{number:06}.parquet").write_bytes(lake.stored(name))
        files = database.read_parquet(f"{copies}/*.parquet", union_by_name=True)
        return _rows(files.to_arrow_table())


def without_nulls(value: Any) -> Any:
    """In a table, a field that is missing and one that is null are the same."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _rows(table: Any) -> list[Any]:
    return list(without_nulls(table.to_pylist(maps_as_pydicts="strict")))
