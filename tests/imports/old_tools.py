"""Running Flume and Storm, and comparing what has landed."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from devtools.daemon import QUICK_JVM
from devtools.maven import class_path
from devtools.paths import JAVA_MODULES
from support.lake import Lake
from support.waiting import PATIENCE_SECONDS, wait_until

# Its offset is no whole hour.
ZONE = "Asia/Kathmandu"

Wait = Callable[[Callable[[], object], str], None]


@contextmanager
def running(module: str, log: Path, *arguments: object) -> Iterator[Wait]:
    """Gives a way to wait for the program's work. In the end it is stopped as an operator would."""
    jars = class_path(JAVA_MODULES / module)
    options = [*QUICK_JVM, "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Xmx1g"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["java", *options, f"-Djava.io.tmpdir={log.parent}", "-cp", jars, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=log.parent,
        )

    def wait(condition: Callable[[], object], what: str) -> None:
        wait_until(lambda: process.poll() is not None or condition(), what)
        assert process.poll() is None, log.read_text(errors="replace")[-3000:]

    try:
        yield wait
        if module == "flume":
            process.terminate()
        process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.kill()


def contents(lake: Lake, number: str) -> dict[str, Counter[str]]:
    """The lines or records below each path, in whose name what matches `number` is a #."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for name in lake.files():
        file = lake / name
        if name.startswith("sequence"):
            read = json.loads(file.do("read-sequence", 1 << 40))
            kind = (read["key"], read["value"], read["compression"])
            records = [repr((kind, record)) for record in read["records"]]
        else:
            records = [repr(line) for line in file.do("decode").splitlines(keepends=True)]
        found[re.sub(number, "#", name)].update(records)
    return dict(found)
