import pytest
from e2e.conftest import hadoop, kafka, outfall, topic  # noqa: F401

from devtools.hdfs_old import OldHdfs
from support.lake import Lake
from support.topics import unique_name


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    settings = {"dfs.blocksize": str(64 << 10)}
    with OldHdfs(tmp_path_factory.mktemp("hadoop2"), settings=settings) as started:
        yield started


@pytest.fixture
def lake(cluster, hadoop):  # noqa: F811
    return Lake(hadoop, f"{cluster.url}/logs/{unique_name()}")
