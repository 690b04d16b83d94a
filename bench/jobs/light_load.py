"""Watches a topology that has little or nothing to do."""

import json
import statistics
from dataclasses import dataclass, replace
from typing import ClassVar

from ..measure import Cost, RunError, whole_process
from ..model import OUTFALL, PEAK, SECONDS, Entrant, Metric, Scenario, Target, figure
from ..testbed import Output, Testbed

WATCHED_SECONDS = 5  # As long as a batch, so that a commit falls within them.


CORE = Metric("% of a core", lambda run: 100 * run.cost.cpu_seconds / run.cost.seconds)
MEDIAN = figure("ms at p50")
TAIL = figure("ms at p99")
TAIL_FROM_DUE = figure("ms at p99, from when due")


@dataclass(frozen=True, kw_only=True)
class LightLoad(Scenario):
    metrics: ClassVar[tuple[Metric, ...]] = (SECONDS, CORE, PEAK)
    headline = CORE

    tasks: int
    rate: int = 0  # Tuples a second.

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        path = bed.scratch() / "report.json"
        arguments = (self.rate, self.tasks, WATCHED_SECONDS, path)
        cost = whole_process([bed.program("light_load"), *map(str, arguments)], {})
        report = json.loads(path.read_text())
        delays = report["from_emit"]
        if len(delays) != self.rate * WATCHED_SECONDS or min(delays, default=0) < 0:
            raise RunError("not every tuple reached the bolt")
        return (
            replace(cost, seconds=report["seconds"], cpu_seconds=report["cpu_seconds"]),
            Output(len(delays), 0, 0, 0, self.figures(delays, report["from_due"])),
        )

    def figures(self, from_emit: list[int], from_due: list[int]) -> dict[str, float]:
        return {}


@dataclass(frozen=True, kw_only=True)
class Latency(LightLoad):
    metrics = (SECONDS, MEDIAN, TAIL, TAIL_FROM_DUE, CORE)
    headline = TAIL

    def figures(self, from_emit: list[int], from_due: list[int]) -> dict[str, float]:
        return {
            MEDIAN.label: _milliseconds_at(50, from_emit),
            TAIL.label: _milliseconds_at(99, from_emit),
            TAIL_FROM_DUE.label: _milliseconds_at(99, from_due),
        }


def _milliseconds_at(percentile: int, microseconds: list[int]) -> float:
    return statistics.quantiles(microseconds, n=100)[percentile - 1] / 1000


SCENARIOS = (
    LightLoad(name="idle", entrants=(Entrant(OUTFALL),), tasks=350),
    Latency(name="latency", entrants=(Entrant(OUTFALL),), tasks=4, rate=1000),
)

TARGETS = (
    Target("CPU of 350 idle tasks", "idle", CORE, 1),
    Target("Spout to bolt, lightly loaded", "latency", TAIL, 1),
)
