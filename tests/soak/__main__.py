"""Lands a steady load under random faults, then compares every record."""

import argparse
import itertools
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from devtools.paths import BUILD

from .campaign import Campaign, StallError, shuffled_kinds
from .checker import Checker, find_problems, sabotage
from .faults import KINDS
from .report import RESUME_LIMIT_SECONDS, Report
from .rig import Rig

RESULTS = BUILD / "soak"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=random.randrange(10**6), help="by default, a new one")
    add("--minutes", type=float, default=30, help="start no fault after this long (default: 30)")
    add("--faults", type=int, default=1000, help="or after this many (default: 1000)")
    add("--short", action="store_true", help="each kind once, with no verdict on speed")
    add("--sum", type=Path, nargs="+", metavar="JSON", help="only add up these earlier results")
    return parser.parse_args()


def inject_faults(rig: Rig, arguments: argparse.Namespace, report: Report, log: Path) -> None:
    kinds = shuffled_kinds(random.Random(arguments.seed), each_once=arguments.short)
    count = len(KINDS) if arguments.short else arguments.faults
    start = time.monotonic()
    with log.open("w") as rounds:
        campaign = Campaign(rig, random.Random(arguments.seed), report, rounds)
        try:
            campaign.run(itertools.islice(kinds, count), start + 60 * arguments.minutes)
        except StallError as stall:
            report.problems.append(str(stall))
    report.seconds = round(time.monotonic() - start)
    longest = max(report.all_resumptions(), default=0)
    if longest > RESUME_LIMIT_SECONDS and not arguments.short:
        report.problems.append(f"landing took {longest} s to resume; see {log}")


def stop_workers(rig: Rig, report: Report) -> None:
    for worker in rig.workers:
        worker.stop(signal.SIGTERM)
        report.problems += worker.problems
        report.problems += [f"{worker.name} grew: {x}" for x in worker.lives if not x.is_flat()]
        report.lives += worker.lives
    report.exits = dict(sum((worker.exits for worker in rig.workers), Counter()))


def check(rig: Rig, report: Report) -> None:
    rig.load.close()
    rig.drain()
    checker = Checker(rig.topic)
    report.records = checker.expected.total()
    problems = find_problems(rig, checker) or sabotage(rig, checker)
    report.sabotages_seen = 0 if problems else 1
    report.problems += problems


def soak(arguments: argparse.Namespace) -> Report:
    report = Report(seeds=[arguments.seed])
    directory = RESULTS / str(arguments.seed)
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    print(f"Seed {arguments.seed}; the logs are in {directory}", flush=True)
    binary = Path(os.environ.get("OUTFALL_BIN", BUILD / "outfall")).resolve()
    with ExitStack() as stack:
        rig = Rig(stack, binary, directory, arguments.seed)
        try:
            inject_faults(rig, arguments, report, directory / "faults.log")
            stop_workers(rig, report)
            check(rig, report)
        except BaseException as error:
            report.problems.append(f"the soak ended early: {error!r}")
            raise
        finally:
            report.save(directory.with_suffix(".json"))
    if not report.problems:
        for data in [*rig.hdfs.directory.glob("*/"), *rig.kafka.directory.glob("*/")]:
            shutil.rmtree(data)
    return report


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    arguments = parse_arguments()
    total = Report()
    for report in map(Report.load, arguments.sum) if arguments.sum else [soak(arguments)]:
        total.add(report)
    print(total)
    return 1 if total.problems else 0


sys.exit(main())
