"""The sink's examples, and policies and components from plug-ins."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.records import write_lines

EXAMPLES = Path(__file__).parents[2] / "examples"
TEN_EACH = {f"{number}.txt": 10 if number < 10 else 5 for number in range(1, 11)}


@pytest.fixture
def built(outfall):
    return outfall.binary.parent / "examples"


@pytest.fixture
def logs(tmp_path):
    return write_lines(tmp_path / "a.log", [b"hello", b'a "b"'])


def record_counts(lake):
    return {name: len(lake.read(name)) for name in lake.files()}


def test_ten_per_file_as_a_topology_file(outfall, lake):
    run = outfall.run("run", EXAMPLES / "ten-per-file.yaml", "--set", f"dest={lake}")

    assert record_counts(lake) == TEN_EACH
    assert run.stderr.count("published ") == 10


def test_ten_per_file_in_code_lands_the_same(outfall, built, local_lake):
    command = [built / "ten_per_file", str(local_lake)]
    run = subprocess.run(command, check=True, capture_output=True, text=True, timeout=60)

    assert record_counts(local_lake) == TEN_EACH
    assert all(f"{name} is ready" in run.stderr for name in TEN_EACH)
    landed = local_lake.records()
    outfall.run("run", EXAMPLES / "ten-per-file.yaml", "--set", f"dest={local_lake}")
    assert local_lake.records() == landed


def test_a_plugin_adds_a_bolt_and_a_format(outfall, built, logs, tmp_path, local_lake):
    checkout = tmp_path / "checkout"
    (checkout / "examples").mkdir(parents=True)
    (checkout / "build").symlink_to(built.parent)
    topology = shutil.copy(EXAMPLES / "plugin.yaml", checkout / "examples")
    values = ["--set", f"source={logs}", "--set", f"dest={local_lake}"]
    outfall.run("check", topology, *values)
    outfall.run("run", topology, *values)

    [name] = local_lake.files()
    assert name.endswith(".log")
    assert local_lake.read(name) == [b'length:5 line:"hello"', rb'length:5 line:"a \"b\""']
    assert json.loads(outfall.run("status", topology, "--json", *values).stdout)["records"] == 2
    assert b"Moved" in outfall.run("seek", topology, logs, "--to", 0, *values).stdout


def test_land_takes_a_plugin_from_the_working_directory(outfall, built, logs, local_lake):
    shutil.copy(built / "plugin.so", logs.parent)
    options = ["--plugins", "plugin.so", "--format", "pairs", "--codec", "{type: gzip, level: 6}"]
    outfall.run("land", logs, local_lake, *options)

    assert local_lake.records()[0].startswith(b'value="hello" path=')
    assert local_lake.files()[0].endswith(".log.gz")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("struct { int version; void* add_to; } outfall_plugin = {1, 0};", "built for version 1"),
        ("int something_else;", "is no Outfall plug-in"),
        (None, "No such file"),
    ],
    ids=["another_version", "no_plugin", "missing"],
)
def test_a_wrong_plugin_is_refused(outfall, logs, tmp_path, source, cause):
    library = tmp_path / "wrong.so"
    if source:
        command = ["gcc", "-shared", "-fPIC", "-o", library, "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)
    run = outfall.run("land", logs, "lake", "--plugins", library, expect=2)

    assert cause in run.error
    assert "wrong.so" in run.error
    assert not (tmp_path / "lake").exists()
