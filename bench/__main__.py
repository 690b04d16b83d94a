"""Runs Outfall and its peers side by side, prints the figures and judges the targets."""

import argparse
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from devtools.paths import BUILD

from . import machine
from .jobs import SCENARIOS, TARGETS
from .measure import RunError
from .model import OUTFALL, SPEED, Entrant, Run, Scenario
from .report import label, number, report
from .results import Failure, Results
from .testbed import FULL_SIZE, Testbed

NAMES = [scenario.name for scenario in SCENARIOS]
SYSTEMS = sorted({entrant.system for scenario in SCENARIOS for entrant in scenario.entrants})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    for flag, names in (("--scenarios", NAMES), ("--systems", SYSTEMS)):
        add(flag, nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    add("--repeats", type=int, default=3, metavar="N", help="rounds (%(default)s)")
    add("--size", type=int, default=FULL_SIZE, metavar="MB", help="scales all input (%(default)s)")
    add("--outfall", type=Path, default=BUILD / "outfall", metavar="PATH", help="(build/outfall)")
    add(
        "--json", type=Path, default=BUILD / "bench.json", metavar="PATH", help="(build/bench.json)"
    )
    add("--keep", action="store_true", help="keep the saved runs of whatever is not run again")
    add("--preload", action="store_true", help="only fill the topics")
    arguments = parser.parse_args()
    if arguments.size < 10:
        parser.error("--size must be at least 10")
    if arguments.keep and not arguments.json.exists():
        parser.error(f"--keep: there is no {arguments.json}")
    if OUTFALL in arguments.systems and not (arguments.preload or arguments.outfall.is_file()):
        parser.error(f"there is no {arguments.outfall}; run ./dev build")
    return arguments


def schedule(
    entries: Sequence[tuple[Scenario, Entrant]], repeats: int, results: Results
) -> Iterator[tuple[Scenario, str, int | None]]:
    """Goes round all scenarios before repeating any, so that drift touches every system alike."""
    for repeat in range(repeats):
        for scenario, entrant in entries:
            pair = (entrant.system, scenario.name)
            if repeat == 0:
                results.forget(scenario.name, entrant.system)
                yield from ((scenario, entrant.system, p) for p in entrant.parallelisms)
            elif not (scenario.once or entrant.once) and (fastest := results.best(SPEED, [pair])):
                yield scenario, entrant.system, fastest.parallelism


def measure(
    bed: Testbed, results: Results, scenario: Scenario, system: str, parallelism: int | None
) -> None:
    try:
        run = Run(scenario.name, system, parallelism, *scenario.run(bed, system, parallelism))
    except RunError as error:
        results.failures.append(Failure(scenario.name, system, str(error)))
        outcome = f"FAILED: {error}"
    else:
        results.runs.append(run)
        outcome = ", ".join(f"{number(m.of(run))} {m.label}" for m in scenario.metrics)
    print(f"{scenario.name}: {label(system, parallelism)}: {outcome}", file=sys.stderr)


def main() -> int:
    arguments = parse_arguments()
    results = Results.load(arguments.json) if arguments.keep else Results(arguments.size)
    if results.megabytes != arguments.size:
        sys.exit(f"--keep: {arguments.json} was measured with --size {results.megabytes}")
    entries = [
        (scenario, entrant)
        for scenario in SCENARIOS
        for entrant in scenario.entrants
        if scenario.name in arguments.scenarios and entrant.system in arguments.systems
    ]
    description = machine.describe()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Testbed(arguments.outfall, arguments.size) as bed:
            for topic in dict.fromkeys(t for scenario, _ in entries for t in scenario.topics):
                bed.topic(topic)
            if arguments.preload:
                return 0
            for turn in schedule(entries, arguments.repeats, results):
                measure(bed, results, *turn)
                results.save(arguments.json, description, SCENARIOS, TARGETS)
    except KeyboardInterrupt:
        print(report(results, SCENARIOS, TARGETS))
        return 130
    print(report(results, SCENARIOS, TARGETS))
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
