"""Parses a Kafka topic of JSON events, filters them, and lands them in HDFS by country."""

from dataclasses import dataclass
from pathlib import Path

from ..measure import RunError
from ..model import OUTFALL, SPEED, Entrant, Target
from ..testbed import Output, Testbed, Topic, TopicSpec
from .land_kafka import Landing

EVENTS = TopicSpec("events", share=0.25, generator="JsonEvents")


@dataclass(frozen=True, kw_only=True)
class JsonLanding(Landing):
    peer_job = "Json"
    topology = Path(__file__).with_suffix(".yaml")

    def check(self, bed: Testbed, topic: Topic, url: str) -> Output:
        """The result counts what was read, so that the speed is that of the input."""
        whole = bed.read_back(url)
        kept = sum(records for records, _ in topic.directories.values())
        if whole.records != kept:
            raise RunError(f"read back {whole}, but {kept} records pass the filter")
        for directory, wanted in topic.directories.items():
            part = bed.read_back(f"{url}/{directory}")
            if [part.records, part.bytes] != wanted:
                raise RunError(f"read back {part} in {directory}, but it should hold {wanted}")
        return Output(topic.records, topic.bytes, whole.stored_bytes, whole.files)


SCENARIOS = (
    JsonLanding(
        name="json",
        entrants=(Entrant("flink", (1, 2)), Entrant(OUTFALL)),
        topic=EVENTS,
        rehearsal_share=0.04,
        from_topology=True,
    ),
)

TARGETS = (Target("Speed against Flink, JSON", "json", SPEED, 3, {"flink": "json"}),)
