"""Times a process, and the servers beside it."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MB = 1 << 20
GB = 1 << 30
LIMIT_SECONDS = 300


class RunError(Exception):
    """A run failed, or its output is wrong."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    server_cpu_seconds: dict[str, float]


def whole_process(command: Sequence[str], servers: Mapping[str, int]) -> Cost:
    """The cost from start to exit. `servers` are process ids by name."""
    before = _Moment(servers)
    with running(command) as process:
        cpu_seconds, peak_bytes = _reap(process)
        after = _Moment(servers)
    return Cost(after.time - before.time, cpu_seconds, peak_bytes, after.cpu_since(before))


def last_stretch(command: Sequence[str], servers: Mapping[str, int]) -> Cost:
    """The cost between the last lines `started` and `finished` that the process prints.

    Peak memory covers its whole life.
    """
    marks = {}
    with running(command) as process:
        assert process.stdout
        for line in process.stdout:
            marks[line.strip()] = _Moment({**servers, "own": process.pid})
        _, peak_bytes = _reap(process)
    before, after = marks[b"started"], marks[b"finished"]
    cpu_seconds = after.cpu_since(before)
    return Cost(after.time - before.time, cpu_seconds.pop("own"), peak_bytes, cpu_seconds)


@contextlib.contextmanager
def stretch(servers: Mapping[str, int]) -> Iterator[list[Cost]]:
    """On leaving, the list gets the time that has passed, and what the servers used in it."""
    costs: list[Cost] = []
    before = _Moment(servers)
    yield costs
    after = _Moment(servers)
    costs.append(Cost(after.time - before.time, 0, 0, after.cpu_since(before)))


class _Moment:
    def __init__(self, pids: Mapping[str, int]) -> None:
        self.time = time.perf_counter()
        self._cpu = {name: _cpu_seconds(pid) for name, pid in pids.items()}

    def cpu_since(self, earlier: "_Moment") -> dict[str, float]:
        return {name: seconds - earlier._cpu[name] for name, seconds in self._cpu.items()}


def _cpu_seconds(pid: int) -> float:
    """Its own, and that of its children that have ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def _reap(process: subprocess.Popen[bytes]) -> tuple[float, int]:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


@contextlib.contextmanager
def running(command: Sequence[str], stdin: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Kills it on leaving, unless it has been waited for. RunError unless it ended well."""
    # Another cluster's settings must not reach the system under test.
    environment = {k: v for k, v in os.environ.items() if k != "HADOOP_CONF_DIR"}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=log, env=environment
        ) as process,
    ):
        limit = threading.Timer(LIMIT_SECONDS, process.kill)
        limit.start()
        try:
            yield process
        finally:
            limit.cancel()
            process.kill()
        if process.returncode != 0:
            log.seek(0)
            raise RunError(f"exit status {process.returncode}: {log.read()[-2000:].strip()}")
