"""Running the outfall program."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from .waiting import wait_until


class Run:
    """One process. Its `stdout` and `stderr` can be read at any time."""

    def __init__(self, command: list[str], output: Path, env: Mapping[str, str]) -> None:
        self.command = shlex.join(command)
        self.peak_memory = 0
        self._out, self._err = output.with_suffix(".out"), output.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=output.parents[1],
                env={**os.environ, **env},
            )

    @property
    def stdout(self) -> bytes:
        return self._out.read_bytes()

    @property
    def stderr(self) -> str:
        return self._err.read_text(errors="replace")

    @property
    def error(self) -> str:
        """The last line of a failed run, which names the cause."""
        return self.stderr.splitlines()[-1]

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        """Waits for something that this process should do, and fails if it exits instead."""

        def check() -> object:
            status = self.process.poll()
            assert status is None, f"exit {status} while waiting for {what}: {self.stderr[-500:]}"
            return condition()

        wait_until(check, what)

    def wait_for_log(self, text: str) -> None:
        self.wait_for(lambda: text in self.stderr, f"a log line with {text!r}")

    def wait(self) -> int:
        wait_until(self._has_exited, f"the exit of {self.command}")
        return self.process.returncode

    def finish(self, expect: int = 0) -> Self:
        status = self.wait()
        assert status == expect, f"exit {status}, not {expect}: {self.stderr[-500:]}"
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM, expect: int = 0) -> Self:
        self.process.send_signal(how)
        return self.finish(expect)

    def kill(self) -> None:
        self.stop(signal.SIGKILL, expect=-signal.SIGKILL)

    def _has_exited(self) -> bool:
        # Sampled, because a child's rusage starts from the size of its parent.
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            if peak := re.search(r"VmHWM:\s*(\d+)", status):
                self.peak_memory = int(peak[1]) << 10
        return self.process.poll() is not None


class Outfall:
    """Starts the program in a test's own directory. Arguments may be paths, lakes or topics."""

    def __init__(self, binary: Path, directory: Path) -> None:
        self.binary = binary
        self.env: dict[str, str] = {}
        self._files = directory / ".runs"
        self._files.mkdir()
        self._runs: list[Run] = []

    def start(
        self, *arguments: object, env: Mapping[str, str] | None = None, prefix: Sequence[str] = ()
    ) -> Run:
        command = [*prefix, str(self.binary), *map(str, arguments)]
        run = Run(command, self._files / str(len(self._runs)), {**self.env, **(env or {})})
        self._runs.append(run)
        return run

    def run(self, *arguments: object, expect: int = 0, env: Mapping[str, str] | None = None) -> Run:
        return self.start(*arguments, env=env).finish(expect)

    def status(self, state: object) -> Any:
        return json.loads(self.run("status", state, "--json").stdout)

    def committed(self, state: object) -> int:
        """How many records the ledger counts; 0 before there is one."""
        run = self.start("status", state, "--json")
        return int(json.loads(run.stdout)["records"]) if run.wait() == 0 else 0

    def wait_for_commit(self, run: Run, state: object, records: int) -> None:
        run.wait_for(lambda: self.committed(state) >= records, f"a commit of {records} records")

    def topology(self, name: str = "test", **keys: object) -> Path:
        """Writes a topology file. JSON is YAML."""
        path = self._files / f"{name}.yaml"
        path.write_text(json.dumps({"name": name, **keys}, indent=2, default=str))
        return path

    def close(self) -> None:
        """Kills what still runs, and prints each run for pytest to show with a failure."""
        for run in self._runs:
            run.process.kill()
            status = run.process.wait()
            if run.stderr:
                print(f"$ {run.command}\n{run.stderr[-3000:]}[exit {status}]")
