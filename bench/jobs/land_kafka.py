"""Lands a Kafka topic in HDFS as lines.

A peer is the class NameLand in bench/peers/name. Its arguments are TOPIC RECORDS DIRECTORY, once
for each landing, and its options are system properties. It prints `started` at a landing's first
record, and `finished` when the last file is final.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

from devtools.hdfs import Hdfs
from devtools.paths import ROOT

from ..measure import MB, Cost, RunError, last_stretch, whole_process
from ..model import CPU, EFFICIENCY, OUTFALL, PEAK, SPEED, STORED, Entrant, Scenario, Target
from ..testbed import USER, ClusterSpec, Output, Testbed, Topic, TopicSpec, java, logged_in

PEERS = ROOT / "bench" / "peers"
PEER_JVM = ("-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-XX:+UseTransparentHugePages")
FILE_BYTES = 128 * MB  # Outfall's default.
SYNC_RECORDS = 1000

LOGS = TopicSpec("logs")
TENTH = TopicSpec("logs", share=0.1)
QUARTER = TopicSpec("logs", share=0.25)
IN_MEMORY = ClusterSpec()


@dataclass(frozen=True, kw_only=True)
class Landing(Scenario):
    peer_job: ClassVar[str] = "Land"  # How the name of a peer's class ends.
    topology: ClassVar[Path] = Path(__file__).with_suffix(".yaml")

    topic: TopicSpec = LOGS
    rehearsal_share: float = TENTH.share
    codec: str | None = None
    sync: str | None = None
    cluster: ClusterSpec = IN_MEMORY
    partition: str | None = None  # Outfall only.
    from_topology: bool = False  # Outfall only.
    gzip_level: str | None = None  # Flink only.

    @property
    def topics(self) -> Sequence[TopicSpec]:
        return (self.topic, self._rehearsal, LOGS)

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        hdfs = _warm_hdfs(bed, self.cluster)
        topic = bed.topic(self.topic)
        with bed.destination(hdfs) as parent:
            url = f"{parent}/timed"
            if system == OUTFALL:
                command = self.outfall(bed, topic, url)
                cost = whole_process(logged_in(hdfs, command), bed.servers(hdfs))
            else:
                rehearsal = bed.topic(self._rehearsal)
                landings = {f"{parent}/1": rehearsal, f"{parent}/2": rehearsal, url: topic}
                command = self.peer(bed, system, parallelism, landings)
                cost = last_stretch(logged_in(hdfs, command), bed.servers(hdfs))
            return cost, self.check(bed, topic, url)

    def check(self, bed: Testbed, topic: Topic, url: str) -> Output:
        output = bed.read_back(url)
        if (output.records, output.bytes) != (topic.records, topic.bytes):
            raise RunError(f"read back {output}, but the source is {topic}")
        return output

    def peer(
        self, bed: Testbed, system: str, parallelism: int | None, landings: dict[str, Topic]
    ) -> list[str]:
        properties = {
            "brokers": bed.kafka.brokers,
            "parallelism": parallelism,
            "file.bytes": FILE_BYTES,
            "codec": self.codec,
            "gzip.level": self.gzip_level,
            "sync.mode": self.sync,
            "sync.records": self.sync and SYNC_RECORDS,
        }
        options = [f"-D{name}={value}" for name, value in properties.items() if value]
        return [
            *java(PEERS / system, *PEER_JVM, *options, resources=PEERS / "conf"),
            f"{system.capitalize()}{self.peer_job}",
            *(word for url, t in landings.items() for word in (t.name, str(t.records), url)),
        ]

    @property
    def _rehearsal(self) -> TopicSpec:
        """What a peer lands twice first, so that its JIT compiler has done its work."""
        return replace(self.topic, share=self.rehearsal_share)

    def outfall(self, bed: Testbed, topic: Topic, url: str) -> list[str]:
        brokers = bed.kafka.brokers
        if self.from_topology:
            values = {"brokers": brokers, "topic": topic.name, "url": url, "user": USER}
            settings = [word for k, v in values.items() for word in ("--set", f"{k}={v}")]
            return [bed.outfall, "run", str(self.topology), *settings, "--drain"]
        options = {
            "--user": USER,
            "--codec": self.codec,
            "--partition": self.partition,
            "--sync": self.sync and f"records={SYNC_RECORDS},mode={self.sync}",
        }
        flags = [word for flag, value in options.items() if value for word in (flag, value)]
        return [bed.outfall, "land", f"kafka://{brokers}/{topic.name}", url, *flags, "--drain"]


@cache
def _warm_hdfs(bed: Testbed, cluster: ClusterSpec) -> Hdfs:
    """The cluster, after untimed landings that warm it and the broker for both kinds of client."""
    hdfs = bed.hdfs(cluster)
    landing = Landing(name="warm-up", entrants=(), sync="hflush")
    topic = bed.topic(LOGS if cluster == IN_MEMORY else TENTH)
    with bed.destination(hdfs) as url:
        whole_process(logged_in(hdfs, landing.peer(bed, "loop", 2, {url: topic})), {})
    with bed.destination(hdfs) as url:
        whole_process(logged_in(hdfs, replace(landing, sync=None).outfall(bed, topic, url)), {})
    return hdfs


_OUTFALL = Entrant(OUTFALL)
_FLINK = Entrant("flink", (1, 2))
_FLINK_ONCE = Entrant("flink", (2,), once=True)
_FLUME = Entrant("flume", (4,), once=True)
_STORM = Entrant("storm", (2,), once=True)
_SYNCING_LOOP = Entrant("loop", (2, 4))
_ALL_THREE = (_FLINK_ONCE, Entrant("loop", (2,)), _OUTFALL)

SCENARIOS = (
    Landing(name="plain", entrants=(_FLINK, Entrant("loop", (1, 2)), _OUTFALL)),
    Landing(name="hourly", entrants=(_OUTFALL,), partition="hour"),
    Landing(name="snappy", entrants=(_FLINK, _OUTFALL), codec="snappy"),
    Landing(name="gzip", entrants=(_FLINK_ONCE, _OUTFALL), codec="gzip"),
    Landing(name="hflush", entrants=(_SYNCING_LOOP, _OUTFALL), sync="hflush"),
    Landing(name="hsync", entrants=(_SYNCING_LOOP, _OUTFALL), sync="hsync"),
    Landing(name="tenth", entrants=(_FLUME, _STORM, _OUTFALL), topic=TENTH, rehearsal_share=0.01),
    Landing(name="topology", entrants=(_OUTFALL,), from_topology=True, once=True),
    Landing(
        name="tenth-gzip-1",
        entrants=(_FLINK_ONCE,),
        topic=TENTH,
        codec="gzip",
        gzip_level="BEST_SPEED",
    ),
    *(
        Landing(name=spec.name, entrants=_ALL_THREE, topic=spec, once=True)
        for spec in (
            TopicSpec("50-bytes", share=0.25, record_bytes=50),
            TopicSpec("10-kb", share=0.25, record_bytes=10 << 10),
            TopicSpec("lz4-topic", share=0.25, compression="lz4"),
            TopicSpec("zstd-topic", share=0.25, compression="zstd"),
        )
    ),
    Landing(name="disk", entrants=_ALL_THREE, cluster=ClusterSpec("disk", on_disk=True), once=True),
    Landing(name="quarter", entrants=(_OUTFALL,), topic=QUARTER),
    *(
        Landing(name=cluster.name, entrants=(*peers, _OUTFALL), topic=QUARTER, cluster=cluster)
        for cluster, peers in (
            (ClusterSpec("three-replicas", datanodes=3), ()),
            (ClusterSpec("kerberos", protection="authentication"), ()),
            (ClusterSpec("encrypted", protection="privacy"), (Entrant("loop", (2,), once=True),)),
        )
    ),
)

_EVERY_PEER = {"flink": "plain", "loop": "plain", "flume": "tenth", "storm": "tenth"}

TARGETS = (
    Target("Speed against Flink, plain", "plain", SPEED, 2, {"flink": "plain"}),
    Target("Speed against Flink, snappy", "snappy", SPEED, 2, {"flink": "snappy"}),
    Target("Speed against Flink, gzip", "gzip", SPEED, 4, {"flink": "gzip"}),
    Target("Output size against Flink, gzip", "gzip", STORED, 1.15, {"flink": "gzip"}),
    Target("Bytes per CPU-second against Flink", "plain", EFFICIENCY, 4, {"flink": "plain"}),
    Target("Bytes per CPU-second against the best peer", "plain", EFFICIENCY, 2, _EVERY_PEER),
    Target("Speed against the Java loop, hflush", "hflush", SPEED, 2, {"loop": "hflush"}),
    Target("Speed against the Java loop, hsync", "hsync", SPEED, 2, {"loop": "hsync"}),
    *(
        Target(f"CPU against the plain cluster, {name}", name, CPU, 1.1, {OUTFALL: "quarter"})
        for name in ("three-replicas", "kerberos")
    ),
    Target(
        "Bytes per CPU-second against the Java loop, encrypted",
        "encrypted",
        EFFICIENCY,
        2,
        {"loop": "encrypted"},
    ),
    Target("Speed of hourly partitions against none", "hourly", SPEED, 0.95, {OUTFALL: "plain"}),
    *(
        Target(f"Peak memory, {name}", name, PEAK, 300)
        for name in ("tenth", "plain", "hourly", "snappy", "gzip", "hflush", "hsync")
    ),
)
