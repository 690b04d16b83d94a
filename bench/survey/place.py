"""Where the survey's scripts run, and what their variables stand for."""

import hashlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from devtools.kafka import Kafka
from devtools.sftp import Sftp

from ..databases import Database, empty_database, empty_mariadb
from ..jobs.mysql_orders import mariadb
from ..measure import LIMIT_SECONDS, MB, RunError
from ..testbed import DROPS, SERVER_JVM, WORK, ClusterSpec, Testbed
from .inputs import Input

MEMORY = Path("/dev/shm")


def shell(bed: Testbed, folder: Path, script: str, variables: dict[str, object]) -> list[str]:
    """The command line of a script that finds Outfall, the floors and DuckDB by their names."""
    programs = (Path(bed.outfall).parent, bed.program(""), files("duckdb_cli"))
    path = ":".join(map(str, (*programs, Path(sys.executable).parent, os.environ["PATH"])))
    settings = (f"{k}={v}" for k, v in {**variables, "PATH": path, "LC_ALL": "C"}.items())
    return ["env", "-C", str(folder), *settings, "bash", "-ec", script]


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    if done.returncode != 0:
        raise RunError(f"exit status {done.returncode}: {done.stderr[-2000:].strip()}")
    return done.stdout.strip()


@cache
def prepared(bed: Testbed, source: Input, percent: int) -> Path:
    """The folder of an input, which the FTP server serves too."""
    recipe = hashlib.sha256(f"{source} {percent}".encode()).hexdigest()[:16]
    folder = DROPS / "survey" / recipe
    done = folder.with_suffix(".done")
    if not done.exists():
        variables: dict[str, object] = {
            "BYTES": int(source.megabytes * MB * percent / 100),
            "PERCENT": percent,
            "IN": source.base and prepared(bed, source.base, percent),
        }
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        output_of(shell(bed, folder, source.script, variables))
        done.touch()
    return folder


@cache
def _kafka(bed: Testbed) -> Kafka:
    settings = {"group.initial.rebalance.delay.ms": "0", "socket.send.buffer.bytes": "-1"}
    broker = Kafka(bed.scratch(MEMORY), settings=settings, jvm_options=SERVER_JVM)
    return bed.enter_context(broker)


@cache
def _sftp(bed: Testbed) -> Sftp:
    return bed.enter_context(Sftp(bed.scratch()))


def _new_topics(bed: Testbed, count: int, partitions: int) -> list[str]:
    stem = uuid.uuid4()
    names = [f"{stem}-{n}" for n in range(count)]
    admin = AdminClient({"bootstrap.servers": _kafka(bed).brokers})
    for made in admin.create_topics([NewTopic(name, partitions) for name in names]).values():
        made.result(LIMIT_SECONDS)
    return names


@cache
def _filled(bed: Testbed, file: Path, count: int, partitions: int, avro: bool = False) -> str:
    """A pattern for topics that share the file's lines, as they are or as Avro strings."""
    names = _new_topics(bed, count, partitions)
    limits = {"message.max.bytes": 4 * MB, "queue.buffering.max.messages": 0, "linger.ms": 500}
    producer = Producer({"bootstrap.servers": _kafka(bed).brokers, **limits})
    places = itertools.cycle(itertools.product(names, range(partitions)))
    with file.open("rb") as lines:
        for line, (name, partition) in zip(lines, places, strict=False):
            value = line.removesuffix(b"\n").removesuffix(b"\r")
            length = bytes((2 * len(value) & 127 | 128, len(value) >> 6)) if avro else b""
            producer.produce(name, length + value, partition=partition)
    if producer.flush(LIMIT_SECONDS):
        raise RunError("the broker did not take the input")
    return names[0] if count == 1 else f"{names[0][:-1]}.+"


class Place(ExitStack):
    """The folder of one run. A script's $NAME is the property `name`."""

    def __init__(self, bed: Testbed, source: Input, percent: int) -> None:
        super().__init__()
        self._bed = bed
        self._source = source
        self._percent = percent
        self._id = uuid.uuid4()
        self.input = prepared(bed, source, percent)
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=MEMORY)))
        (self.folder / "in").symlink_to(self.input)
        (self.folder / "out").mkdir()

    def command(self, script: str) -> list[str]:
        names = [n for n in re.findall(r"\$[({]*([A-Z_]+)", script) if hasattr(Place, n.lower())]
        return shell(self._bed, self.folder, script, {n: getattr(self, n.lower()) for n in names})

    @property
    def base(self) -> Path:
        return prepared(self._bed, self._source.base or self._source, self._percent)

    @cached_property
    def records(self) -> int:
        return int(output_of(self.command("cat in/* | wc -l")))

    @property
    def child(self) -> Path:
        return Path(__file__).with_name("multilang.py")

    @cached_property
    def disk(self) -> str:
        return self.enter_context(tempfile.TemporaryDirectory(dir=WORK))

    @property
    def hdfs(self) -> str:
        return f"{self._bed.hdfs(ClusterSpec()).url}/logs/{self._id}"

    @property
    def webhdfs(self) -> str:
        return f"webhdfs://localhost:{self._bed.hdfs(ClusterSpec()).http_port}/logs/{self._id}"

    @property
    def http(self) -> str:
        return self.webhdfs.replace("webhdfs", "http").replace("/logs", "/webhdfs/v1/logs")

    @property
    def ftp(self) -> str:
        return f"{self._bed.ftp.url}/{self.input.relative_to(DROPS)}"

    @property
    def ftp_ca(self) -> Path:
        return self._bed.ftp.certificates.authority

    @property
    def sftp(self) -> str:
        server = _sftp(self._bed)
        link = server.root / self.input.name
        if not link.exists():
            link.symlink_to(self.input)
        return f"{server.url}/{link.name}"

    @property
    def ssh(self) -> Path:
        """Holds client_key and known_hosts."""
        return _sftp(self._bed).directory

    @property
    def kafka(self) -> str:
        return _kafka(self._bed).brokers

    @property
    def topic(self) -> str:
        return _filled(self._bed, self.input / "a.txt", 1, 8)

    @property
    def topics(self) -> str:
        return _filled(self._bed, self.input / "a.txt", 2 * self._percent, 1)

    @property
    def wide_topic(self) -> str:
        return _filled(self._bed, self.input / "a.txt", 1, 10 * self._percent)

    @property
    def avro_topic(self) -> str:
        return _filled(self._bed, self.input / "a.txt", 1, 8, avro=True)

    @cached_property
    def new_topic(self) -> str:
        return _new_topics(self._bed, 1, 8)[0]

    # Each is an empty database's URL. Naming it also makes its client, ./sql STATEMENT.
    @cached_property
    def mariadb(self) -> str:
        return self._with_client(empty_database(self._bed, "mariadb"))

    @cached_property
    def postgres(self) -> str:
        return self._with_client(empty_database(self._bed, "postgres"))

    @cached_property
    def sqlite(self) -> str:
        return self._with_client(empty_database(self._bed, "sqlite"))

    @cached_property
    def binlogged(self) -> str:
        return self._with_client(empty_mariadb(mariadb(self._bed)))

    def _with_client(self, database: Database) -> str:
        client = self.folder / "sql"
        client.write_text(f'#!/bin/sh\nexec {shlex.join(database.client)} "$@"\n')
        client.chmod(0o700)
        return database.url
