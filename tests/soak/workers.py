"""Workers that are restarted when they exit, and whose memory and descriptors are sampled."""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from support.waiting import PATIENCE_SECONDS

from .report import Life

RESTART_SECONDS = 0.1  # As systemd's.
SAMPLE_SECONDS = 1.0
SHORTEST_JUDGED_LIFE = 60  # In samples.


class Worker:
    """One service. Its processes share one log."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], log: Path) -> None:
        self.name = log.stem
        self.exits: Counter[str] = Counter()  # Those that it chose, by their reasons.
        self.problems: list[str] = []
        self.lives: list[Life] = []
        self._command, self._env, self._log = command, {**os.environ, **env}, log
        self._lock = threading.Lock()  # Makes a restart one step.
        self._ending = False
        self._killed: subprocess.Popen[bytes] | None = None
        self._process = self._launch()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def send(self, how: signal.Signals) -> None:
        """A worker that is between two processes gets it in the next."""
        while True:
            with self._lock:
                if self._process.poll() is None:
                    if how == signal.SIGKILL:
                        self._killed = self._process
                    return self._process.send_signal(how)
            time.sleep(0.01)

    def kill(self) -> None:
        """Returns once it has been started again."""
        self.send(signal.SIGKILL)
        while self._process is self._killed:
            time.sleep(0.01)

    def stop(self, how: signal.Signals) -> None:
        with self._lock:
            self._ending = True
            self._process.send_signal(how)
        self._thread.join(PATIENCE_SECONDS)
        if self._thread.is_alive():
            self.problems.append(f"{self.name} did not stop on {how.name}")
            self._process.kill()

    def _launch(self) -> subprocess.Popen[bytes]:
        with self._log.open("ab") as log:
            return subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._env
            )

    def _supervise(self) -> None:
        while True:
            self._watch()
            self._note_exit()
            time.sleep(RESTART_SECONDS)
            with self._lock:
                if self._ending:
                    return
                self._process = self._launch()

    def _watch(self) -> None:
        samples = []
        proc = Path(f"/proc/{self._process.pid}")
        while self._process.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(SAMPLE_SECONDS)
            with contextlib.suppress(OSError):
                resident = int((proc / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
                samples.append((resident / 2**20, len(os.listdir(proc / "fd"))))
        if len(samples) >= SHORTEST_JUDGED_LIFE:
            memory, descriptors = map(_by_quarter, zip(*samples, strict=True))
            self.lives.append(Life(len(samples) * SAMPLE_SECONDS, memory, descriptors))

    def _note_exit(self) -> None:
        status = self._process.returncode
        if self._process is self._killed or (self._ending and status == 0):
            return
        last_line = self._log.read_text(errors="replace").rstrip().rpartition("\n")[2]
        if status == 1 and not self._ending:
            self.exits[re.sub(r"hdfs://\S+|\b[\da-f]*\d[\da-f.]*\b", "_", last_line)] += 1
        else:
            self.problems.append(f"{self.name} ended with status {status}, after: {last_line}")


def _by_quarter(samples: Sequence[float]) -> list[float]:
    size = len(samples) // 4
    return [round(statistics.median(samples[n * size : (n + 1) * size]), 1) for n in range(4)]
