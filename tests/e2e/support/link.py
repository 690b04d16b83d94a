"""A loopback connection that a test can cut."""

import contextlib
import socket
import threading
from collections.abc import Callable
from typing import Self

from devtools.daemon import free_port


class Link:
    """Forwards `port` to a server's port. While cut, it drops and refuses connections."""

    def __init__(self, target_port: int, listener: socket.socket | None = None) -> None:
        """`listener` is used until the first cut, in place of one on `port`."""
        self.port = free_port()
        self._given = [listener] if listener else []
        self._target = ("127.0.0.1", target_port)
        self._sockets: set[socket.socket] = set()
        self._closing = threading.Lock()
        # Sees what a client sends before the server does. If it says no, the reply is lost.
        self.may_answer: Callable[[bytes], bool] = lambda _: True

    def __enter__(self) -> Self:
        self.restore()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut()

    def restore(self) -> None:
        address = ("127.0.0.1", self.port)
        self._listener = self._given.pop() if self._given else socket.create_server(address)
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def cut(self) -> None:
        _shut(self._listener)
        self._acceptor.join()
        self._listener.close()
        with self._closing:
            for end in self._sockets:
                _shut(end)

    def _may_answer(self, request: bytes) -> bool:
        return self.may_answer(request)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.socket()
                self._sockets.update(ends)
                ends[1].connect_ex(self._target)  # If it failed, so does the first copy.
                for end in ends:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        replies = threading.Thread(target=_copy, args=(server, client, bool), daemon=True)
        replies.start()
        _copy(client, server, self._may_answer)
        replies.join()
        # Clients of a server that is down come by the hundred, and a user has 1,024 descriptors.
        with self._closing:
            for end in (client, server):
                self._sockets.discard(end)
                end.close()


def _copy(source: socket.socket, sink: socket.socket, stays: Callable[[bytes], bool]) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            if not stays(data):
                _shut(source)
            sink.sendall(data)
    _shut(sink)


def _shut(end: socket.socket) -> None:
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
