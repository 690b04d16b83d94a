import pytest
from e2e.conftest import hadoop, hdfs_lake, kafka, outfall  # noqa: F401

from .old_tools import ZONE


@pytest.fixture(autouse=True)
def _in_the_old_zone(monkeypatch):
    monkeypatch.setenv("TZ", ZONE)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
