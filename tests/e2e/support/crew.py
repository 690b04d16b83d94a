"""Workers that land one topic in one lake."""

from collections.abc import Sequence

from .lake import Lake
from .program import Outfall, Run
from .records import log_lines
from .topics import Broker, unique_name

QUICK_GROUP = ["--properties", "session.timeout.ms=6000,heartbeat.interval.ms=300"]


class Crew:
    def __init__(self, outfall: Outfall, kafka: Broker, lake: Lake, *options: object) -> None:
        self.outfall, self.kafka, self.lake = outfall, kafka, lake
        self.topic, self.group = kafka.topic(partitions=6), unique_name()
        self.records: list[bytes] = []
        self._options = ["--group", self.group, *QUICK_GROUP, *options]

    def start(self, *options: object, prefix: Sequence[str] = ()) -> Run:
        return self.outfall.start(
            "land", self.topic, self.lake, *self._options, *options, prefix=prefix
        )

    def send(self, count: int = 20_000) -> None:
        self.records += self.topic.fill(log_lines(count, f"from{len(self.records)}"))

    def wait_for_members(self, run: Run, count: int) -> None:
        members = self.kafka.busy_members
        run.wait_for(lambda: len(members(self.group)) == count, f"{count} members with partitions")

    def wait_for_commit(self, run: Run) -> None:
        self.outfall.wait_for_commit(run, self.lake, len(self.records))

    def drain_and_check(self) -> None:
        self.start("--drain").finish()
        self.lake.assert_landed(self.records)
