"""Gives an example what it speaks of, on the loopback servers and in a scratch folder."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

from devtools.daemon import free_port

from .manual import Example, examples, topologies
from .program import Outfall
from .topics import unique_name
from .waiting import PATIENCE_SECONDS

RECORD = {
    "id": 7,
    "ts": "2026-03-01T12:00:00Z",
    "country": "NO",
    "city": "Oslo",
    "geo": {"city": "Oslo"},
    "status": 500,
    "user": "ann",
    "page": "/",
    "message": "GET /",
    "imsi": "1",
}
LINE = json.dumps(RECORD).encode()
TABLE = b"id,city\n7,Oslo\n"
FLUME_AGENT = """
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = ./logs
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = hdfs
a1.sinks.k1.channel = c1
a1.sinks.k1.hdfs.path = hdfs://namenode/flume
"""
VARIABLES = {"dest": "./lake", "source": "./logs", "state": "./state"}

_URL = re.compile(r"\b([a-z]+)://([^/\s'\"]*)([^\s'\",]*(?:,\w+(?![\w=]))*)")
_HOST_AND_PORT = re.compile(r"(?<![\w.:-])(?:[a-z][\w.-]*|\d+(?:\.\d+){3}):\d{2,5}\b")
# A login that the shared servers lack, code that is not there, or a path out of the scratch folder.
_CANNOT_RUN = re.compile(
    r"import \S+\.yaml|kerberos|security\.protocol|registry|plugins"
    r"|(?:^|[\s\"'=:])(?:/|~/|///|\.\./)\w"
)


class Stage:
    def __init__(self, request: pytest.FixtureRequest, example: Example) -> None:
        self._fixture = request.getfixturevalue
        self._outfall: Outfall = self._fixture("outfall")
        self._directory: Path = self._fixture("tmp_path")
        self._landed: set[str] = set()
        self._outfall.env = {
            "HOME": str(self._directory),
            "HADOOP_USER_NAME": "flume",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        self._write("logs/web.log", LINE + b"\n")
        self._write("drops/a.csv", TABLE)
        self._write("order.avsc", b'"bytes"')
        for script in re.findall(r"\./([\w-]+\.sh)", example.text):
            self._write(script, b"#!/bin/sh\n").chmod(0o755)
        for program in examples("python"):
            if program.page == example.page:
                self._write("split.py", program.text.encode())

    def can_run(self, text: str) -> bool:
        """Whether each server that it names has a stand-in. No other is ever contacted."""
        rest = _URL.sub(lambda url: "" if url[1] in self._servers else "unknown:99", text)
        rest = re.sub(r'"(brokers|http)": (\[.*?\]|".*?")|--http[ =]\S+', "", rest)
        return not _CANNOT_RUN.search(text) and not _HOST_AND_PORT.search(rest)

    def write_topology(self, name: str, document: Any, keep: frozenset[str] = frozenset()) -> Path:
        """With the stand-ins, and with values for the variables other than `keep`."""
        return self._write(
            name, json.dumps(self._localised(fill_variables(document, keep))).encode()
        )

    def run_command(self, command: str) -> None:
        """Runs a line that starts with `outfall`. What would run for ever is drained."""
        command = _URL.sub(self._stand_in, command)
        command = re.sub(r"(?<= )access/(?=\d)", lambda _: f"{self._topic.name}/", command)
        command = re.sub(r"--http[ =]\S+", lambda _: f"--http 127.0.0.1:{free_port()}", command)
        self._prepare(shlex.split(command, comments=True))
        program = shlex.quote(str(self._outfall.binary))
        drained = (
            f'case "$*" in *--drain*) ;; land*|run*) set -- "$@" --drain;; esac; {program} "$@"'
        )
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", f"outfall() {{ {drained}; }}\n{command}"],
            cwd=self._directory,
            env=os.environ | self._outfall.env,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode in (0, 3), f"{command}\n{done.stderr.decode()}"

    def _prepare(self, words: list[str]) -> None:
        """Makes the file or the state that the command names, unless an earlier one has."""
        if len(words) < 3 or words[2].startswith("-"):
            return
        verb, operand = words[1:3]
        sets = [word for before, word in pairwise(words) if before == "--set"]
        is_there = (self._directory / operand).exists()
        if verb == "import":
            self._write(operand, _URL.sub(self._stand_in, FLUME_AGENT).encode())
        elif operand.endswith(".yaml") and not is_there:
            named = {each["name"]: each for each in topologies().values()}
            document = named.get(Path(operand).stem, named["access-logs"])
            self.write_topology(operand, document, frozenset(each.split("=")[0] for each in sets))

        if verb in ("land", "run") and "--dry-run" not in words:
            self._landed.add(words[3] if verb == "land" else operand)
        reads_hdfs = verb == "land" and operand.startswith("hdfs:")
        if (
            verb in ("land", "run", "check", "import") and not reads_hdfs
        ) or operand in self._landed:
            return
        self._landed.add(operand)
        if operand.endswith(".yaml"):
            self._outfall.run(
                "run", operand, "--drain", "--fresh", *(f"--set={each}" for each in sets)
            )
            return
        self._outfall.run("land", "./logs", operand)
        if verb == "seek":
            self._outfall.run("land", self._topic, operand, "--drain")

    def _localised(self, value: Any, key: str = "") -> Any:
        if key == "brokers":
            return self._fixture("kafka").address
        if key == "http":
            return f"127.0.0.1:{free_port()}"
        if key in ("topics", "tables", "topic") and not isinstance(value, dict):
            names = {"topics": "_topic", "topic": "_other_topic", "tables": "_shop"}
            return getattr(self, names[key]).name + (".*" if key == "tables" else "")
        if isinstance(value, list):
            return [self._localised(item) for item in value]
        if not isinstance(value, dict):
            return _URL.sub(self._stand_in, value) if isinstance(value, str) else value
        if "redis" in value:
            value = {**value, "key": unique_name()}
            self._fixture("redis").sadd(value["key"], "1-2")
            self._fixture("redis").expire(value["key"], 600)
        return {name: self._localised(item, name) for name, item in value.items()}

    @cached_property
    def _servers(self) -> dict[str, Any]:
        """By scheme: the stand-in for a URL with that path."""
        return {
            "hdfs": lambda path: f"{self._fixture('hdfs_lake')}{path}",
            "kafka": lambda path: (
                self._topic if path else f"kafka://{self._fixture('kafka').address}"
            ),
            "ftp": lambda _: self._with_table(self._fixture("ftp_folder")),
            "sftp": lambda _: self._sftp,
            "redis": lambda _: self._fixture("redis_url"),
            "mysql": lambda _: self._shop,
            "postgresql": lambda _: self._fixture("postgres"),
        }

    def _stand_in(self, url: re.Match[str]) -> str:
        stand_in = str(self._servers[url[1]](url[3]))
        assert urlsplit(stand_in).hostname in ("127.0.0.1", "localhost")
        return stand_in

    @cached_property
    def _topic(self) -> Any:
        topic = self._fixture("kafka").topic(partitions=4)
        topic.fill([LINE] * 4)
        return topic

    @cached_property
    def _other_topic(self) -> Any:
        return self._fixture("kafka").topic()

    @cached_property
    def _shop(self) -> Any:
        database = self._fixture("mariadb")
        database.query("CREATE TABLE orders (id INT PRIMARY KEY) SELECT 7 AS id")
        return database

    @cached_property
    def _sftp(self) -> Any:
        folder = self._with_table(self._fixture("sftp_folder"))
        ssh = folder.options["ssh"]
        self._write(".ssh/known_hosts", Path(ssh["known_hosts"]).read_bytes())
        for place in (".", ".ssh"):
            shutil.copy(ssh["key"], self._directory / place / "id_ed25519")
        return folder

    @staticmethod
    def _with_table(folder: Any) -> Any:
        folder.put("a.csv", TABLE)
        return folder

    def _write(self, name: str, content: bytes) -> Path:
        path = self._directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path


def fill_variables(document: Any, keep: frozenset[str] = frozenset()) -> Any:
    """A variable for a server's address gets a made-up one, which then gets its stand-in."""

    def value(variable: re.Match[str]) -> str:
        name = variable[1]
        if name in keep:
            return variable[0]
        if server := re.fullmatch(r"env:(\w+)_URL", name):
            return f"{server[1].lower().replace('postgres', 'postgresql')}://server/db"
        return "broker:9092" if "BROKERS" in name else VARIABLES.get(name, "word")

    return json.loads(re.sub(r"\$\{([^}]*)\}", value, json.dumps(document)))
