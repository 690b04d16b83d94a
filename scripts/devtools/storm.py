"""Apache Storm: ZooKeeper, Nimbus and a Supervisor, which starts the workers."""

import contextlib
import json
import os
import signal
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from .daemon import QUICK_JVM, Daemon, Server, free_port, run_step
from .maven import class_path
from .paths import JAVA_MODULES

MODULE = JAVA_MODULES / "storm"
LEAN_JVM = (
    *QUICK_JVM,
    *("-Xms48m", "-Xmx192m", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
    *("-Djava.net.preferIPv4Stack=true", "-Dlog4j2.disableJmx=true"),
)
ZOOKEEPER = "org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain"


class Storm(Server):
    """`settings` override storm.yaml, and `variables` reach the workers.

    Given a `zookeeper`, it starts none of its own. With no `slots`, it has no Supervisor.
    Given a `leader`, its Nimbus is that one's stand-by.
    """

    def __init__(
        self,
        directory: Path,
        *,
        port: int | None = None,
        slots: int = 4,
        zookeeper: Daemon | None = None,
        leader: "Storm | None" = None,
        settings: Mapping[str, object] | None = None,
        variables: Mapping[str, str] | None = None,
        jvm_options: Sequence[str] = (),
    ) -> None:
        self.directory = directory = directory.resolve()
        self.port = port or free_port()
        self.address = f"localhost:{self.port}"
        self._slots = slots
        self._settings = settings or {}
        self._leader = leader
        self.variables = dict(variables or {})
        self._jvm_options = jvm_options
        self._library = directory / "loopback_only.so"
        self._conf = directory / "conf" / "storm.yaml"

        # A cluster on a fixed port is found again by later commands, so it has all of them fixed.
        self._ports = [port + 1 + n if port else free_port() for n in range(2 + slots)]
        data = (str(self._ports[0]), str(directory / "zookeeper"), "6000")
        self.zookeeper = zookeeper or self._daemon("zookeeper", self._ports[0], ZOOKEEPER, *data)
        self.nimbus = self._daemon("nimbus", self.port, "org.apache.storm.daemon.nimbus.Nimbus")
        self.supervisor = self._daemon(
            "supervisor", self._ports[1], "org.apache.storm.daemon.supervisor.Supervisor"
        )
        self._daemons = [
            *([] if zookeeper else [self.zookeeper]),
            self.nimbus,
            *([self.supervisor] if slots else []),
        ]

    @property
    def daemons(self) -> Sequence[Daemon]:
        return self._daemons

    @property
    def environment(self) -> dict[str, str]:
        return {"STORM_NIMBUS": self.address}

    def start(self) -> None:
        if not self._conf.exists():
            self._configure()
        self.zookeeper.start()
        self.nimbus.start()
        if not self._leader:
            self.nimbus.wait_until(lambda: b"Accepting leadership" in self.nimbus.log.read_bytes())
        if self._slots:
            self.supervisor.start()

    def stop(self) -> None:
        super().stop()
        # They outlive a Supervisor that was killed alone.
        for pid in self.worker_processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def worker_processes(self) -> dict[int, str]:
        """The name of each process that runs in the directory of one of its workers, by pid."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "cwd").readlink().is_relative_to(self.directory / "local/workers"):
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    def client(self, operation: str, name: str) -> str:
        """Runs an operation of StormClient.java on a topology."""
        arguments = [str(self.port), operation, name]
        return run_step(["java", *LEAN_JVM, "-cp", class_path(MODULE), "StormClient", *arguments])

    def _daemon(self, name: str, port: int, *main: str) -> Daemon:
        return Daemon(name, self.directory, port, partial(self._command, *main))

    def _command(self, *main: str) -> list[str]:
        jars = class_path(MODULE)
        variables = {"LD_PRELOAD": self._library, "STORM_EXT_CLASSPATH": jars, **self.variables}
        return [
            *("env", "-C", str(self.directory), *(f"{k}={v}" for k, v in variables.items())),
            *("java", *LEAN_JVM, *self._jvm_options, "-Dzookeeper.admin.enableServer=false"),
            *("-Dzookeeper.forceSync=no", "-Dzookeeper.preAllocSize=1024"),
            *(f"-Dstorm.home={self.directory}", f"-Dstorm.log.dir={self.directory}/logs"),
            *("-cp", f"{self._conf.parent}:{jars}", *main),
        ]

    def _configure(self) -> None:
        self._conf.parent.mkdir(parents=True, exist_ok=True)
        source = Path(__file__).with_name("loopback_only.c")
        run_step(["gcc", "-shared", "-fPIC", "-o", self._library, source])
        settings = {
            "storm.local.dir": str(self.directory / "local"),
            # Storm knows one Nimbus for each host name.
            "storm.local.hostname": "127.0.0.1" if self._leader else "localhost",
            "storm.log4j2.conf.dir": str(MODULE / "src/main/resources"),
            "storm.zookeeper.servers": ["127.0.0.1"],
            "storm.zookeeper.port": self.zookeeper.port,
            "storm.zookeeper.root": f"/storm-{(self._leader or self).port}",
            "nimbus.thrift.port": self.port,
            "nimbus.thrift.threads": 16,
            "supervisor.thrift.port": self.supervisor.port,
            "supervisor.slots.ports": self._ports[2:],
            "worker.childopts": " ".join(LEAN_JVM),
            "topology.worker.logwriter.childopts": " ".join(LEAN_JVM),
            # The Supervisor sees its own workers exit, and silence may be a busy machine.
            "storm.zookeeper.session.timeout": 120_000,
            "nimbus.task.timeout.secs": 120,
            "nimbus.supervisor.timeout.secs": 120,
            "supervisor.worker.timeout.secs": 30,
            "nimbus.monitor.freq.secs": 1,
            "supervisor.monitor.frequency.secs": 1,
            "supervisor.worker.shutdown.sleep.secs": 1,
            "executor.metrics.frequency.secs": 2,
            # Metrics that nothing reads.
            "storm.metricstore.class": "org.apache.storm.metricstore.NoOpMetricStore",
            "worker.metrics": {},
            **self._settings,
        }
        self._conf.write_text(json.dumps(settings, indent=2))  # JSON is YAML.
