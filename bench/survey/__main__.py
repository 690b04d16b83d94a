"""Times every path through the product beside its floor or a native peer; see docs/survey.md."""

import argparse
import re
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

from devtools.paths import BUILD

from ..measure import MB, Cost, RunError, whole_process
from ..report import number
from ..testbed import FULL_SIZE, Testbed
from .cases import Case, cases
from .inputs import ACCESS, real_logs
from .place import Place, output_of, prepared

HEADS = (
    *("Path", "Input", "MB", "Wall s", "CPU s", "Peak MB", "A tenth: wall, CPU", "Growth"),
    *("Beside", "Wall s", "CPU s", "Peak MB", "Times its wall, CPU", ""),
)
MOST_GROWTH = 13  # Of CPU time, for ten times the input: more is no longer noise.


def digest(place: Place, records: str) -> str:
    return output_of(place.command(f"set -o pipefail; ({records}\n) | floor digest"))


def run_once(bed: Testbed, case: Case, percent: int, script: str, found: str) -> tuple[Cost, str]:
    with Place(bed, case.input, percent) as place:
        output_of(place.command(case.before))
        # Started from here, a process would report this one's memory as its own peak.
        peak = place.folder / "peak"
        cost = whole_process(["time", "-f%M", f"-o{peak}", *place.command(script)], {})
        cost = replace(cost, peak_bytes=int(peak.read_text()) * 1024)
        return cost, found and digest(place, found)


def compare(bed: Testbed, case: Case, percent: int, with_rival: bool) -> list[Cost]:
    """The rival's cost and Outfall's. A short run, which noise touches most, is repeated."""
    with Place(bed, case.input, percent) as place:
        output_of(place.command("find in/ -type f -exec cat {} + >/dev/null"))
        wanted = case.wanted and digest(place, case.wanted)
    rival = (case.rival.command, case.found if case.rival.found is None else case.rival.found)
    costs = []
    for script, found in [rival] * (with_rival or not wanted) + [(case.outfall, case.found)]:
        runs: list[Cost] = []
        until = time.monotonic() + 0.3
        while len(runs) < 3 and (not runs or time.monotonic() < until):
            cost, made = run_once(bed, case, percent, script, found)
            wanted = wanted or made
            if found and (made != wanted or made.startswith("0 ")):
                raise RunError(f"`{script.splitlines()[-1]}` made {made}, and not {wanted}")
            runs.append(cost)
        costs.append(min(runs, key=lambda run: run.seconds))
    return costs


def figures(bed: Testbed, case: Case, percent: int) -> list[str]:
    rival = case.rival
    small = compare(bed, case, percent // 10, with_rival=False)[-1]
    other, large = compare(bed, case, percent, with_rival=True)
    growth = large.cpu_seconds / small.cpu_seconds
    wall, cpu = large.seconds / other.seconds, large.cpu_seconds / other.cpu_seconds
    short = max(wall, cpu if rival.cpu_counts else 0) > rival.bound
    stored = (file.stat().st_size for file in prepared(bed, case.input, percent).glob("[!.]*"))
    return [
        number(sum(stored) / MB),
        *map(number, (large.seconds, large.cpu_seconds, large.peak_bytes / MB)),
        f"{small.seconds:.3f}, {small.cpu_seconds:.3f}",
        f"{growth:.1f}",
        rival.name,
        *map(number, (other.seconds, other.cpu_seconds, other.peak_bytes / MB)),
        f"{wall:.2f}, {cpu:.2f}",
        "Grows" if growth > MOST_GROWTH else "Short" if short else "Met",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench survey", description=__doc__)
    add = parser.add_argument
    add("only", nargs="?", default="", metavar="REGEX", help="for `PATH: INPUT` of the rows to run")
    add("--logs", type=Path, metavar="DIR", help="holds real *.log files; else logs are made up")
    add("--percent", type=int, default=100, metavar="N", help="scales all input (%(default)s)")
    add("--outfall", type=Path, default=BUILD / "outfall", metavar="PATH", help="(build/outfall)")
    arguments = parser.parse_args()
    if arguments.percent < 10 or arguments.percent % 10:
        parser.error("--percent must be a multiple of 10")
    if arguments.logs and not any(arguments.logs.glob("*.log")):
        parser.error(f"--logs: there is no *.log in {arguments.logs}")
    every = cases(real_logs(arguments.logs.resolve()) if arguments.logs else ACCESS)

    failures = []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"| {' | '.join(HEADS)} |\n{'|---' * len(HEADS)}|")
    with Testbed(arguments.outfall, FULL_SIZE) as bed:
        for case in every:
            if re.search(arguments.only, label := f"{case.name}: {case.input.name}"):
                try:
                    row = (case.name, case.input.name, *figures(bed, case, arguments.percent))
                    print(f"| {' | '.join(row)} |", flush=True)
                except RunError as error:
                    failures.append(f"\nFAILED: {label}: {error}")
    print(*failures, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
