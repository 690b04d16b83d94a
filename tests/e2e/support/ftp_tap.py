"""A way to an FTP server on which a test sees the commands, and can drop the link at one."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Callable
from typing import Self

from .link import _copy


class FtpTap:
    """Forwards the control connections of `port`. Transfers go straight to the server."""

    def __init__(self, target_port: int) -> None:
        self.commands: list[str] = []
        # Given each command. If it says so, the connection ends and the server never gets it.
        self.drops: Callable[[str], bool] = lambda _: False
        self._target = ("127.0.0.1", target_port)
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), self._serve)
        self._server.daemon_threads = True
        self.port = self._server.server_address[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def count(self, *verbs: str) -> int:
        return sum(command.split(" ")[0] in verbs for command in self.commands)

    def _serve(self, client: socket.socket, *_: object) -> socketserver.BaseRequestHandler:
        with contextlib.suppress(OSError), socket.create_connection(self._target) as server:
            threading.Thread(target=_copy, args=(server, client), daemon=True).start()
            for line in client.makefile("rb"):
                self.commands.append(command := line.decode(errors="replace").rstrip("\r\n"))
                if self.drops(command):
                    break
                server.sendall(line)
            server.shutdown(socket.SHUT_RDWR)
        return socketserver.BaseRequestHandler(client, self._target, self._server)
