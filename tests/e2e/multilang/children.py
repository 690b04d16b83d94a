"""Spouts and bolts for test_shell.py. Usage: children.py CLASS [ARGUMENT]"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from pystorm import BatchingBolt, Bolt, ReliableSpout, Spout, Tuple

ARGUMENT = sys.argv[-1]


def first_time(name: str) -> bool:
    """Remembers across lives, in the working directory."""
    seen = Path(name).exists()
    Path(name).touch()
    return not seen


def note(name: str, value: object) -> None:
    with Path(name).open("a") as file:
        print(json.dumps(value), file=file)


class Copy(Bolt):
    def process(self, tup: Tuple) -> None:
        self.emit([tup.values[0]])


class Inspect(Bolt):
    def process(self, tup: Tuple) -> None:
        ids = self.emit([repr(tuple(tup.values))], need_task_ids=True)
        note("seen", [tup.component, tup.stream, tup.task, ids])

    def initialize(self, conf: Any, context: Any) -> None:
        note("handshake", {"conf": conf, "context": context, "env": os.environ["GREETING"]})
        self.log("a warning", "warn")
        self.log("a detail", "debug")
        self.report_metric("calls", 1)


class Pairs(Bolt):
    """Anchors by hand, and fails each pair the first time, after it has emitted it."""

    auto_ack = auto_anchor = False

    def initialize(self, conf: Any, context: Any) -> None:
        self.halves: dict[int, Tuple] = {}
        self.failed: set[int] = set()

    def process(self, tup: Tuple) -> None:
        pair = int(tup.values[0]) // 2
        if (other := self.halves.pop(pair, None)) is None:
            self.halves[pair] = tup
            return
        self.emit([f"pair {pair}"], anchors=[other, tup])
        self.ack(other)
        (self.ack if pair in self.failed else self.fail)(tup)
        self.failed.add(pair)


class Picky(Bolt):
    exit_on_exception = False

    def process(self, tup: Tuple) -> None:
        note("tries", tup.values[0])
        self.emit([tup.values[0]])
        int(tup.values[0])


class Sum(BatchingBolt):
    def process_batch(self, key: None, tups: list[Tuple]) -> None:
        self.emit([len(tups), sum(int(tup.values[0]) for tup in tups)])


class Route(Bolt):
    def process(self, tup: Tuple) -> None:
        number = int(tup.values[0])
        tasks = sorted(int(n) for n, c in self.context["task->component"].items() if c == "tag")
        if number % 2:
            self.emit([number], stream="odd")
        else:
            self.emit([number], stream="even", direct_task=tasks[number // 2 % 2])


class Tag(Bolt):
    def process(self, tup: Tuple) -> None:
        self.emit([f"{tup.values[0]} at {self.task_id}"])


class Poisoned(Bolt):
    def process(self, tup: Tuple) -> None:
        self.emit([tup.values[0]])
        if "poison" not in tup.values[0]:
            return
        os.write(2, b"last words\n")
        if ARGUMENT == "raises":
            raise ValueError("no good")
        if ARGUMENT == "crashes":
            os.kill(os.getpid(), 9)
        if ARGUMENT == "babbles":
            os.write(1, b"hello, world\n")
        time.sleep(600)


class Forgetful(Bolt):
    auto_ack = False

    def process(self, tup: Tuple) -> None:
        self.emit([tup.values[0]])
        if tup.values[0] != "poison":
            self.ack(tup)


class Slow(Copy):
    def process(self, tup: Tuple) -> None:
        time.sleep(0.02)
        super().process(tup)


class Loud(Copy):
    def process(self, tup: Tuple) -> None:
        os.write(2, b" " * 100_000 + b"\n")
        self.emit([tup.values[0]], need_task_ids=True)


class Unready(Copy):
    def initialize(self, conf: Any, context: Any) -> None:
        raise RuntimeError("no database")


class Stubborn(Copy):
    """Starts a process of its own, and neither heeds the end of its input."""

    def process(self, tup: Tuple) -> None:
        helper = subprocess.Popen(["sleep", "600"])
        super().process(tup)
        self.ack(tup)
        note("pids", [os.getpid(), helper.pid])
        time.sleep(600)


class Values(Spout):
    def next_tuple(self) -> None:
        if first_time("emitted"):
            self.emit(json.loads(ARGUMENT))
        else:
            sys.exit(0)


class Numbers(ReliableSpout):
    """Emits what has not been acked, under ids of several types, ten at a time."""

    def initialize(self, conf: Any, context: Any) -> None:
        acked = Path("acked").read_text().split() if Path("acked").exists() else []
        self.left = [n for n in range(30) if str(n) not in acked]
        self.numbers: dict[object, int] = {}

    def next_tuple(self) -> None:
        if not self.left or len(self.unacked_tuples) == 10:
            return
        number = self.left.pop(0)
        if ARGUMENT == "dies" and number == 15 and first_time("died"):
            raise ValueError("no good")
        key = [number, f"#{number}", number + 0.5, 2**100 + number][number % 4]
        self.numbers[key] = number
        self.emit([number], tup_id=key)

    def ack(self, tup_id: object) -> None:
        super().ack(tup_id)
        note("acked", self.numbers.pop(tup_id))

    def fail(self, tup_id: object) -> None:
        note("calls", "fail")
        super().fail(tup_id)

    def activate(self) -> None:
        note("calls", "activate")

    def deactivate(self) -> None:
        note("calls", "deactivate")


class Faulty(Spout):
    def next_tuple(self) -> None:
        if first_time("emitted"):
            self.emit(["before"])
        elif first_time("hung"):
            time.sleep(600)
        else:
            os.write(1, b"hello, world\n")


if __name__ == "__main__":
    globals()[sys.argv[1]]().run()
