"""One Kafka process in KRaft mode, both broker and controller."""

import base64
import socket
import struct
import uuid
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from .daemon import QUICK_JVM, Daemon, Server, free_port, run_step
from .maven import class_path
from .paths import JAVA_MODULES

MAX_MESSAGE_BYTES = 100 << 20


class Kafka(Server):
    """A broker that takes messages of 100 MB and creates no topic unasked.

    `storage` holds the partitions' logs. `settings` override server.properties.
    """

    def __init__(
        self,
        directory: Path,
        *,
        port: int | None = None,
        storage: Path | None = None,
        settings: Mapping[str, str] | None = None,
        jvm_options: Sequence[str] = (*QUICK_JVM, "-Xmx1g"),
    ) -> None:
        self.directory = directory = directory.resolve()
        self.port = port or free_port()
        self.brokers = f"localhost:{self.port}"
        self._storage = storage or directory / "data"
        self._settings = settings or {}
        self._jvm_options = jvm_options
        self._properties = directory / "server.properties"
        start = partial(self._command, "kafka.Kafka", str(self._properties))
        self.broker = Daemon("broker", directory, self.port, start)

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [self.broker]

    @property
    def environment(self) -> dict[str, str]:
        return {"KAFKA_BROKERS": self.brokers}

    def start(self) -> None:
        if not self.broker.pid:
            self._configure()
        if not (self._storage / "meta.properties").exists():
            cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            options = [f"--cluster-id={cluster_id}", f"--config={self._properties}"]
            self._format(*options)
        self.broker.launch()
        self.broker.wait_until(self._answers)

    def _format(self, *options: str) -> None:
        run_step(self._command("kafka.tools.StorageTool", "format", *options))

    def _command(self, main_class: str, *arguments: str) -> list[str]:
        return [
            *("java", *self._jvm_options, "-Djava.net.preferIPv4Stack=true"),
            *("-cp", class_path(JAVA_MODULES / "kafka"), main_class, *arguments),
        ]

    def _configure(self) -> None:
        properties = {**self._server_properties(), **self._settings}
        self.directory.mkdir(parents=True, exist_ok=True)
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in properties.items()))

    def _server_properties(self) -> dict[str, str]:
        controller = f"127.0.0.1:{free_port()}"
        return {
            "node.id": "1",
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://127.0.0.1:{self.port},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.brokers}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(self._storage),
            "auto.create.topics.enable": "false",
            "message.max.bytes": str(MAX_MESSAGE_BYTES),
            "socket.request.max.bytes": str(2 * MAX_MESSAGE_BYTES),
            # Tests write records with old timestamps.
            "log.retention.ms": "-1",
            "log.cleaner.backoff.ms": "500",
            "log.cleaner.dedupe.buffer.size": str(8 << 20),
            "offsets.topic.num.partitions": "1",
            "offsets.topic.replication.factor": "1",
            "transaction.state.log.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
        }

    def _answers(self) -> bool:
        api_versions = struct.pack(">ihhih", 10, 18, 0, 0, -1)
        with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
            connection.sendall(api_versions)
            return bool(connection.recv(4096))
