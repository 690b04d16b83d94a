"""A topology that Outfall replaces halfway lands the same as its twin that runs to the end."""

import os
import sys

from devtools.paths import ROOT
from support.topics import unique_name

from .old_tools import contents, running

# The task, the rotation and the time of a name.
NUMBERS = r"-\d+-\d+-\d{13}(?=\.)|\d{14}\.\d+"
FLUX = ROOT / "tests/e2e/imports/kafka-to-hdfs.yaml"


def storm(directory):
    return running("flux", directory / "log", "RunFlux", directory, directory / "filter", FLUX)


def send_messages(topic, half):
    values = [f"{half} one two", f"{half} café|a,b", f"{half}\nback\\slash", "", half]
    topic.send(
        {"value": value, "key": "k" if n % 2 else None} for n, value in enumerate(values * 2)
    )


def test_a_move_halfway(outfall, kafka, hdfs_lake, tmp_path):
    topic = kafka.topic(2)
    groups = {"moved": unique_name(), "stayed": unique_name()}
    for name, group in groups.items():
        (tmp_path / name).mkdir()
        (hdfs_lake / name / "done").do("mkdir")
        values = {
            "brokers": kafka.address,
            "topic": topic.name,
            "group": group,
            "hdfs.url": os.environ["HDFS_URL"],
            "dir": (hdfs_lake / name).path,
            "python": sys.executable,
            "resources": FLUX.parent,
        }
        (tmp_path / name / "filter").write_text("".join(f"{k}={v}\n" for k, v in values.items()))

    def run_storm(name, records):
        with storm(tmp_path / name) as wait:
            wait(lambda: sum(kafka.group_offsets(groups[name]).values()) == records, "its offsets")
            wait(lambda: not (hdfs_lake / name / "writing").files(), "its rotations")

    send_messages(topic, "first")
    run_storm("moved", 10)
    send_messages(topic, "second")
    topology = tmp_path / "imported.yaml"
    topology.write_bytes(outfall.run("import", FLUX, "--filter", tmp_path / "moved/filter").stdout)
    outfall.run("run", topology, "--drain")
    run_storm("stayed", 20)

    moved = contents(hdfs_lake / "moved", NUMBERS)
    assert moved == contents(hdfs_lake / "stayed", NUMBERS)
    assert sorted(moved) == ["done/raw-records#.csv", "sequence/offsets#.seq", "words/#.txt"]
