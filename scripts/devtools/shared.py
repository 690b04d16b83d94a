"""The servers of `./dev up`: on fixed ports, and left running between commands."""

import shutil

from .daemon import Server
from .ftp import Vsftpd
from .hdfs import Hdfs
from .hdfs_ha import HighlyAvailableHdfs
from .hdfs_secure import SecureHdfs
from .kafka import Kafka
from .mariadb import MariaDb
from .paths import BUILD
from .postgres import Postgres
from .redis import Redis
from .sftp import Sftp
from .storm import Storm

HDFS = Hdfs(BUILD / "servers" / "hdfs", datanodes=3, port=9000, http_port=9870)
KAFKA = Kafka(BUILD / "servers" / "kafka", port=9092)
# These keep off the usual ports, where a developer's own servers may be.
FTP = Vsftpd(BUILD / "servers" / "ftp", port=10021)
SFTP = Sftp(BUILD / "servers" / "sftp", port=10022)
REDIS = Redis(BUILD / "servers" / "redis", port=16379)
MARIADB = MariaDb(BUILD / "servers" / "mariadb", port=13306)
POSTGRES = Postgres(BUILD / "servers" / "postgres", port=15432)
USUAL: dict[str, Server] = {
    server.directory.name: server for server in (HDFS, KAFKA, FTP, SFTP, REDIS, MARIADB, POSTGRES)
}
# These export the same variables as HDFS, so they start only if they are named.
HDFS_HA = HighlyAvailableHdfs(
    BUILD / "servers" / "hdfs-ha", datanodes=3, port=19000, http_port=19870
)
HDFS_SECURE = SecureHdfs(
    BUILD / "servers" / "hdfs-secure", kdc_port=10088, port=19010, http_port=19880
)
STORM = Storm(BUILD / "servers" / "storm", port=6627)
SERVERS = USUAL | {server.directory.name: server for server in (HDFS_HA, HDFS_SECURE, STORM)}


def is_running(server: Server) -> bool:
    return any(daemon.pid for daemon in server.daemons)


def up(server: Server) -> None:
    """Reuses a running server. One that is wholly down starts empty."""
    if not is_running(server):
        down(server)
    server.start()


def up_storm() -> None:
    """Its workers resolve ${env:NAME}, so they get the variables of the servers that are up."""
    for server in filter(is_running, USUAL.values()):
        STORM.variables |= server.environment
    up(STORM)


def down(server: Server) -> None:
    server.stop()
    shutil.rmtree(server.directory, ignore_errors=True)
