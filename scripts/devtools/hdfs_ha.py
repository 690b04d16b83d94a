"""A highly available HDFS: two NameNodes that share their edits through a directory."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .daemon import Daemon, free_port, run_step
from .hdfs import NAMENODE, TOOLS, Hdfs

SERVICE = "lake"


class HighlyAvailableHdfs(Hdfs):
    """`namenode` is the active one of `namenodes`. Nothing fails over by itself."""

    def __init__(self, directory: Path, **options: Any) -> None:
        super().__init__(directory, **options)
        self.url = f"hdfs://{SERVICE}"
        self._http_ports = {"nn1": self.http_port, "nn2": self.http_port + 1}
        if "http_port" not in options:
            self._http_ports["nn2"] = free_port()
        second_port = self.port + 1 if "port" in options else free_port()
        self.namenodes = [self._namenode("nn1", self.port), self._namenode("nn2", second_port)]
        self.namenode = self.namenodes[0]
        # Makes a NameNode "Active" or "Standby". Whoever has a JVM running can do it more cheaply.
        self.transition: Callable[[Daemon, str], object] = self._transition_by_haadmin

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [*self.namenodes, *self.datanodes]

    @property
    def standby(self) -> Daemon:
        return next(namenode for namenode in self.namenodes if namenode is not self.namenode)

    def fail_over(self) -> None:
        """The active NameNode may be dead."""
        if self.namenode.pid:
            self.transition(self.namenode, "Standby")
        self._use(self.standby)
        self._await_namenode()

    def start_standby(self) -> None:
        """Returns once it could take over."""
        self.standby.start()
        self._is_active(self.standby)

    def _transition_by_haadmin(self, namenode: Daemon, state: str) -> None:
        force = ["--forceactive"] if state == "Active" else []
        run_step(self.command(TOOLS["haadmin"], f"-transitionTo{state}", *force, namenode.name))

    def _use(self, namenode: Daemon) -> None:
        self.namenode, self.http_port = namenode, self._http_ports[namenode.name]

    def _namenode(self, name: str, port: int) -> Daemon:
        return Daemon(name, self.directory, port, partial(self.command, NAMENODE, *self._own(name)))

    def _own(self, name: str) -> list[str]:
        return [f"-Ddfs.ha.namenode.id={name}", f"-Ddfs.namenode.name.dir={self.directory / name}"]

    def _format(self) -> None:
        run_step(self.command(NAMENODE, *self._own("nn1"), "-format", "-force"))
        shutil.copytree(self.directory / "nn1", self.directory / "nn2", dirs_exist_ok=True)

    def _await_namenode(self) -> None:
        for namenode in (self.standby, self.namenode):
            if namenode.pid:
                namenode.start()
        if self._is_active(self.standby):
            self._use(self.standby)
        if not self._is_active(self.namenode):
            self.transition(self.namenode, "Active")
        super()._await_namenode()

    def _is_active(self, namenode: Daemon) -> bool:
        states: list[str] = []

        def ask() -> bool:
            states.append(self._bean("NameNodeStatus", self._http_ports[namenode.name])["State"])
            return states[-1] in ("active", "standby")

        if namenode.pid:
            namenode.wait_until(ask)
        return states[-1:] == ["active"]

    def _properties(self) -> dict[str, str]:
        properties = super()._properties()
        del properties["dfs.namenode.http-address"]
        for namenode in self.namenodes:
            suffix, http_port = f"{SERVICE}.{namenode.name}", self._http_ports[namenode.name]
            properties[f"dfs.namenode.rpc-address.{suffix}"] = f"localhost:{namenode.port}"
            properties[f"dfs.namenode.http-address.{suffix}"] = f"127.0.0.1:{http_port}"
        provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        return properties | {
            "dfs.nameservices": SERVICE,
            f"dfs.ha.namenodes.{SERVICE}": "nn1,nn2",
            f"dfs.client.failover.proxy.provider.{SERVICE}": provider,
            "dfs.namenode.shared.edits.dir": f"file://{self.directory}/edits",
            "dfs.ha.tail-edits.period": "5",
        }
