"""What soaks found: as JSON that can be summed, and as a table."""

import json
import statistics
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

RESUME_LIMIT_SECONDS = 30


@dataclass
class Life:
    """One process of a worker, with the median of each quarter of its life."""

    seconds: float
    megabytes: list[float]
    descriptors: list[float]

    def is_flat(self) -> bool:
        """The first quarter is left for warming up."""
        return all(
            quarters[3] <= 1.2 * quarters[1] + 8 for quarters in (self.megabytes, self.descriptors)
        )

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, MB {self.megabytes}, descriptors {self.descriptors}"


@dataclass
class Report:
    seeds: list[int] = field(default_factory=list)
    seconds: float = 0
    records: int = 0
    resumptions: dict[str, list[float]] = field(default_factory=dict)  # Seconds, by kind of fault.
    exits: dict[str, int] = field(default_factory=dict)  # By reason.
    lives: list[Life] = field(default_factory=list)
    sabotages_seen: int = 0
    problems: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, file: Path) -> Self:
        members = json.loads(file.read_text())
        return cls(**{**members, "lives": [Life(**life) for life in members["lives"]]})

    def save(self, file: Path) -> None:
        file.write_text(json.dumps(asdict(self)) + "\n")

    def add(self, other: "Report") -> None:
        self.seeds += other.seeds
        self.seconds += other.seconds
        self.records += other.records
        for kind, seconds in other.resumptions.items():
            self.resumptions.setdefault(kind, []).extend(seconds)
        self.exits = dict(Counter(self.exits) + Counter(other.exits))
        self.lives += other.lives
        self.sabotages_seen += other.sabotages_seen
        self.problems += other.problems

    def all_resumptions(self) -> list[float]:
        return [seconds for of_kind in self.resumptions.values() for seconds in of_kind]

    def __str__(self) -> str:
        lines = [
            f"| Fault | Count | Median to resume | Longest | Over {RESUME_LIMIT_SECONDS} s |",
            "|---|--:|--:|--:|--:|",
            *(_row(*kind) for kind in sorted(self.resumptions.items())),
            _row("all", self.all_resumptions()) if self.resumptions else "",
            f"\nSeeds {self.seeds}: {self.records:,} records, {self.seconds:.0f} s of faults.",
            *(f"Exited {count} times: {reason}" for reason, count in sorted(self.exits.items())),
        ]
        if self.lives:
            longest = max(self.lives, key=lambda life: life.seconds)
            lines.append(f"The longest of {len(self.lives)} judged lives, by quarter: {longest}")
        lines.append(f"The checker saw the sabotage in {self.sabotages_seen} of {len(self.seeds)}.")
        lines += [f"FAILED: {problem}" for problem in self.problems]
        if not self.problems:
            lines.append("Passed: each record is in each sink once, and nothing staged is left.")
        return "\n".join(lines)


def _row(name: str, seconds: list[float]) -> str:
    late = sum(each > RESUME_LIMIT_SECONDS for each in seconds)
    median, longest = statistics.median(seconds), max(seconds)
    return f"| {name:<30} | {len(seconds):>5} | {median:5.1f} s | {longest:5.1f} s | {late} |"
