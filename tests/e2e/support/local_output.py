"""What a run left in a local destination, read without Hadoop's client."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def in_order(records: Iterable[Any]) -> list[Any]:
    return sorted(records, key=lambda record: json.dumps(record, sort_keys=True))


def lines_in(directory: Path | str) -> list[bytes]:
    files = Path(directory).glob("[!.]*")
    return sorted(line for path in files for line in path.read_bytes().split(b"\n")[:-1])


def landed(directory: Path | str) -> list[Any]:
    """Its JSON records, in a fixed order."""
    return in_order(map(json.loads, lines_in(directory)))
