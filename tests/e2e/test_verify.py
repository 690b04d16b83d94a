"""outfall verify: what it proves, and that it can fail."""

import json
import shutil
from pathlib import Path

import pytest

from support.records import log_lines, write_lines

BY_HUNDREDS = ["--rotate", "records=100"]


@pytest.fixture
def landed(outfall, tmp_path):
    """A local destination with three files, from three runs."""
    for run in range(3):
        write_lines(tmp_path / "a.log", log_lines(100 * (run + 1)))
        outfall.run("land", "a.log", "lake", *BY_HUNDREDS, "--file-name", "{sequence}.txt")
    return tmp_path / "lake"


def verify(outfall, *arguments, expect=0):
    return outfall.run("verify", *arguments, expect=expect).stdout.decode().splitlines()


def test_proves_a_landing_that_was_killed_with_files_open(outfall, topic, lake):
    land = ("land", topic, lake, "--codec", "lz4", "--commit-every", "100ms")
    records = []
    for turn in range(2):
        records += topic.fill(log_lines(1000, f"turn{turn}"))
        run = outfall.start(*land)
        outfall.wait_for_commit(run, lake, len(records))
        assert "0 damaged" in verify(outfall, lake)[-1]
        run.kill()
    outfall.run(*land, "--drain")

    ranges, files = verify(outfall, lake)
    assert "2,000 records from 1 split" in ranges
    assert ranges.endswith("with no gap or overlap.")
    assert files.startswith(f"Files: {len(lake.files())} intact,")
    assert "0 removed, 0 damaged, 0 still" in files


def test_tells_damaged_files_from_removed_ones(outfall, landed):
    (landed / "1.txt").unlink()
    assert verify(outfall, landed)[0] == f"removed: file://{landed}/1.txt"

    text = (landed / "2.txt").read_bytes()
    (landed / "2.txt").write_bytes(b"X" + text[1:])
    verify(outfall, landed, "--quick")
    (landed / "3.txt").write_bytes(b"short")
    lines = verify(outfall, landed, expect=1)
    assert lines[1].startswith(f"damaged: file://{landed}/2.txt: its checksum")
    assert lines[2].startswith(f"damaged: file://{landed}/3.txt: it has 5 bytes")
    assert "0 intact, 0 intact where an action moved them, 1 removed, 2 damaged" in lines[-1]


def test_follows_files_that_an_action_moved(outfall, tmp_path):
    write_lines(tmp_path / "a.log", log_lines(200))
    outfall.run("land", "a.log", "lake", *BY_HUNDREDS, "--on-rotate", "move=done")
    assert "2 intact where an action moved them, 0 removed" in verify(outfall, "lake")[-1]


def test_shows_a_deliberate_skip(outfall, topic, local_lake):
    topic.fill(log_lines(10))
    outfall.run("land", topic, local_lake, "--drain")
    topic.fill(log_lines(5))
    outfall.run("seek", local_lake, f"{topic.name}/0", "--to", "latest")
    lines = verify(outfall, local_lake)
    assert lines[0].startswith("on purpose:")
    assert "skipping 5 offsets" in lines[0]
    assert "but for 1 seek" in lines[1]


def test_reads_trimmed_history_and_finds_a_gap_in_it(outfall, tmp_path):
    write_lines(tmp_path / "a.log", log_lines(10))
    outfall.run("land", "a.log", "lake")
    # Each number of a file's name is an entry.
    write_lines(tmp_path / "a.log", log_lines(160))
    outfall.run("land", "a.log", "lake", "--rotate", "records=1", "--file-name", "{sequence}.txt")
    (archive,) = (tmp_path / "lake/.outfall/land/history").iterdir()
    assert "151 intact" in verify(outfall, "lake")[-1]

    entries = [json.loads(line) for line in archive.read_text().splitlines()]
    next(entry for entry in entries if entry["kind"] == "commit")["ranges"][0]["to"]["offset"] -= 1
    archive.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    assert "but the entries before it end at" in verify(outfall, "lake", expect=1)[0]

    archive.write_text("".join(json.dumps(entry) + "\n" for entry in entries[:-1]))
    assert "lacks entries" in outfall.run("verify", "lake", expect=1).error
    archive.unlink()
    assert "entry 1 is neither" in outfall.run("verify", "lake", expect=1).error


def test_a_ledger_of_format_version_1_is_verified_and_goes_on(outfall, tmp_path):
    """The first release wrote this destination, from `outfall run` of the same topology."""
    shutil.copytree(Path(__file__).parent / "released" / "version-1", tmp_path / "lake")
    for folder in ("runs", "retiring"):
        (tmp_path / "lake/.outfall/old" / folder).mkdir(exist_ok=True)

    def topology(count):
        lake = {"type": "files", "input": "words", "url": "lake"}
        words = {"type": "random", "count": count}
        return outfall.topology("old", spouts={"words": words}, bolts={"lake": lake})

    assert "Files: 1 intact" in verify(outfall, "lake")[-1]
    outfall.run("run", topology(5))
    landed = outfall.run("cat", "lake").stdout.splitlines()
    assert sorted(json.loads(line)["id"] for line in landed) == [0, 1, 2, 3, 4]
    assert "Files: 2 intact" in verify(outfall, topology(5))[-1]
