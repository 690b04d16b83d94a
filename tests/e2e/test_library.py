"""The examples, built as an outside project would build them: against the installed library."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.timeout(600)
def test_an_outside_project_finds_the_installed_library_and_counts_words(outfall, tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "examples"
    run("cmake", "--install", Path(outfall.binary).parent, "--prefix", prefix)
    run("cmake", "-S", ROOT / "examples", "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build, "--target", "example_word_count")

    assert f"{prefix}/lib/liboutfall" in run("ldd", build / "word_count")
    counts = dict(line.split() for line in run(build / "word_count").splitlines())
    text = "the river runs to the sea the sea is never full to the river it returns"
    assert counts == {word: str(count) for word, count in Counter(text.split()).items()}

    (tmp_path / "a.log").write_text("one\n")
    run(prefix / "bin/outfall", "land", tmp_path / "a.log", tmp_path / "lake", "--codec", "lzop")
    assert run("lzop", "-dc", *(tmp_path / "lake").glob("*.lzo")) == "one\n"
    run(
        prefix / "bin/outfall",
        "land",
        tmp_path / "a.log",
        tmp_path / "table",
        "--format",
        "parquet",
    )
    assert run(prefix / "bin/outfall", "cat", tmp_path / "table") == '{"value":"one"}\n'
    assert str(ROOT) not in run("ldd", prefix / "lib/outfall/outfall-parquet.so")


def test_one_bolt_of_each_kind(outfall, local_lake):
    program = Path(outfall.binary).parent / "examples/three_bolts"
    assert run(program, local_lake.path) == "100 records, 1 rejected\n"
    assert run(program, local_lake.path) == "0 records, 0 rejected\n"

    expected = [
        {"tuples": 25 - (end == 25), "total": -sum(n * n for n in range(end + 1) if n != 13)}
        for end in (25, 50, 75, 100)
    ]
    assert [json.loads(line) for line in local_lake.records()] == expected
    [rejected] = (Path(local_lake.path) / ".outfall/three-bolts/rejected").glob("*.jsonl")
    letter = json.loads(rejected.read_text())
    assert (letter["tuple"], letter["position"], letter["reason"]) == ({"n": 13}, 12, "unlucky")
