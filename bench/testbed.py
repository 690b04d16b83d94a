"""The private servers, their topics and the reader of output, each started on first use."""

import contextlib
import dataclasses
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from devtools.daemon import Server
from devtools.ftp import Vsftpd
from devtools.hdfs import Hdfs
from devtools.hdfs_secure import SecureHdfs
from devtools.kafka import Kafka
from devtools.mariadb import MariaDb
from devtools.maven import class_path
from devtools.paths import BUILD, ROOT
from devtools.postgres import Postgres
from devtools.redis import Redis

from .measure import MB, RunError

WORK = BUILD / "bench"
TOOLS = ROOT / "bench" / "tools"
DROPS = WORK / "drops"  # What the FTP server serves.
FULL_SIZE = 4096  # The default of --size.
USER = "flume"
SERVER_JVM = ("-XX:+UseParallelGC", "-Xms1g", "-Xmx1g")

_AnyServer = TypeVar("_AnyServer", bound=Server)


@dataclass(frozen=True)
class TopicSpec:
    name: str
    share: float = 1  # Of the benchmark's size.
    record_bytes: int = 0  # 0 leaves lines at their natural length.
    compression: str = "none"
    generator: str = "LogLines"  # A class in bench/tools.


@dataclass(frozen=True)
class ClusterSpec:
    name: str = "memory"
    on_disk: bool = False
    datanodes: int = 1  # Each holds a replica.
    protection: str | None = None  # Under Kerberos: authentication or privacy.
    block_size: str = "128m"


@dataclass(frozen=True)
class Topic:
    name: str
    records: int
    bytes: int  # As lines: each value and a line break.
    directories: dict[str, list[int]]  # The records and bytes that belong in each, if any.


@dataclass(frozen=True)
class Output:
    records: int
    bytes: int
    stored_bytes: int
    files: int
    figures: dict[str, float] = field(default_factory=dict)  # A job's own, by their labels.


def java(module: Path, *options: str, resources: Path | None = None) -> list[str]:
    """The start of a command line that runs a class of this Maven module as USER."""
    return [
        *("java", *options, f"-DHADOOP_USER_NAME={USER}", "-Djava.net.preferIPv4Stack=true"),
        *("-cp", f"{resources or module}:{class_path(module)}"),
    ]


def logged_in(hdfs: Hdfs | None, command: list[str]) -> list[str]:
    """Under Kerberos, gives Outfall or a JVM the cluster's configuration and USER's ticket."""
    if not isinstance(hdfs, SecureHdfs):
        return command
    variables = hdfs.environment | hdfs.kdc.kinit(USER, hdfs.directory / "tickets")
    if command[0] == "java":
        # A peer's own hdfs-site.xml would hide the cluster's, so one file includes both.
        at = command.index("-cp") + 1
        sites = [Path(d, "hdfs-site.xml") for d in (command[at].split(":")[0], hdfs.conf_dir)]
        both = Path(tempfile.mkdtemp(dir=hdfs.directory))
        (both / "hdfs-site.xml").write_text(
            '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
            + "".join(f'<xi:include href="{site}"/>' for site in sites if site.exists())
            + "</configuration>"
        )
        realm = f"-Djava.security.krb5.conf={hdfs.kdc.configuration}"
        path = f"{both}:{hdfs.conf_dir}:{command[at]}"
        command = ["java", realm, *command[1:at], path, *command[at + 1 :]]
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *command]


def read_into_cache(file: Path) -> None:
    with file.open("rb") as source, open(os.devnull, "wb") as nowhere:
        while os.sendfile(nowhere.fileno(), source.fileno(), None, 64 * MB):
            pass


def _has_finished_blocks(storage: Path) -> bool:
    return any(files for directory, _, files in os.walk(storage) if "/finalized" in directory)


class Testbed(contextlib.ExitStack):
    """Leaving it stops the servers and deletes all data but the topics and the drops."""

    def __init__(self, outfall: Path, megabytes: int) -> None:
        super().__init__()
        self.outfall = str(outfall.resolve())
        self.megabytes = megabytes
        self._clusters: dict[ClusterSpec, Hdfs] = {}
        self._readers: dict[Hdfs | None, subprocess.Popen[str]] = {}
        self._storage: dict[Hdfs, Path] = {}
        WORK.mkdir(parents=True, exist_ok=True)
        try:
            fcntl.flock(
                self.enter_context((WORK / "lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB
            )
        except BlockingIOError:
            sys.exit("another benchmark is running in this checkout; wait for it to end")

    @cached_property
    def kafka(self) -> Kafka:
        # No wait for more members, as in the server.properties that Kafka ships.
        settings = {"group.initial.rebalance.delay.ms": "0", "socket.send.buffer.bytes": "-1"}
        kafka = Kafka(WORK / "kafka", settings=settings, jvm_options=SERVER_JVM)
        kafka.stop()  # A benchmark that was killed leaves its broker behind.
        self.enter_context(kafka)
        self.callback(kafka.broker.stop)  # After a clean stop, the next start checks no segments.
        return kafka

    def topic(self, spec: TopicSpec) -> Topic:
        """Fills the topic unless this generator already has, and reads it into the page cache."""
        size = int(self.megabytes * spec.share * MB)
        name = f"{spec.name}-{size // MB}"
        arguments = [name, str(size), str(spec.record_bytes), spec.compression, spec.generator]
        sources = b"".join((TOOLS / f"{c}.java").read_bytes() for c in ("Preload", spec.generator))
        recipe = hashlib.sha256(repr(arguments).encode() + sources).hexdigest()
        note = self.kafka.directory / f"{name}.topic.json"
        if not note.exists() or json.loads(note.read_text())["recipe"] != recipe:
            print(f"filling the topic {name}", file=sys.stderr)
            note.unlink(missing_ok=True)
            command = [*java(TOOLS, "-XX:+UseSerialGC"), "Preload", self.kafka.brokers, *arguments]
            whole, *parts = map(str.split, subprocess.check_output(command, text=True).splitlines())
            directories = {directory: list(map(int, tally)) for directory, *tally in parts}
            filled = Topic(name, int(whole[0]), int(whole[1]), directories)
            note.write_text(json.dumps({"recipe": recipe, "topic": dataclasses.asdict(filled)}))
            os.sync()
        for segment in self.kafka.directory.glob(f"data/{name}-[0-9]/*.log"):
            read_into_cache(segment)
        return Topic(**json.loads(note.read_text())["topic"])

    def hdfs(self, spec: ClusterSpec) -> Hdfs:
        """An empty cluster."""
        if spec not in self._clusters:
            storage = self.scratch(WORK if spec.on_disk else Path("/dev/shm"))
            settings = {
                # Every system's blocks are durable by the time that its clock stops.
                "dfs.datanode.synconclose": "true",
                "dfs.blocksize": spec.block_size,
                "dfs.namenode.redundancy.interval.seconds": "1",
                "io.file.buffer.size": str(128 << 10),
            }
            if spec.protection:
                levels = ("hadoop.rpc.protection", "dfs.data.transfer.protection")
                settings |= dict.fromkeys(levels, spec.protection)
            cluster = (SecureHdfs if spec.protection else Hdfs)(
                WORK / f"hdfs-{spec.name}",
                datanodes=spec.datanodes,
                storage=storage,
                settings=settings,
                jvm_options=SERVER_JVM,
            )
            self._clusters[spec] = self._start_empty(cluster)
            self._storage[cluster] = storage
        return self._clusters[spec]

    @cached_property
    def ftp(self) -> Vsftpd:
        settings = {"local_root": str(DROPS), "xferlog_enable": "NO"}
        return self._start_empty(Vsftpd(WORK / "ftp", settings=settings))

    @cached_property
    def redis(self) -> Redis:
        return self._start_empty(Redis(WORK / "redis"))

    @cached_property
    def mariadb(self) -> MariaDb:
        options = ("--skip-log-bin", "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=1G")
        return self._start_empty(MariaDb(WORK / "mariadb", options=options))

    @cached_property
    def postgres(self) -> Postgres:
        settings = {"shared_buffers": "1GB", "max_wal_size": "4GB"}
        return self._start_empty(Postgres(WORK / "postgres", settings=settings))

    def scaled(self, full: int) -> int:
        """What a count at the default size comes to at this one."""
        return max(1, full * self.megabytes // FULL_SIZE)

    def servers(self, hdfs: Hdfs) -> dict[str, int]:
        """The process ids of the daemons that a landing keeps busy."""
        pids = {}
        for daemon in (self.kafka.broker, *hdfs.daemons):
            if not (pid := daemon.pid):
                raise RunError(f"{daemon.name} has stopped; see {daemon.log}")
            pids[daemon.name] = pid
        return pids

    def program(self, name: str) -> str:
        """One of bench/programs, from the same build as the program under test."""
        return str(Path(self.outfall).parent / "bench-programs" / name)

    def scratch(self, parent: Path = WORK) -> Path:
        directory = Path(tempfile.mkdtemp(prefix="outfall-bench-", dir=parent))
        self.callback(shutil.rmtree, directory)
        return directory

    @contextlib.contextmanager
    def destination(self, hdfs: Hdfs) -> Iterator[str]:
        """A new directory's URL. On leaving, it is deleted and the DataNode has freed it."""
        url = f"{hdfs.url}/logs/{uuid.uuid4()}"
        try:
            yield url
        except RunError:
            self._free(hdfs, url)
            raise
        self._free(hdfs, url)

    def read_back(self, url: str) -> Output:
        records, size, stored, files = map(int, self._ask("count", url).split())
        return Output(records, size, stored, files)

    def _start_empty(self, server: _AnyServer) -> _AnyServer:
        server.stop()  # A benchmark that was killed leaves its daemons behind.
        shutil.rmtree(server.directory, ignore_errors=True)
        self.enter_context(server)
        return server

    def _free(self, hdfs: Hdfs, url: str) -> None:
        self._ask("delete", url)
        deadline = time.monotonic() + 30
        # A failed writer's unfinished block stays until the next full block report: ignore it.
        while _has_finished_blocks(self._storage[hdfs]):
            if time.monotonic() > deadline:
                raise RunError(f"the DataNode keeps blocks after {url} was deleted")
            time.sleep(0.1)

    def _ask(self, verb: str, url: str) -> str:
        reader = self._reader(url)
        assert reader.stdin
        assert reader.stdout
        print(verb, url, file=reader.stdin, flush=True)
        answer: str = reader.stdout.readline().strip()
        if not answer or answer.startswith("error"):
            raise RunError(f"{verb} {url}: {answer or 'the reader has stopped'}")
        return answer

    def _reader(self, url: str) -> subprocess.Popen[str]:
        hdfs = next((c for c in self._clusters.values() if url.startswith(f"{c.url}/")), None)
        secure = hdfs if isinstance(hdfs, SecureHdfs) else None
        if secure not in self._readers:
            command = [*java(TOOLS, "-XX:+UseSerialGC", "-Xmx512m"), "ReadBack"]
            pipe = subprocess.PIPE
            reader = subprocess.Popen(
                logged_in(secure, command), stdin=pipe, stdout=pipe, text=True
            )
            self._readers[secure] = self.enter_context(reader)
        return self._readers[secure]
