"""A network namespace whose only way out is a veth pair that a test can cut."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterable
from typing import Self

from .link import Link
from .waiting import PATIENCE_SECONDS

# Says who it is when its namespaces are there, and keeps them until its input ends.
HOLD = ["sh", "-c", "echo $$; exec cat"]
AS_OWN_ROOT = ["--user", "--map-root-user"]
LISTEN = """
import socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno()])
"""


class Island(contextlib.ExitStack):
    """Programs that start with `prefix` reach these ports of our loopback, and nothing else.

    The servers give out loopback addresses, so the island routes those over the veth to a second
    namespace, the shore, whose listening sockets this process relays. Both are in a user namespace
    of their own, which needs no root. A chroot and Ubuntu allow none, so there it takes sudo, and a
    program's process is then sudo's child. All of it goes when its processes do.
    """

    def __init__(self, ports: Iterable[int]) -> None:
        super().__init__()
        self._ports = ports
        trial = subprocess.run(["unshare", *AS_OWN_ROOT, "true"], stderr=subprocess.DEVNULL)
        self._needs_root = trial.returncode != 0
        self._sudo = ["sudo", "--preserve-env"] if self._needs_root and os.geteuid() else []

    def __enter__(self) -> Self:
        user = [] if self._needs_root else AS_OWN_ROOT
        self._shore = self._entering(self._hold([*self._sudo, "unshare", *user, "--net"]))
        holder = self._hold([*self._shore, "unshare", "--net"])
        island = self._entering(holder)
        as_us = [f"--setuid={os.getuid()}", f"--setgid={os.getgid()}"]
        self.prefix = [*island, *as_us] if self._sudo else island
        _ip(self._shore, f"link add wire type veth peer name wire netns {holder}")
        for prefix, address in ((self._shore, "10.0.0.1/30"), (island, "10.0.0.2/30")):
            _ip(prefix, f"address add {address} dev wire")
            _ip(prefix, "link set wire up")
            switch = "echo 1 >/proc/sys/net/ipv4/conf/wire/route_localnet"
            subprocess.run([*prefix, "sh", "-c", switch], check=True)
        _ip(self._shore, "link set lo up")
        _ip(island, "route add 127.0.0.0/8 via 10.0.0.1 src 10.0.0.2")
        for port in self._ports:
            self.enter_context(Link(port, self._listen_on_shore(port)))
        return self

    def cut(self) -> None:
        """Packets are lost without a word, and connections stay open."""
        _ip(self._shore, "link set wire down")

    def restore(self) -> None:
        _ip(self._shore, "link set wire up")

    def _hold(self, command: list[str]) -> int:
        pipe = subprocess.PIPE
        holder = self.enter_context(subprocess.Popen([*command, *HOLD], stdin=pipe, stdout=pipe))
        assert holder.stdout
        pid = holder.stdout.readline()
        assert pid, f"{command} failed"
        return int(pid)

    def _entering(self, pid: int) -> list[str]:
        user = [] if self._needs_root else ["--user", "--preserve-credentials"]
        return [*self._sudo, "nsenter", f"--target={pid}", *user, "--net"]

    def _listen_on_shore(self, port: int) -> socket.socket:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [*self._shore, sys.executable, "-c", LISTEN, str(port)]
            subprocess.run(command, stdin=theirs.fileno(), check=True, timeout=PATIENCE_SECONDS)
            return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])


def _ip(prefix: list[str], words: str) -> None:
    subprocess.run([*prefix, "/bin/ip", *words.split()], check=True)
