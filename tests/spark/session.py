"""Spark with Hive support, in one long-lived JVM that listens on loopback only."""

import base64
import contextlib
import json
import os
import subprocess
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from devtools.daemon import QUICK_JVM
from devtools.maven import class_path
from devtools.paths import JAVA_MODULES

# Not UTC, so that an instant and a wall-clock time cannot pass for each other.
TIME_ZONE = "America/Los_Angeles"

_PACKAGES_THAT_SPARK_OPENS = (
    "java.lang",
    "java.net",
    "java.nio",
    "sun.nio.ch",
    "sun.util.calendar",
)
_SETTINGS = {
    "user.timezone": TIME_ZONE,
    "spark.master": "local[2]",
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "spark.sql.datetime.java8API.enabled": "true",
    "spark.sql.shuffle.partitions": "2",
}
_TYPES: dict[str, Callable[[str], object]] = {
    "$Base64": base64.b64decode,
    "$BigDecimal": Decimal,
    "$Instant": datetime.fromisoformat,
    "$LocalDate": date.fromisoformat,
    "$LocalDateTime": datetime.fromisoformat,
}


class SparkError(Exception):
    """A statement failed."""


def _typed(fields: dict[str, Any]) -> object:
    for tag in fields.keys() & _TYPES.keys():
        with contextlib.suppress(
            ValueError
        ):  # A year that Python lacks is left for the test to show.
            return _TYPES[tag](fields[tag])
    return fields


class Spark:
    """Keeps its files and its log in `directory`."""

    def __init__(self, directory: Path) -> None:
        self._log = directory / "spark.log"
        settings = {**_SETTINGS, "spark.hadoop.hive.exec.scratchdir": f"{directory}/hive"}
        command = [
            *("java", *QUICK_JVM, "-Xmx2g", f"-Djava.io.tmpdir={directory}"),
            *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in _PACKAGES_THAT_SPARK_OPENS),
            *(f"-D{name}={value}" for name, value in settings.items()),
            *("-cp", class_path(JAVA_MODULES / "spark"), "SparkSql"),
        ]
        with self._log.open("wb") as log:
            self._jvm = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=directory,
                env={**os.environ, "LC_ALL": "C.UTF-8", "SPARK_LOCAL_IP": "127.0.0.1"},
            )

    def sql(self, statement: str) -> list[dict[str, Any]]:
        """The rows, with structs and maps as dictionaries."""
        requests, replies = self._jvm.stdin, self._jvm.stdout
        assert requests
        assert replies
        requests.write(json.dumps(statement).encode() + b"\n")
        requests.flush()
        line = replies.readline()
        assert line, f"Spark's JVM died: {self._log.read_text()[-2000:]}"
        reply = json.loads(line, object_hook=_typed)
        if "error" in reply:
            raise SparkError(f"{reply['error']}\nin: {statement}")
        return list(reply["rows"])

    def close(self) -> None:
        self._jvm.communicate()
