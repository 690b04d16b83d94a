"""Lands one small local file in a local directory, to time start-up and exit."""

from dataclasses import dataclass

from ..measure import Cost, RunError, whole_process
from ..model import OUTFALL, SECONDS, Entrant, Scenario, Target
from ..testbed import Output, Testbed


@dataclass(frozen=True, kw_only=True)
class LocalLanding(Scenario):
    lines: int

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        directory = bed.scratch()
        source, lake = directory / "small.log", directory / "lake"
        lines = [b"INFO request %d completed in %d ms\n" % (n, n % 97) for n in range(self.lines)]
        source.write_bytes(b"".join(lines))
        cost = whole_process([bed.outfall, "land", str(source), str(lake)], {})
        files = list(lake.glob("[!._]*"))
        landed = b"".join(file.read_bytes() for file in files)
        if sorted(landed.splitlines(keepends=True)) != sorted(lines):
            raise RunError(f"what landed is not the {self.lines} lines of the source")
        return cost, Output(self.lines, len(landed), len(landed), len(files))


SCENARIOS = (LocalLanding(name="small-local", entrants=(Entrant(OUTFALL),), lines=1000),)
TARGETS = (Target("A small local land, start to exit", "small-local", SECONDS, 0.1),)
