"""Starts, shows and verifies a ledger with a long past, which is made up from one real commit."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from ..measure import Cost, RunError, whole_process
from ..model import OUTFALL, PEAK, SECONDS, Entrant, Metric, Scenario, Target, figure
from ..testbed import Output, Testbed

ENTRIES_IN_ARCHIVE = 6400
FILES_IN_COMMIT = 500
STEPS = {
    "start": "land in lake --after delete",
    "status": "status lake",
    "status --json": "status lake --json",
    "verify": "verify lake",
}


@dataclass(frozen=True, kw_only=True)
class LongLedger(Scenario):
    """The seconds are those of all steps together, and the memory is that of the largest."""

    metrics: ClassVar[tuple[Metric, ...]] = (SECONDS, *map(figure, STEPS), PEAK)
    headline = SECONDS

    commits: int = 0  # Of one growing file, each with an output that has since been removed.
    files: int = 0  # Each landed and deleted.

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        home = bed.scratch()
        (home / "in").mkdir()

        def take(step: str) -> Cost:
            (home / "in" / "new.log").write_text("a line\n")
            script = f'cd "$1" && exec "$0" {STEPS[step]} >report'
            return whole_process(["sh", "-c", script, bed.outfall, str(home)], {})

        take("start")
        state = home / "lake" / ".outfall" / "land"
        first = json.loads(max((state / "ledger").iterdir()).read_text())
        if self.files:
            self._add_files(state, first)
            take("start")  # Which makes the snapshot.
        else:
            self._add_commits(state, first)
        costs = {step: take(step) for step in STEPS}
        records = self.commits + self.files + (3 if self.files else 2)
        summary = subprocess.check_output(["tail", "-2", home / "report"], text=True)
        if f"Ranges: {records:,} records" not in summary:
            raise RunError(f"not {records} records: {summary}")
        total = replace(
            costs["start"],
            seconds=sum(cost.seconds for cost in costs.values()),
            cpu_seconds=sum(cost.cpu_seconds for cost in costs.values()),
            peak_bytes=max(cost.peak_bytes for cost in costs.values()),
        )
        return total, Output(records, 0, 0, 0, {step: cost.seconds for step, cost in costs.items()})

    def _add_files(self, state: Path, first: Any) -> None:
        (move,) = first["ranges"]
        bookmark = move["to"]["detail"].rpartition(" ")[0]
        for number, start in enumerate(range(0, self.files, FILES_IN_COMMIT), start=3):
            ranges = [
                move
                | {"split": f"{move['split']}-{n:09}"}
                | {"to": move["to"] | {"detail": f"{bookmark} {n}-1700000000.{n:09}"}}
                for n in range(start, start + FILES_IN_COMMIT)
            ]
            entry = first | {"ranges": ranges, "records": len(ranges), "outputs": []}
            (state / "ledger" / f"{number:012}.json").write_text(json.dumps(entry) + "\n")

    def _add_commits(self, state: Path, first: Any) -> None:
        (move,), (output,) = first["ranges"], first["outputs"]
        log = f"{move['split']}.old"

        def entries() -> Iterator[str]:
            for file in sorted((state / "ledger").iterdir()):
                yield file.read_text()
                file.unlink()
            for n in range(self.commits):
                ends = {"from": {**move["to"], "offset": n} if n else None}
                ends["to"] = {**move["to"], "offset": n + 1}
                entry = first | {"ranges": [move | {"split": log} | ends], "whereabouts": []}
                yield json.dumps(entry | {"outputs": [output | {"name": f"{n:09}.txt"}]}) + "\n"

        last, lines = self.commits + 2, entries()
        for folder in ("history", "snapshots"):
            (state / folder).mkdir()
        sources = json.loads(min((state / "ledger").iterdir()).read_text())["sources"]
        for start in range(1, last + 1, ENTRIES_IN_ARCHIVE):
            end = min(start + ENTRIES_IN_ARCHIVE - 1, last)
            with (state / "history" / f"{end:012}-from-{start}.jsonl").open("w") as archive:
                archive.writelines(next(lines) for _ in range(start, end + 1))
        positions = [[move["split"], move["to"]], [log, move["to"] | {"offset": self.commits}]]
        snapshot = {"number": last, "positions": [[move["source"], positions]], "sources": sources}
        snapshot |= {"unfinished": [], "records": self.commits + 1, "rejected": 0, "seeks": 0}
        snapshot |= {"last_batch": 1, "last_commit_ms": first["time_ms"], "version": 1}
        (state / "snapshots" / f"{last:012}.json").write_text(json.dumps(snapshot))


_SIZES = {"100k": 100_000, "1m": 1_000_000}
_KINDS = ("commits", "finished-files")

SCENARIOS = tuple(
    LongLedger(
        name=f"{label}-{kind}",
        entrants=(Entrant(OUTFALL),),
        once=True,
        commits=size if kind == "commits" else 0,
        files=0 if kind == "commits" else size,
    )
    for kind in _KINDS
    for label, size in _SIZES.items()
)

TARGETS = tuple(
    target
    for kind in _KINDS
    for target in (
        Target(
            f"Time with ten times the {kind}", f"1m-{kind}", SECONDS, 11, {OUTFALL: f"100k-{kind}"}
        ),
        Target(f"Peak memory, 1m-{kind}", f"1m-{kind}", PEAK, 100),
    )
)
