"""Lands a local file in HDFS, which compares the two HDFS clients with no Kafka before them."""

from dataclasses import dataclass

from ..drops import Drop
from ..measure import Cost, RunError, last_stretch, whole_process
from ..model import EFFICIENCY, OUTFALL, Entrant, Scenario, Target
from ..testbed import USER, ClusterSpec, Output, Testbed, java, logged_in
from .land_kafka import PEER_JVM, PEERS

LINES = 7_500_000


@dataclass(frozen=True, kw_only=True)
class FileLanding(Scenario):
    cluster: ClusterSpec

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        drop = Drop(1, bed.scaled(LINES), 100_000, "txt")
        (file,) = map(str, drop.make())
        hdfs = bed.hdfs(self.cluster)
        servers = {daemon.name: daemon.pid or 0 for daemon in hdfs.daemons}
        with bed.destination(hdfs) as parent:
            url = f"{parent}/timed"
            if system == OUTFALL:
                command = [bed.outfall, "land", file, url, "--user", USER]
                cost = whole_process(logged_in(hdfs, command), servers)
            else:
                jvm = java(PEERS / system, *PEER_JVM, resources=PEERS / "conf")
                command = [*jvm, "LoopCopy", file, f"{parent}/rehearsal", url]
                cost = last_stretch(logged_in(hdfs, command), servers)
            output, wanted = bed.read_back(url), drop.output()
        if (output.records, output.bytes) != (wanted.records, wanted.bytes):
            raise RunError(f"read back {output}, but the source is {wanted}")
        return cost, output


_NAME = "encrypted-file"

SCENARIOS = (
    FileLanding(
        name=_NAME,
        entrants=(Entrant("loop"), Entrant(OUTFALL)),
        cluster=ClusterSpec("encrypted", protection="privacy"),
    ),
)
TARGETS = (
    Target("Bytes per CPU-second against Hadoop's client", _NAME, EFFICIENCY, 2, {"loop": _NAME}),
)
