"""Landing in, and reading from, the oldest HDFS that Outfall supports."""

import pytest

from support.lake import STAGING
from support.records import assert_same_records, log_lines, split_lines, write_lines


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_a_kill_with_an_open_file(outfall, topic, lake, codec):
    land = ("land", topic, lake, "--codec", codec, "--commit-every", "100ms")
    records = topic.fill(log_lines(2000, "first"))
    run = outfall.start(*land)
    outfall.wait_for_commit(run, lake, len(records))
    run.kill()
    assert lake.has_staged_file()
    records += topic.fill(log_lines(2000, "second"))
    outfall.run(*land, "--drain")

    lake.assert_landed(records)
    assert_same_records(split_lines(outfall.run("cat", lake).stdout), records)
    proof = outfall.run("verify", lake).stdout.decode()
    assert "with no gap or overlap" in proof
    assert f"{len(lake.files())} intact" in proof


def test_what_was_written_past_the_last_commit_is_cut_off(outfall, topic, lake, cluster):
    records = []

    def kill_between_commits():
        records.extend(topic.fill(log_lines(100, f"committed{len(records)}")))
        run = outfall.start("land", topic, lake, "--commit-every", "4s")
        outfall.wait_for_commit(run, lake, len(records))
        records.extend(topic.fill(log_lines(20_000, f"later{len(records)}")))
        run.wait_for(lambda: sum((lake / STAGING).sizes().values()) > 100_000, "further blocks")
        run.kill()
        outfall.run("land", topic, lake, "--drain")
        log = cluster.namenode.log.read_text().splitlines()
        return any("cmd=truncate" in line and lake.path in line for line in log)

    # On a slow machine a commit may come before the kill.
    assert any(kill_between_commits() for _ in range(3))
    lake.assert_landed(records)


def test_a_refusal_names_its_cause(outfall, tmp_path, lake):
    source = write_lines(tmp_path / "in.log", log_lines(10))
    run = outfall.run("land", source, lake, expect=1, env={"HADOOP_USER_NAME": "stranger"})
    assert "Permission denied" in run.error
