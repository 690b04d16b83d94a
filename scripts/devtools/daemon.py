"""Background processes that are found again through a pid file, and servers made of them."""

import abc
import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

# Favours start-up over peak speed. A benchmark passes its own options.
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
START_SECONDS = 180


class ServerError(Exception):
    """A server could not be started."""


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


_handed_out: set[int] = set()


def free_port() -> int:
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        if port not in _handed_out and _is_free(port):
            _handed_out.add(port)
            return port


def _identity(pid: int) -> str | None:
    """Tells a live process from an earlier one that had its pid."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, threads, started = fields[0], fields[17], fields[19]
    # A zombie's other threads may still hold its ports and locks.
    return None if (state, threads) == ("Z", "1") else f"{pid} {started}"


class Daemon:
    """One process that listens on `port` and logs to `log`."""

    def __init__(
        self, name: str, directory: Path, port: int, command: Callable[[], list[str]]
    ) -> None:
        self.name = name
        self.port = port
        self.log = directory / f"{name}.log"
        self._pid_file = directory / f"{name}.pid"
        self._command = command

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        if not self._pid_file.exists():
            return None
        recorded = self._pid_file.read_text()
        pid = int(recorded.split()[0])
        return pid if _identity(pid) == recorded else None

    def launch(self) -> None:
        """Starts the process, unless it is running, and does not wait for it."""
        if self.pid:
            return
        if not _is_free(self.port):
            raise ServerError(f"{self.name} needs port {self.port}, which another program holds")
        command = self._command()
        pid = os.posix_spawnp(
            command[0],
            command,
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_OPEN, 1, self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
        )
        self._pid_file.write_text(_identity(pid) or str(pid))

    def start(self) -> None:
        self.launch()
        self.wait_until(lambda: _is_listening(self.port))

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Polls `ready`, where an OSError means not yet. Fails at once if the process ends."""
        deadline = time.monotonic() + START_SECONDS
        while self.pid and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if ready():
                    return
            time.sleep(0.1)
        ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-20:])
        raise ServerError(f"{self.name} did not become ready; {self.log} ends with:\n{ending}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Sends the signal and waits for the process to end."""
        if pid := self.pid:
            os.kill(pid, how)
        while self.pid:
            time.sleep(0.02)


class Server(abc.ABC):
    """Daemons with their files in one directory. `with` starts and stops them."""

    directory: Path

    @property
    @abc.abstractmethod
    def daemons(self) -> Sequence[Daemon]: ...

    @property
    @abc.abstractmethod
    def environment(self) -> dict[str, str]:
        """The variables through which clients find this server."""

    @abc.abstractmethod
    def start(self) -> None:
        """Starts what is not running, keeps existing data, and returns once clients are served."""

    def stop(self) -> None:
        for daemon in self.daemons:
            daemon.stop(signal.SIGKILL)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def run_step(command: list[str]) -> None:
    """Runs a set-up command, and shows its output only if it fails."""
    step = subprocess.run(command, capture_output=True, text=True, check=False)
    if step.returncode != 0:
        raise ServerError(f"a set-up step failed:\n{step.stdout}{step.stderr}")
