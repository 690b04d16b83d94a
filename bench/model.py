"""What a job declares (scenarios and targets), and what its runs yield."""

import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from .measure import GB, MB, Cost
from .testbed import Output, Testbed, TopicSpec

OUTFALL = "outfall"


@dataclass(frozen=True)
class Entrant:
    """A system in a scenario. The first round tries each parallelism; later ones, the fastest."""

    system: str
    parallelisms: tuple[int | None, ...] = (None,)
    once: bool = False


@dataclass(frozen=True)
class Run:
    scenario: str
    system: str
    parallelism: int | None
    cost: Cost
    output: Output


@dataclass(frozen=True)
class Metric:
    label: str
    of: Callable[[Run], float]
    higher_is_better: bool = False


def figure(label: str) -> Metric:
    """One of a job's own."""
    return Metric(label, lambda run: run.output.figures[label])


def _server_cpu(prefix: str) -> Callable[[Run], float]:
    def per_gigabyte(run: Run) -> float:
        seconds = sum(s for n, s in run.cost.server_cpu_seconds.items() if n.startswith(prefix))
        return seconds / (run.output.bytes / GB)

    return per_gigabyte


SECONDS = Metric("seconds", lambda run: run.cost.seconds)
SPEED = Metric("MB/s", lambda run: run.output.bytes / MB / run.cost.seconds, True)
CPU = Metric("CPU-s/GB", lambda run: run.cost.cpu_seconds / (run.output.bytes / GB))
EFFICIENCY = Metric("GB/CPU-s", lambda run: 1 / CPU.of(run), True)
PEAK = Metric("peak MB", lambda run: run.cost.peak_bytes / MB)
STORED = Metric("output MB", lambda run: run.output.stored_bytes / MB)
LINES = Metric("M lines/s", lambda run: run.output.records / 1e6 / run.cost.seconds, True)
SERVERS_CPU = Metric("servers' CPU-s", lambda run: sum(run.cost.server_cpu_seconds.values()))
METRICS = (
    *(SECONDS, SPEED, CPU, PEAK, STORED),
    Metric("broker CPU", _server_cpu("broker")),
    Metric("DataNode CPU", _server_cpu("datanode")),
    Metric("NameNode CPU", _server_cpu("namenode")),
)


@dataclass(frozen=True, kw_only=True)
class Scenario(abc.ABC):
    metrics: ClassVar[tuple[Metric, ...]] = METRICS
    headline: ClassVar[Metric] = SPEED  # The figure whose range is shown.

    name: str
    entrants: tuple[Entrant, ...]
    once: bool = False

    @property
    def topics(self) -> Sequence[TopicSpec]:
        """What is filled before anything is timed."""
        return ()

    @abc.abstractmethod
    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        """Runs the system once and checks its output. Raises RunError if either fails."""


@dataclass(frozen=True)
class Target:
    """A bound on Outfall's median in a scenario.

    With `against`, a scenario for each system, the bound is on the ratio of Outfall's median to
    the best median among those systems, at whichever parallelism does best on this metric.
    """

    label: str
    scenario: str
    metric: Metric
    bound: float  # The least if higher is better, else the most.
    against: Mapping[str, str] | None = None
