"""The servers, links, load and workers of one soak."""

import signal
import threading
from contextlib import ExitStack, closing
from pathlib import Path

from devtools.daemon import free_port
from devtools.hdfs_ha import HighlyAvailableHdfs
from devtools.kafka import Kafka
from support.hadoop import HadoopClient
from support.lake import Lake
from support.link import Link
from support.program import Outfall
from support.topics import Broker

from .load import Load
from .workers import Worker

GROUP = "soak"
SINKS: dict[str, dict[str, object]] = {
    "rotating": {"rotate": {"every": "2s"}, "codec": "gzip"},
    "open": {"rotate": {"every": "1m"}},
}


class Rig:
    """Only the workers use the links. `stack` ends all that is started here."""

    def __init__(self, stack: ExitStack, binary: Path, directory: Path, seed: int) -> None:
        self.ending = threading.Event()  # Cuts long faults short.
        self._start_hdfs(stack, directory / "hdfs")
        self._start_kafka(stack, directory / "kafka")
        self.outfall = Outfall(binary, directory)
        stack.callback(self.outfall.close)
        self.outfall.env["HADOOP_CONF_DIR"] = str(self._linked_configuration(directory / "conf"))
        self.sinks = [self.root / name for name in SINKS]
        self.state = self.root / "state"
        self.topology = self._write_topology()
        self.load = stack.enter_context(closing(Load(self.topic, GROUP, seed)))
        self.workers: list[Worker] = []
        for number in (1, 2, 3):
            command = [str(binary), "run", str(self.topology)]
            worker = Worker(command, self.outfall.env, directory / f"worker{number}.log")
            stack.callback(worker.stop, signal.SIGKILL)
            self.workers.append(worker)

    def drain(self) -> None:
        self.outfall.run("run", self.topology, "--drain")

    def _start_hdfs(self, stack: ExitStack, directory: Path) -> None:
        # Small blocks, so that the files that stay open have many.
        self.hdfs = HighlyAvailableHdfs(directory, datanodes=3, settings={"dfs.blocksize": "256k"})
        stack.enter_context(self.hdfs)
        hadoop = stack.enter_context(closing(HadoopClient(self.hdfs)))
        self.hdfs.transition = lambda namenode, state: hadoop(
            "become", f"hdfs://localhost:{namenode.port}/", state
        )
        self.root = Lake(hadoop, f"{self.hdfs.url}/logs/soak")
        self.root.do("mkdir")
        self.hdfs_links = [stack.enter_context(Link(node.port)) for node in self.hdfs.namenodes]

    def _start_kafka(self, stack: ExitStack, directory: Path) -> None:
        direct, linked, controller = free_port(), free_port(), free_port()
        self.kafka_link = stack.enter_context(Link(linked))
        ports = {"PLAINTEXT": direct, "LINKED": linked, "CONTROLLER": controller}
        settings = {
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
            "listener.security.protocol.map": ",".join(f"{name}:PLAINTEXT" for name in ports),
            "advertised.listeners": (
                f"PLAINTEXT://127.0.0.1:{direct},LINKED://127.0.0.1:{self.kafka_link.port}"
            ),
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            # A broker that was killed cannot serve again until its old session has ended.
            "broker.session.timeout.ms": "3000",
            "broker.heartbeat.interval.ms": "300",
        }
        self.kafka = stack.enter_context(Kafka(directory, port=direct, settings=settings))
        self.topic = Broker(self.kafka.brokers).topic(partitions=6)

    def _linked_configuration(self, directory: Path) -> Path:
        site = (self.hdfs.conf_dir / "hdfs-site.xml").read_text()
        for namenode, link in zip(self.hdfs.namenodes, self.hdfs_links, strict=True):
            site = site.replace(f"localhost:{namenode.port}", f"localhost:{link.port}")
        directory.mkdir()
        (directory / "hdfs-site.xml").write_text(site)
        return directory

    def _write_topology(self) -> Path:
        spout = self.topic.spout(brokers=f"127.0.0.1:{self.kafka_link.port}", group=GROUP)
        bolts = {
            name: {"type": "files", "input": "records", "url": self.root / name, **options}
            for name, options in SINKS.items()
        }
        return self.outfall.topology(
            "soak", state=self.state, commit_every="300ms", spouts={"records": spout}, bolts=bolts
        )
