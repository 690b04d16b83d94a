"""Several workers on one ledger: their cost, the pause of a rebalance, and how many it serves."""

import contextlib
import itertools
import json
import statistics
import subprocess
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from devtools.hdfs import Hdfs

from ..measure import LIMIT_SECONDS, Cost, RunError, running, stretch, whole_process
from ..model import CPU, OUTFALL, SECONDS, SERVERS_CPU, Entrant, Metric, Scenario, Target, figure
from ..testbed import USER, ClusterSpec, Output, Testbed, TopicSpec
from .land_kafka import IN_MEMORY, LOGS, Landing

JOIN = figure("s of pause at a join")
LEAVE = figure("s of pause at a leave")
RATE = figure("commits/s")
MEDIAN = figure("ms a commit, p50")
TAIL = figure("ms a commit, p99")
CALLS = figure("NameNode calls a commit")

# A DataNode sets a whole block aside for each open file, and here one has those of all writers.
SMALL_BLOCKS = ClusterSpec("small-blocks", block_size="4m")


@dataclass(frozen=True, kw_only=True)
class Copies(Landing):
    """Starts them together on a full topic. CPU and memory are the sums of all."""

    workers: int

    @property
    def topics(self) -> Sequence[TopicSpec]:
        return (LOGS,)

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        hdfs, topic = bed.hdfs(IN_MEMORY), bed.topic(LOGS)
        with bed.destination(hdfs) as url, ThreadPoolExecutor(self.workers) as pool:
            commands = [self.outfall(bed, topic, url)] * self.workers
            costs = list(pool.map(whole_process, commands, itertools.repeat(bed.servers(hdfs))))
            last = max(costs, key=lambda cost: cost.seconds)
            cpu_seconds = sum(cost.cpu_seconds for cost in costs)
            peak_bytes = sum(cost.peak_bytes for cost in costs)
            total = Cost(last.seconds, cpu_seconds, peak_bytes, last.server_cpu_seconds)
            return total, self.check(bed, topic, url)


@dataclass(frozen=True, kw_only=True)
class Rebalance(Scenario):
    """Goes from one worker to three and back, under a steady flow and with Kafka's default group.

    A pause is the longest time between two commits of one partition, which are due every 200 ms.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (SECONDS, JOIN, LEAVE)
    headline = JOIN

    partitions: int = 12
    seconds_between: float = 7

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        lake = bed.scratch() / "lake"
        with self._flowing_topic(bed) as (url, sent), stretch({}) as costs:
            command = [bed.outfall, "land", url, str(lake), "--commit-every", "200ms"]
            with contextlib.ExitStack() as stack:
                workers = []
                for _ in range(3):
                    workers.append(stack.enter_context(running(command)))
                    time.sleep(self.seconds_between)
                leaving_ms = time.time() * 1000
                for worker in workers:
                    worker.terminate()
                    worker.wait()
                    time.sleep(self.seconds_between if worker is not workers[-1] else 0)
        gaps = list(_gaps_between_commits(lake / ".outfall" / "land"))
        whole_process([*command, "--drain"], {})
        lines = [n for file in lake.glob("[!._]*") for n in file.read_bytes().splitlines()]
        if sorted(map(int, lines)) != sent:
            raise RunError("what landed is not what was sent")
        figures = {
            JOIN.label: max(end - start for start, end in gaps if end < leaving_ms) / 1000,
            LEAVE.label: max(end - start for start, end in gaps if end >= leaving_ms) / 1000,
        }
        return costs[0], Output(len(lines), 0, 0, 0, figures)

    @contextlib.contextmanager
    def _flowing_topic(self, bed: Testbed) -> Iterator[tuple[str, list[int]]]:
        """Its URL, and the numbers sent so far. On leaving, the flow stops."""
        name, settings = f"flow-{uuid.uuid4()}", {"bootstrap.servers": bed.kafka.brokers}
        admin, producer = AdminClient({**settings}), Producer({**settings})
        admin.create_topics([NewTopic(name, self.partitions)])[name].result(LIMIT_SECONDS)
        bed.callback(lambda: admin.delete_topics([name])[name].result(LIMIT_SECONDS))
        # The broker serves a new topic a moment after its controller has made it.
        while name not in admin.list_topics(timeout=LIMIT_SECONDS).topics:
            time.sleep(0.1)
        sent: list[int] = []
        over = threading.Event()

        def flow() -> None:
            while not over.wait(0.05):
                for partition in range(self.partitions):
                    producer.produce(name, b"%d" % len(sent), partition=partition)
                    sent.append(len(sent))
                producer.flush(LIMIT_SECONDS)

        with ThreadPoolExecutor(1) as pool:
            flowing = pool.submit(flow)
            try:
                yield f"kafka://{bed.kafka.brokers}/{name}", sent
            finally:
                over.set()
            flowing.result()


def _gaps_between_commits(state: Path) -> Iterator[tuple[int, int]]:
    times = defaultdict(set)
    for file in (*state.glob("history/*"), *state.glob("ledger/*")):
        for entry in map(json.loads, file.read_text().splitlines()):
            for move in entry["ranges"]:
                times[move["split"]].add(entry["time_ms"])
    for of_split in times.values():
        yield from itertools.pairwise(sorted(of_split))


@dataclass(frozen=True, kw_only=True)
class Writers(Scenario):
    """Each is a process that syncs its open file and commits every 5 s.

    The calls are all that the NameNode counts: those for data, heartbeats, snapshots and trimming,
    and the DataNode's own.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (SECONDS, RATE, MEDIAN, TAIL, CALLS, SERVERS_CPU)
    headline = TAIL

    writers: int
    settling_seconds: float = 15
    watched_seconds: float = 25  # Longer than the 10 s for which the NameNode keeps its figures.

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        hdfs = bed.hdfs(SMALL_BLOCKS)
        _warm(bed, hdfs)
        with bed.destination(hdfs) as url, contextlib.ExitStack() as stack:
            writers = []
            for number in range(self.writers):
                command = [bed.program("ledger_writer"), url, USER, f"split-{number}"]
                writers.append(stack.enter_context(running(command, stdin=subprocess.PIPE)))
                time.sleep(15 / self.writers)
            time.sleep(self.settling_seconds)
            with stretch({d.name: d.pid for d in hdfs.daemons if d.pid}) as costs:
                start, calls = time.time(), -hdfs.calls()
                time.sleep(self.watched_seconds)
                end, calls = time.time(), calls + hdfs.calls()
            with ThreadPoolExecutor(self.writers) as pool:
                reports = list(pool.map(lambda w: w.communicate()[0].splitlines(), writers))
            stack.close()
            output = bed.read_back(url)
        if output.records != sum(int(report[-1]) for report in reports):
            raise RunError(f"read back {output}, which is not what was committed")
        commits = [list(map(float, line.split())) for report in reports for line in report[:-1]]
        latencies = [latency for at, latency in commits if start <= at < end]
        percentiles = statistics.quantiles(latencies, n=100, method="inclusive")
        output.figures.update(
            {
                RATE.label: len(latencies) / (end - start),
                MEDIAN.label: percentiles[49],
                TAIL.label: percentiles[98],
                CALLS.label: calls / len(latencies),
            }
        )
        return costs[0], output


def _warm(bed: Testbed, hdfs: Hdfs) -> None:
    """Writes and reads small files, until the servers' JVMs have compiled what commits need."""
    lines = bed.scratch() / "lines"
    lines.write_text("a record\n" * 6000)
    with bed.destination(hdfs) as url:
        land = [bed.outfall, "land", str(lines), url, "--user", USER, "--rotate", "records=1"]
        whole_process(land, {})
        whole_process([bed.outfall, "verify", url, "--user", USER], {})


_ALONE = (Entrant(OUTFALL),)

SCENARIOS = (
    Copies(name="one-worker", entrants=_ALONE, workers=1),
    Copies(name="four-workers", entrants=_ALONE, workers=4),
    Rebalance(name="rebalance", entrants=_ALONE, once=True),
    *(Writers(name=f"{n}-writers", entrants=_ALONE, writers=n, once=True) for n in (25, 100, 200)),
)

TARGETS = (
    Target("CPU of four workers against one", "four-workers", CPU, 1.15, {OUTFALL: "one-worker"}),
    Target("A worker joins", "rebalance", JOIN, 5),
    Target("A worker leaves", "rebalance", LEAVE, 5),
    Target("A commit among 100 writers", "100-writers", TAIL, 1000),
    Target(
        "NameNode calls, 100 writers against 25",
        "100-writers",
        CALLS,
        1.25,
        {OUTFALL: "25-writers"},
    ),
)
