"""The servers of `./dev up`: on well-known ports, and left running between commands."""

import shutil

from .daemon import Server
from .hdfs import Hdfs
from .kafka import Kafka
from .paths import BUILD

HDFS = Hdfs(BUILD / "servers" / "hdfs", datanodes=3, port=9000, http_port=9870)
KAFKA = Kafka(BUILD / "servers" / "kafka", port=9092)
SERVERS: dict[str, Server] = {"hdfs": HDFS, "kafka": KAFKA}


def is_running(server: Server) -> bool:
    return any(daemon.pid for daemon in server.daemons)


def up(server: Server) -> None:
    """Reuses a running server. One that is wholly down starts empty."""
    if not is_running(server):
        down(server)
    server.start()


def down(server: Server) -> None:
    server.stop()
    shutil.rmtree(server.directory, ignore_errors=True)
