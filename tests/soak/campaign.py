"""Deals faults in rounds, and times how soon landing resumes after each."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import TextIO

from .faults import KINDS, Fault, Kind, Mending
from .report import Report
from .rig import Rig

FAULTS_IN_A_ROUND = (1, 1, 2, 2, 3)
STALL_SECONDS = 180


class StallError(Exception):
    """Landing did not resume by itself."""


def shuffled_kinds(random: Random, each_once: bool) -> Iterator[Kind]:
    """Deck after deck, so that a rare kind comes as often as its share says."""
    while True:
        deck = [kind for kind in KINDS for _ in range(1 if each_once else kind.share)]
        random.shuffle(deck)
        yield from deck


@dataclass(eq=False)
class Dealt:
    kind: Kind
    fault: Fault
    holds: set[str]
    mending: Future[None] | None = None
    slowest: float = 0

    def cause(self) -> Mending | None:
        # A round starts just after a commit, and a fault should come at any point between two.
        time.sleep(self.fault.random.uniform(0, 0.3))
        return self.kind.cause(self.fault)

    def __str__(self) -> str:
        return self.kind.name + (f" ({self.fault.worker.name})" if self.kind.workers else "")


class Campaign:
    """`log` gets a line for each round, in the time format of the workers' logs."""

    def __init__(self, rig: Rig, random: Random, report: Report, log: TextIO) -> None:
        self._rig, self._random, self._report, self._log = rig, random, report, log
        self._in_force: list[Dealt] = []
        self._put_off: list[Kind] = []  # What they would hit was busy.
        self._threads = ThreadPoolExecutor(len(KINDS))

    def run(self, kinds: Iterator[Kind], deadline: float) -> None:
        with self._threads:
            try:
                self._await_landing()
                while time.monotonic() < deadline:
                    if not (dealt := self._deal(kinds)) and not self._put_off:
                        break
                    self._play(dealt)
            finally:
                self._rig.ending.set()
        self._play([])  # For the cures that the last rounds left under way.

    def _deal(self, kinds: Iterator[Kind]) -> list[Dealt]:
        size = self._random.choice(FAULTS_IN_A_ROUND)
        dealt: list[Dealt] = []
        waiting, self._put_off = self._put_off, []
        while len(dealt) < size and (kind := waiting.pop(0) if waiting else next(kinds, None)):
            if claimed := self._claim(kind):
                dealt.append(claimed)
            else:
                self._put_off.append(kind)
                # Faults of this very round may be in the way of all that could follow.
                if dealt and not waiting:
                    break
        self._put_off += waiting
        return dealt

    def _claim(self, kind: Kind) -> Dealt | None:
        busy = {thing for dealt in self._in_force for thing in dealt.holds}
        workers = [self._rig.workers[index] for index in kind.workers]
        free = [worker for worker in workers if worker.name not in busy]
        if kind.needs in busy or (workers and not free):
            return None
        worker = self._random.choice(free or self._rig.workers)
        holds = {kind.needs, worker.name if workers else ""} - {""}
        fault = Fault(self._rig, Random(self._random.random()), worker)
        self._in_force.append(Dealt(kind, fault, holds))
        return self._in_force[-1]

    def _play(self, new: list[Dealt]) -> None:
        self._note(f"begins: {', '.join(map(str, new))}")
        for dealt, mending in zip(new, self._threads.map(Dealt.cause, new), strict=True):
            dealt.mending = self._threads.submit(mending) if mending else None
        cured = [dealt for dealt in self._in_force if not dealt.mending or dealt.mending.done()]
        self._note(f"cured: {', '.join(map(str, cured))}")
        seconds = self._await_landing()
        self._note(f"resumed after {seconds:.2f} s")
        for dealt in {*new, *cured}:
            dealt.slowest = max(dealt.slowest, seconds)
        for dealt in cured:
            if dealt.mending:
                dealt.mending.result()
            self._in_force.remove(dealt)
            self._report.resumptions.setdefault(dealt.kind.name, []).append(round(dealt.slowest, 2))

    def _await_landing(self) -> float:
        start = time.monotonic()
        if not self._rig.load.await_landing(STALL_SECONDS):
            faults = ", ".join(map(str, self._in_force)) or "the start"
            raise StallError(f"landing did not resume within {STALL_SECONDS} s of: {faults}")
        return time.monotonic() - start

    def _note(self, event: str) -> None:
        print(f"{datetime.now(UTC):%FT%T.%f}"[:-3] + "Z", event, file=self._log, flush=True)
