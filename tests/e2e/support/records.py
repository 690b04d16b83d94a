"""Making records, and comparing them."""

import random
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

EXTENSIONS = {
    "gzip": ".gz",
    "deflate": ".deflate",
    "bzip2": ".bz2",
    "snappy": ".snappy",
    "lz4": ".lz4",
    "zstd": ".zst",
    "lzo": ".lzo_deflate",
    "lzop": ".lzo",
}
CODECS = list(EXTENSIONS)
# An lzop file is readable only with its trailer, so every commit closes it.
CODECS_THAT_STAY_OPEN = [codec for codec in CODECS if codec != "lzop"]


def log_lines(count: int, tag: str = "line") -> list[bytes]:
    """Lines of about 100 bytes. They differ from each other, and from those of any other tag."""
    bits = random.Random(tag).getrandbits
    return [
        f"{tag}-{n:07} 10.0.{bits(8)}.{bits(8)} GET /catalogue/item/{bits(20)}"
        f"?session={bits(64):016x} HTTP/1.1 200 {bits(14)} Mozilla/5.0".encode()
        for n in range(count)
    ]


def noise(size: int, seed: int) -> bytes:
    """A record that no codec can shrink, with no line break."""
    return random.Random(seed).randbytes(size).translate(bytes.maketrans(b"\n\r", b"\0\1"))


def as_lines(records: Iterable[bytes]) -> bytes:
    return b"".join(record + b"\n" for record in records)


def split_lines(data: bytes) -> list[bytes]:
    *lines, rest = data.split(b"\n")
    assert not rest, f"the data ends in the middle of a record: {rest[:80]!r}"
    return lines


def write_lines(path: Path, records: Iterable[bytes]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_lines(records))
    return path


def millis(iso_time: str) -> int:
    return int(datetime.fromisoformat(iso_time).timestamp() * 1000)


def assert_same_records(actual: Iterable[bytes], expected: Iterable[bytes]) -> None:
    """Each record as often as expected, in any order."""
    have, want = Counter(actual), Counter(expected)
    missing, extra = want - have, have - want
    if missing or extra:
        raise AssertionError(
            f"of {want.total()} records, {missing.total()} are missing {_sample(missing)} "
            f"and {extra.total()} are extra {_sample(extra)}"
        )


def _sample(records: Iterable[bytes]) -> list[bytes]:
    return [record[:40] for record in sorted(records)[:3]]
