"""A Hadoop NameNode and its DataNodes, each in a process of its own."""

import getpass
import http.client
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode
from xml.sax.saxutils import escape

from .daemon import QUICK_JVM, Daemon, Server, free_port, run_step
from .maven import class_path
from .paths import JAVA_MODULES

NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"
KEY_SHELL = "org.apache.hadoop.crypto.key.KeyShell"

# What `hdfs NAME` runs in a Hadoop distribution.
TOOLS = {
    "dfs": "org.apache.hadoop.fs.FsShell",
    "dfsadmin": "org.apache.hadoop.hdfs.tools.DFSAdmin",
    "haadmin": "org.apache.hadoop.hdfs.tools.DFSHAAdmin",
    "fsck": "org.apache.hadoop.hdfs.tools.DFSck",
    "ec": "org.apache.hadoop.hdfs.tools.ECAdmin",
    "crypto": "org.apache.hadoop.hdfs.tools.CryptoAdmin",
}

ENCRYPTION_KEY = "test-key"
ERASURE_POLICY = "XOR-2-1-1024k"  # The only policy that three DataNodes can hold.


class Hdfs(Server):
    """A cluster with permissions on: `flume` owns /logs, and anyone may write to /tmp.

    The login that starts it is the superuser. `storage` holds the DataNodes' blocks.
    `settings` override Hadoop properties for the daemons and for clients.
    """

    def __init__(
        self,
        directory: Path,
        *,
        datanodes: int = 1,
        port: int | None = None,
        http_port: int | None = None,
        storage: Path | None = None,
        settings: Mapping[str, str] | None = None,
        jvm_options: Sequence[str] = (*QUICK_JVM, "-Xmx512m"),
    ) -> None:
        self.directory = directory = directory.resolve()
        self.conf_dir = directory / "conf"
        self.port = port or free_port()
        self.http_port = http_port or free_port()
        self.url = f"hdfs://localhost:{self.port}"
        self._storage = storage or directory
        self._settings = settings or {}
        self._jvm_options = jvm_options
        self.namenode = Daemon("namenode", directory, self.port, partial(self.command, NAMENODE))
        self.datanodes = [self._datanode(f"datanode{n + 1}") for n in range(datanodes)]

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [self.namenode, *self.datanodes]

    @property
    def environment(self) -> dict[str, str]:
        return {
            "HDFS_URL": self.url,
            "WEBHDFS_URL": f"webhdfs://localhost:{self.http_port}",
            "HADOOP_CONF_DIR": str(self.conf_dir),
        }

    def java(self) -> list[str]:
        """The start of the command line of any JVM that uses this cluster."""
        return ["java", *self._jvm_options, "-Djava.net.preferIPv4Stack=true"]

    def command(self, main_class: str, *arguments: str) -> list[str]:
        """The command line of one of Hadoop's programs, configured for this cluster."""
        jars = class_path(JAVA_MODULES / "hadoop")
        level = "INFO" if main_class in (NAMENODE, DATANODE) else "ERROR"
        return [
            *self.java(),
            *("--add-opens=java.base/java.lang=ALL-UNNAMED", f"-Dlog.level={level}"),
            *("-cp", f"{self.conf_dir}:{jars}", main_class, *arguments),
        ]

    def start(self) -> None:
        if not self.namenode.pid:
            self._configure()
        if not (self.directory / "keys.jceks").exists():
            self._format()
            self._create_key()
        # One that an earlier command started has another port than this object has picked.
        starting = [datanode for datanode in self.datanodes if not datanode.pid]
        for daemon in self.daemons:
            daemon.launch()
        self._await_namenode()
        for datanode in starting:
            datanode.start()
            datanode.wait_until(partial(self._hears_from, datanode))
        self._enable_erasure_coding()
        self._put("/tmp", op="MKDIRS")
        self._put("/tmp", op="SETPERMISSION", permission="1777")
        self._put("/logs", op="MKDIRS")
        self._put("/logs", op="SETOWNER", owner="flume")

    def calls(self) -> int:
        """How many the NameNode has served. It works the figure out at most every 10 s."""
        activity = self._bean(f"RpcActivityForPort{self.port}", self.http_port)
        return int(activity["RpcProcessingTimeNumOps"])

    def _format(self) -> None:
        run_step(self.command(NAMENODE, "-format", "-force"))

    def _create_key(self) -> None:
        run_step(self.command(KEY_SHELL, "create", ENCRYPTION_KEY))

    def _enable_erasure_coding(self) -> None:
        self._put("/", op="ENABLEECPOLICY", ecpolicy=ERASURE_POLICY)

    def _await_namenode(self) -> None:
        self.namenode.wait_until(lambda: self._info()["Safemode"] == "")

    def _datanode(self, name: str) -> Daemon:
        port = free_port()
        own = [
            f"-Ddfs.datanode.address=127.0.0.1:{port}",
            f"-Ddfs.datanode.data.dir=file://{self._storage / name}",
        ]
        return Daemon(name, self.directory, port, partial(self.command, DATANODE, *own))

    def _properties(self) -> dict[str, str]:
        return {
            "fs.defaultFS": self.url,
            "hadoop.tmp.dir": str(self.directory / "tmp"),
            "hadoop.security.key.provider.path": f"jceks://file{self.directory}/keys.jceks",
            "dfs.replication": str(len(self.datanodes)),
            "dfs.heartbeat.interval": "1",
            "dfs.namenode.name.dir": f"file://{self.directory}/namenode",
            "dfs.namenode.rpc-bind-host": "127.0.0.1",
            "dfs.namenode.http-address": f"127.0.0.1:{self.http_port}",
            "dfs.namenode.safemode.extension": "0",
            "dfs.namenode.fs-limits.min-block-size": "512",
            # DataNodes that share a machine are equally busy, whatever their counters say.
            "dfs.namenode.redundancy.considerLoad": "false",
            "dfs.datanode.hostname": "localhost",
            "dfs.datanode.http.address": "127.0.0.1:0",
            "dfs.datanode.ipc.address": "127.0.0.1:0",
        }

    def _configure(self) -> None:
        properties = {**self._properties(), **self._settings}
        # The daemons want these on their class path, and Maven's jars leave the web pages out.
        for application in ("hdfs", "datanode", "static"):
            (self.conf_dir / "webapps" / application).mkdir(parents=True, exist_ok=True)
        for_hdfs = {k: v for k, v in properties.items() if k.startswith("dfs.")}
        for_core = {k: v for k, v in properties.items() if k not in for_hdfs}
        write_site(self.conf_dir / "hdfs-site.xml", for_hdfs)
        write_site(self.conf_dir / "core-site.xml", for_core)

    def _hears_from(self, datanode: Daemon) -> bool:
        """A DataNode that was killed is listed as live for minutes."""
        return any(
            node["xferaddr"].endswith(f":{datanode.port}")
            and node["lastContact"] <= 1 < node["capacity"]
            for node in json.loads(self._info()["LiveNodes"]).values()
        )

    def _info(self) -> Any:
        return self._bean("NameNodeInfo", self.http_port)

    def _bean(self, name: str, port: int) -> Any:
        reply = self._http("GET", port, f"/jmx?qry=Hadoop:service=NameNode,name={name}")
        if not (beans := json.loads(reply)["beans"]):
            raise ConnectionError("the NameNode is still starting")
        return beans[0]

    def _put(self, path: str, **parameters: str) -> None:
        query = urlencode({"user.name": getpass.getuser(), **parameters})
        self._http("PUT", self.http_port, f"/webhdfs/v1{quote(path)}?{query}")

    def _http(self, method: str, port: int, target: str) -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            connection.request(method, target)
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        if response.status != http.HTTPStatus.OK:
            raise ConnectionError(f"{method} {target}: {response.status} {body!r}")
        return body


def write_site(path: Path, properties: Mapping[str, str]) -> None:
    lines = [
        f"  <property><name>{name}</name><value>{escape(value)}</value></property>\n"
        for name, value in properties.items()
    ]
    path.write_text(f"<configuration>\n{''.join(lines)}</configuration>\n")
