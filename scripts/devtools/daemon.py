"""Background processes that are found again through a pid file, and servers made of them."""

import abc
import contextlib
import os
import random
import secrets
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
USER = "outfall"  # The login of the servers that have one.


class ServerError(Exception):
    """A server could not be started."""


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


_reservations: list[socket.socket] = []


def _reserve(port: int) -> bool:
    """Keeps tests that run side by side from choosing it too, before its server has started."""
    reservation = socket.socket(socket.AF_UNIX)
    try:
        reservation.bind(f"\0outfall-test-port-{port}")
    except OSError:
        reservation.close()
        return False
    _reservations.append(reservation)
    return True


def free_port() -> int:
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        if _reserve(port) and _is_free(port):
            return port


def _status(pid: int) -> list[str]:
    """The fields of /proc/PID/stat that follow the name; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def _family(pid: int) -> list[int]:
    """A process and its descendants, parents first."""
    parents = {int(name): _status(int(name))[1:2] for name in os.listdir("/proc") if name.isdigit()}
    family = [pid]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == [str(member)])
    return family


def _identity(pid: int) -> str | None:
    """Tells a live process from an earlier one that had its pid."""
    if not (fields := _status(pid)):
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

    @property
    def processes(self) -> list[int]:
        """Its pid, and those of the processes that serve its clients."""
        return _family(pid) if (pid := self.pid) else []

    def send(self, how: signal.Signals) -> None:
        for pid in self.processes:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Sends the signal and waits for the process to end."""
        self.send(how)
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

    @property
    def password(self) -> str:
        """Made up once for each directory, to keep the machine's other users out."""
        file = self.directory / "password"
        if not file.exists():
            self.directory.mkdir(parents=True, exist_ok=True)
            self.directory.chmod(0o700)
            file.write_text(f"pw{secrets.token_hex(10)}")
        return file.read_text()

    def stop(self) -> None:
        """As in a crash: clients lose their connections, and what was durable is kept."""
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


class SingleServer(Server):
    """A server that is one daemon, on a free port unless it is given one."""

    def __init__(self, directory: Path, port: int | None) -> None:
        self.directory = directory.resolve()
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.daemon = Daemon(type(self).__name__.lower(), self.directory, self.port, self.prepare)

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [self.daemon]

    @abc.abstractmethod
    def prepare(self) -> list[str]:
        """Makes the files that the daemon lacks, and returns its command line."""

    def is_ready(self) -> bool:
        return _is_listening(self.port)

    def start(self) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        self.daemon.launch()
        self.daemon.wait_until(self.is_ready)


def run_step(command: Sequence[str | Path]) -> str:
    """Runs a set-up command, and returns its output."""
    step = subprocess.run(command, capture_output=True, text=True, check=False)
    if step.returncode != 0:
        raise ServerError(f"a set-up step failed:\n{step.stdout}{step.stderr}")
    return step.stdout
