"""Refuses an #include that points the wrong way between the parts of the program."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "outfall"  # include/outfall/, which uses nothing.
COMMON = {PUBLIC, "base"}

# The parts under src/, and what each may use besides itself and COMMON.
MAY_USE = {
    "base": set(),
    "api": set(),
    "components": set(),
    "net": set(),
    "store": {"net"},
    "redis": set(),
    "schema": set(),
    "format": {"schema", "codec"},
    "codec": set(),
    "config": {"store"},
    "import": {"config"},
    "mysql": set(),
    "ledger": {"store"},
    "engine": {"ledger", "store"},
    "monitor": {"engine", "ledger", "store"},
    "sink": {"store", "schema", "format", "codec"},
    "connectors": {"net", "store", "redis", "schema", "format", "codec", "mysql"},
    "library": {"store", "codec", "config", "engine", "monitor", "sink", "connectors"},
    "storm": {"net", "store", "config"},
    "cli": {
        "import",
        "storm",
        "store",
        "schema",
        "format",
        "codec",
        "config",
        "ledger",
        "engine",
        "monitor",
        "sink",
        "library",
    },
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+/[^">]+)[">]')


def may_include(source: Path, header: Path) -> bool:
    """`source` is relative to src/ or include/, and `header` is as written."""
    part, used = source.parts[0], header.parts[0]
    if ".." in header.parts:
        return False
    if used != PUBLIC and used not in MAY_USE:
        return True  # A library's header.
    if part == PUBLIC:
        return used == PUBLIC
    if source.stem.endswith("_test") or "testing" in source.parts:
        return True  # A test may put real neighbours around its part.
    if "testing" in header.parts:
        return False
    if part == used == "connectors":
        return source.parts[1] == header.parts[1]
    return used == part or used in COMMON | MAY_USE.get(part, set())


def violations(path: Path) -> Iterator[str]:
    source = Path(*Path(os.path.relpath(path)).parts[1:])
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if (found := INCLUDE.match(line)) and not may_include(source, Path(found[1])):
            yield f"{path}:{number}: {source.parent} may not include {found[1]}"


if __name__ == "__main__":
    problems = [problem for name in sys.argv[1:] for problem in violations(Path(name))]
    sys.exit("\n".join(problems) or 0)
