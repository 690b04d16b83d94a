"""Compares the topic with the files, through Confluent's consumer and Hadoop's own client."""

from collections import Counter

from support.lake import Lake
from support.topics import Topic

from .rig import Rig

SNAPSHOT_INTERVAL = 100


class Checker:
    """For use while nothing writes. It reads each file once."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._files: dict[tuple[str, str], list[bytes]] = {}
        self.read_topic()

    def read_topic(self) -> None:
        partitions = range(self._topic.partitions)
        self.expected = Counter(value for n in partitions for value in self._topic.values(n))

    def differences(self, sink: Lake) -> dict[str, list[bytes | None]]:
        """The records that are "lost", "doubled" or "made up". Empty if there are none."""
        found: Counter[bytes | None] = Counter()
        for name in sink.files():
            if (sink.url, name) not in self._files:
                self._files[sink.url, name] = sink.read(name)
            found.update(self._files[sink.url, name])
        extra = found - self.expected
        kinds = {
            "lost": list(self.expected - found),
            "doubled": [record for record in extra if record in self.expected],
            "made up": [record for record in extra if record not in self.expected],
        }
        return {kind: records for kind, records in kinds.items() if records}


def find_problems(rig: Rig, checker: Checker) -> list[str]:
    problems = []
    for sink in rig.sinks:
        for kind, records in checker.differences(sink).items():
            problems.append(f"{sink}: {len(records)} records {kind}, such as {records[0]!r:.30}")
        if staged := sink.staged():
            problems.append(f"{sink}: left in staging: {staged}")
    for directory in ("runs", "retiring", "rejected"):
        if left := (rig.state / directory).entries():
            problems.append(f"{rig.state / directory} is not empty: {left}")
    verify = rig.outfall.start("verify", rig.topology)
    if verify.wait() != 0 or b" 0 removed, 0 damaged, 0 still" not in verify.stdout:
        problems.append(f"outfall verify: {verify.stdout.decode()}{verify.stderr}")
    return problems


def sabotage(rig: Rig, checker: Checker) -> list[str]:
    """Spoils a sound lake in two ways. Returns what the checker then failed to see."""
    ledger, sink = rig.state / "ledger", rig.sinks[0]
    bait: list[bytes] = []
    entries: list[str] = []
    # A snapshot would stand in for the entry.
    while not entries or int(entries[-1].removesuffix(".json")) % SNAPSHOT_INTERVAL == 0:
        bait += rig.topic.fill([b"bait %d" % len(bait)])
        rig.drain()
        entries = ledger.files()
    (ledger / entries[-1]).do("delete")
    rig.drain()
    first_file = sink.files()[0]
    removed = sink.read(first_file)
    (sink / first_file).do("delete")

    checker.read_topic()
    seen = checker.differences(sink)
    missed = []
    if seen.get("doubled") != bait[-1:]:
        missed.append("the checker missed the record that a removed ledger entry doubled")
    if Counter(seen.get("lost", [])) != Counter(removed):
        missed.append("the checker missed the records of a removed file")
    return missed
