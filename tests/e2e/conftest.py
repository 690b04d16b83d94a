"""The fixtures of the end-to-end tests. docs/development.md describes them."""

import os
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from redis import Redis

from devtools.paths import BUILD
from support.databases import MySqlDatabase, PostgresDatabase, SqliteDatabase
from support.folders import Folder
from support.hadoop import HadoopClient
from support.lake import Lake
from support.program import Outfall
from support.topics import Broker, unique_name


def server_address(variable):
    return os.environ.get(variable) or pytest.fail(f'{variable} is unset: eval "$(./dev up)"')


@pytest.fixture
def outfall(tmp_path):
    binary = Path(os.environ.get("OUTFALL_BIN", BUILD / "outfall")).resolve()
    with closing(Outfall(binary, tmp_path)) as program:
        yield program


@pytest.fixture(scope="session")
def hadoop():
    with closing(HadoopClient()) as client:
        yield client


@pytest.fixture(scope="module")
def client(cluster):
    """For a module that has a `cluster` of its own."""
    with closing(HadoopClient(cluster)) as hadoop:
        yield hadoop


@pytest.fixture
def local_lake(hadoop, tmp_path):
    return Lake(hadoop, str(tmp_path / "lake"))


@pytest.fixture
def hdfs_lake(hadoop):
    """Does not exist yet; `flume` and the superuser can make it."""
    lake = Lake(hadoop, f"{server_address('HDFS_URL')}/logs/{unique_name()}")
    yield lake
    lake.do("delete")


@pytest.fixture(params=["local", "hdfs"])
def lake(request):
    return request.getfixturevalue(f"{request.param}_lake")


@pytest.fixture
def kafka():
    with closing(Broker(server_address("KAFKA_BROKERS"))) as broker:
        yield broker


@pytest.fixture
def topic(kafka):
    return kafka.topic()


@pytest.fixture
def mariadb():
    with MySqlDatabase(server_address("MYSQL_URL")).sibling() as database:
        yield database


@pytest.fixture
def postgres():
    with PostgresDatabase(server_address("POSTGRES_URL")).sibling() as database:
        yield database


@pytest.fixture
def sqlite(tmp_path):
    return SqliteDatabase(tmp_path / "test.db")


@pytest.fixture(params=["mariadb", "postgres", "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ftp_folder():
    with Folder(server_address("FTP_URL"), Path(server_address("FTP_ROOT"))).child() as folder:
        yield folder


@pytest.fixture
def sftp_folder():
    ssh = {"key": server_address("SFTP_KEY"), "known_hosts": server_address("SFTP_KNOWN_HOSTS")}
    root = Folder(server_address("SFTP_URL"), Path(server_address("SFTP_ROOT")), {"ssh": ssh})
    with root.child() as folder:
        yield folder


@pytest.fixture
def redis_url():
    """Shared: use keys of your own, and never flush it."""
    return server_address("REDIS_URL")


@pytest.fixture
def redis(redis_url):
    with Redis.from_url(redis_url) as client:
        yield client


@pytest.fixture
def dead_address():
    """A host:port that refuses connections, and is held so that nothing else answers there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def disk_fault(tmp_path_factory):
    """Makes the environment in which the program's writes or syncs of some paths fail."""
    library = tmp_path_factory.mktemp("disk_fault") / "disk_fault.so"
    source = Path(__file__).parent / "support" / "disk_fault.cc"
    subprocess.run(["g++", "-shared", "-fPIC", "-o", library, source], check=True)
    return lambda call, path, error, after=0: {
        "LD_PRELOAD": str(library),
        "FAULT_CALL": call,
        "FAULT_PATH": path,
        "FAULT_ERRNO": str(error),
        "FAULT_AFTER": str(after),
    }
