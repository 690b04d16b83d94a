from contextlib import closing

import pytest
from e2e.conftest import hadoop, hdfs_lake, kafka, outfall  # noqa: F401

from .session import Spark


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with closing(Spark(tmp_path_factory.mktemp("spark"))) as session:
        yield session
