"""What every installed Outfall must be able to do."""

import json
import subprocess
from pathlib import Path

from .lake import Lake
from .program import Outfall
from .tables import by_pyarrow, json_lines
from .topics import Topic

ROOT = Path(__file__).parents[3]
RECORDS = [{"n": n, "city": "Zürich"} for n in range(100)]


def output_of(*command: object) -> str:
    """Of a command that must succeed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def table_topology(topic: Topic, lake: Lake) -> str:
    """Fills the topic, and returns a topology that lands it."""
    topic.fill(json_lines(RECORDS), timestamp=1_700_000_000_000)  # 22:13 in UTC.
    sink = {"type": "files", "input": "in", "url": lake.url, "user": "flume", "format": "parquet"}
    sink |= {"partition": "hour", "time_zone": "Asia/Shanghai"}
    spout = topic.spout(parse="json")
    return json.dumps({"name": "table", "spouts": {"in": spout}, "bolts": {"out": sink}})


def assert_table_landed(lake: Lake) -> None:
    assert by_pyarrow(lake) == RECORDS
    assert {name.rpartition("/")[0] for name in lake.files()} == {"dt=2023-11-15/ht=06"}


def assert_lands_a_table(outfall: Outfall, topic: Topic, lake: Lake, directory: Path) -> None:
    (directory / "table.yaml").write_text(table_topology(topic, lake))
    outfall.run("run", directory / "table.yaml", "--drain")
    assert_table_landed(lake)
