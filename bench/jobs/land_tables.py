"""Lands a Kafka topic of JSON events in HDFS as an hourly table: Parquet, Avro or SequenceFiles."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from devtools.paths import ROOT

from ..measure import LIMIT_SECONDS, RunError
from ..model import OUTFALL, PEAK, SPEED, STORED, Entrant, Target
from ..testbed import USER, Output, Testbed, Topic, TopicSpec, java
from .land_json import EVENTS
from .land_kafka import Landing

# Flink holds a row group, its dictionaries and an HDFS packet for each open file.
FLINK_HEAP = ("-Xms6g", "-Xmx6g")

WIDE = TopicSpec("wide", share=0.25, generator="WideEvents")
SCATTERED = TopicSpec("scattered", share=0.25, generator="ScatteredEvents")

EVENT_COLUMNS = {
    "id": "string",
    "time": "timestamp",
    "type": "string",
    "user": "long",
    "url": "string",
    "referrer": "string",
    "device": "struct<os:string,version:int,mobile:boolean>",
    "query": "string",
    "items": "list<struct<sku:long,count:int,price:decimal(7,2)>>",
    "session": "string",
    "scroll": "double",
    "ms": "int",
    "status": "int",
    "country": "string",
}
_WIDE_KINDS = {
    "label": "string",
    "page": "string",
    "token": "string",
    "code": "int",
    "count": "int",
    "total": "long",
    "ratio": "double",
    "price": "decimal(7,2)",
    "flag": "boolean",
}
WIDE_COLUMNS = {"time": "timestamp"} | {
    f"{kind}_{group}": type_name for group in range(11) for kind, type_name in _WIDE_KINDS.items()
}


@dataclass(frozen=True, kw_only=True)
class TableLanding(Landing):
    peer_job = "Table"

    format: str
    columns: Mapping[str, str] = field(default_factory=EVENT_COLUMNS.copy)
    topic: TopicSpec = EVENTS
    rehearsal_share: float = 0.04
    codec: str | None = "snappy"

    def outfall(self, bed: Testbed, topic: Topic, url: str) -> list[str]:
        spout = {"type": "kafka", "brokers": bed.kafka.brokers, "topics": [topic.name]}
        sink = {
            **{"type": "files", "input": "events", "url": url, "user": USER},
            **{"format": self.format, "codec": self.codec},
            **{"partition": "hour", "time": {"field": "time"}},
            **({} if self.format == "sequence" else {"schema": self.columns}),
        }
        topology = bed.scratch() / "topology.yaml"
        parts = {"spouts": {"events": {**spout, "parse": "json"}}, "bolts": {"lake": sink}}
        topology.write_text(json.dumps({"name": "bench", **parts}))
        return [bed.outfall, "run", str(topology), "--drain"]

    def peer(
        self, bed: Testbed, system: str, parallelism: int | None, landings: dict[str, Topic]
    ) -> list[str]:
        # A SequenceFile takes the event's own bytes, so only its time is converted.
        columns = {"time": "timestamp"} if self.format == "sequence" else self.columns
        fields = ",".join(map(":".join, columns.items()))
        options = [*FLINK_HEAP, f"-Dformat={self.format}", f"-Dschema=struct<{fields}>"]
        command = super().peer(bed, system, parallelism, landings)
        end_of_options = command.index("-cp")
        return [*command[:end_of_options], *options, *command[end_of_options:]]

    def check(self, bed: Testbed, topic: Topic, url: str) -> Output:
        """The result counts what was read, so that the speed is that of the input."""
        files = _digests(self.format, url)
        if (codecs := {codec for *_, codec in files}) != {self.codec}:
            raise RunError(f"the files are in {sorted(codecs)}, not in {self.codec}")
        found, wanted = _by_hour(files), _source(bed.kafka.brokers, topic.name, topic.records)
        for hour in sorted({*found, *wanted}):
            if found.get(hour) != wanted.get(hour):
                raise RunError(
                    f"the records and digest of {hour} are {found.get(hour)}, "
                    f"but should be {wanted.get(hour)}"
                )
        stored_bytes = sum(int(size) for *_, size, _ in files)
        return Output(topic.records, topic.bytes, stored_bytes, len(files))


def _digests(*arguments: str) -> list[list[str]]:
    """The lines that Digests.java prints, in words."""
    command = [*java(ROOT / "bench" / "tables", "-XX:+UseParallelGC"), "Digests", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    if run.returncode != 0:
        raise RunError(f"cannot read {' '.join(arguments)}: {run.stderr[:2000].strip()}")
    return [line.split() for line in run.stdout.splitlines()]


def _by_hour(lines: Iterable[list[str]]) -> dict[str, tuple[int, int]]:
    hours: dict[str, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for hour, records, digest, *_ in lines:
        hours[hour] = (hours[hour][0] + int(records), (hours[hour][1] + int(digest)) % (1 << 64))
    return hours


@cache
def _source(brokers: str, topic: str, records: int) -> dict[str, tuple[int, int]]:
    return _by_hour(_digests("topic", brokers, topic, str(records)))


def _against_flink(*parallelisms: int, once: bool = True) -> tuple[Entrant, ...]:
    return (Entrant("flink", parallelisms, once), Entrant(OUTFALL))


_PARQUET = (
    TableLanding(name="parquet", entrants=_against_flink(2, once=False), format="parquet"),
    TableLanding(
        name="100-columns",
        entrants=_against_flink(2),
        format="parquet",
        topic=WIDE,
        columns=WIDE_COLUMNS,
    ),
    # One task has half as many files open.
    TableLanding(
        name="200-partitions", entrants=_against_flink(1, 2), format="parquet", topic=SCATTERED
    ),
)
_ROWS = tuple(
    TableLanding(name=name, entrants=_against_flink(2), format=name)
    for name in ("avro", "sequence")
)

SCENARIOS = (*_PARQUET, *_ROWS)

TARGETS = (
    *(
        Target(f"{what} against Flink, {s.name}", s.name, metric, bound, {"flink": s.name})
        for scenarios, what, metric, bound in (
            (_PARQUET, "Speed", SPEED, 3),
            (_PARQUET, "Output size", STORED, 1.1),
            (_ROWS, "Speed", SPEED, 2),
        )
        for s in scenarios
    ),
    Target("Peak memory, 200-partitions", "200-partitions", PEAK, 256),
)
