"""The runs so far: their medians, the verdicts, and the JSON file that keeps them."""

import dataclasses
import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from .measure import Cost
from .model import OUTFALL, Metric, Run, Scenario, Target
from .testbed import Output


@dataclass(frozen=True)
class Row:
    """The runs of one system, at one parallelism, in one scenario."""

    scenario: str
    system: str
    parallelism: int | None
    runs: list[Run]

    def median(self, metric: Metric) -> float:
        return statistics.median(map(metric.of, self.runs))


@dataclass(frozen=True)
class Failure:
    scenario: str
    system: str
    error: str


@dataclass
class Results:
    megabytes: int
    runs: list[Run] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_text())
        runs = [
            Run(**{**run, "cost": Cost(**run["cost"]), "output": Output(**run["output"])})
            for run in saved["runs"]
        ]
        return cls(saved["megabytes"], runs, [Failure(**f) for f in saved["failures"]])

    def save(
        self,
        path: Path,
        machine: dict[str, Any],
        scenarios: Sequence[Scenario],
        targets: Sequence[Target],
    ) -> None:
        medians = [
            {"scenario": r.scenario, "system": r.system, "parallelism": r.parallelism}
            | {"runs": len(r.runs)}
            | {metric.label: r.median(metric) for metric in scenario.metrics}
            for scenario in scenarios
            for r in self.rows()
            if r.scenario == scenario.name
        ]
        verdicts = [
            {"target": t.label, "bound": t.bound, "value": self.value(t), "is": self.verdict(t)}
            for t in targets
        ]
        whole = {**machine, "medians": medians, "targets": verdicts, **dataclasses.asdict(self)}
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps(whole, indent=1) + "\n")
        draft.replace(path)

    def forget(self, scenario: str, system: str) -> None:
        pair = (scenario, system)
        self.runs = [r for r in self.runs if (r.scenario, r.system) != pair]
        self.failures = [f for f in self.failures if (f.scenario, f.system) != pair]

    def rows(self) -> list[Row]:
        groups: dict[tuple[str, str, int | None], list[Run]] = {}
        for run in self.runs:
            groups.setdefault((run.scenario, run.system, run.parallelism), []).append(run)
        return [Row(*key, runs) for key, runs in groups.items()]

    def best(self, metric: Metric, pairs: Sequence[tuple[str, str]]) -> Row | None:
        """The best row among these systems, each in its scenario."""
        rows = [row for row in self.rows() if (row.system, row.scenario) in pairs]
        choose = max if metric.higher_is_better else min
        return choose(rows, key=lambda row: row.median(metric), default=None)

    def failed(self, system: str, scenario: str) -> bool:
        return any((f.system, f.scenario) == (system, scenario) for f in self.failures)

    def value(self, target: Target) -> float | None:
        """None unless every system that the target names has run."""
        metric = target.metric
        own = self.best(metric, [(OUTFALL, target.scenario)])
        others = list((target.against or {}).items())
        if not own or not all(self.best(metric, [pair]) for pair in others):
            return None
        rival = self.best(metric, others)
        return own.median(metric) / (rival.median(metric) if rival else 1)

    def verdict(self, target: Target) -> str:
        if self.failed(OUTFALL, target.scenario):
            return "FAILED"
        if (value := self.value(target)) is None:
            return "not run"
        met = value >= target.bound if target.metric.higher_is_better else value <= target.bound
        return "met" if met else "MISSED"
