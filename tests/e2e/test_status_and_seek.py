"""Looking at a ledger, and moving its positions."""

import pytest

from support.records import log_lines, millis


def splits(status):
    [spout] = status["spouts"]
    return {split["name"].partition("@")[0]: split for split in spout["splits"]}


def test_status_gives_positions_and_lag(outfall, kafka, lake):
    topic = kafka.topic(partitions=2)
    topic.fill(log_lines(20), timestamp=millis("2024-03-01T10:00:00Z"))
    outfall.run("land", topic, lake, "--drain")
    topic.fill(log_lines(7, "later"), partition=1, timestamp=millis("2024-03-01T10:05:00Z"))
    status = outfall.status(lake)

    assert (status["records"], status["rejected"]) == (20, 0)
    assert (status["workers"], status["last_error"]) == ([], None)
    assert status["last_commit"]
    level, behind = (splits(status)[f"{topic.name}/{n}"] for n in range(2))
    assert (level["position"], level["lag"]) == (10, {"records": 0, "seconds": 0})
    assert (behind["position"], behind["lag"]["records"]) == (10, 7)
    assert behind["lag"]["seconds"] >= 300
    assert f"{topic.name}/1" in outfall.run("status", lake).stdout.decode()


def test_status_tells_a_live_worker_from_a_dead_one(outfall, topic, lake):
    topic.fill([b"a"])
    run = outfall.start("land", topic, lake, "--commit-every", "50ms")
    outfall.wait_for_commit(run, lake, 1)

    def workers():
        return [(worker["pid"], worker["alive"]) for worker in outfall.status(lake)["workers"]]

    assert workers() == [(run.process.pid, True)]
    run.kill()
    assert workers() == [(run.process.pid, False)]


def test_status_keeps_the_last_error(outfall, topic, local_lake):
    topic.fill([b"x" * 2000])
    run = outfall.run("land", topic, local_lake, "--drain", "--max-record", "1KB", expect=1)

    assert outfall.status(local_lake)["last_error"]["message"] in run.error


def test_a_long_history_is_trimmed_and_keeps_its_totals(outfall, topic, local_lake):
    run = outfall.start("land", topic, local_lake, "--rotate", "never", "--commit-every", "1ms")
    records = []

    def commit_more():
        for _ in range(100):
            records.extend(topic.fill([b"%d" % len(records)]))
        return (local_lake.state / "history").files()

    run.wait_for(commit_more, "trimmed entries")
    run.kill()
    outfall.run("land", topic, local_lake, "--drain")

    assert (local_lake.state / "snapshots").files()
    assert outfall.status(local_lake)["records"] == len(records)
    local_lake.assert_landed(records)


@pytest.mark.parametrize(
    ("where", "first"),
    [("earliest", 0), ("latest", 20), ("4", 4), ("15", 15), ("2024-03-01T00:00:17Z", 17)],
)
def test_seek_moves_a_position(outfall, topic, local_lake, where, first):
    records, start = log_lines(20), millis("2024-03-01T00:00:00Z")
    messages = [{"value": line, "timestamp": start + n * 1000} for n, line in enumerate(records)]
    topic.send(messages[:10])
    outfall.run("land", topic, local_lake, "--drain")
    topic.send(messages[10:])
    outfall.run("seek", local_lake, f"{topic.name}/0", "--to", where)

    status = outfall.status(local_lake)
    assert status["seeks"] == 1
    assert splits(status)[f"{topic.name}/0"]["position"] == first
    outfall.run("land", topic, local_lake, "--drain")
    local_lake.assert_landed(records[:10] + records[first:])


def test_a_running_worker_follows_a_seek(outfall, topic, hdfs_lake):
    records = topic.fill(log_lines(10))
    run = outfall.start("land", topic, hdfs_lake, "--rotate", "every=100ms")
    hdfs_lake.wait_for(run, 10)
    outfall.run("seek", hdfs_lake, f"{topic.name}/0", "--to", 7)
    hdfs_lake.wait_for(run, 13)
    run.stop()

    hdfs_lake.assert_landed(records + records[7:])


def test_seek_refuses_an_offset_that_the_partition_does_not_have(outfall, topic, local_lake):
    topic.fill(log_lines(10))
    outfall.run("land", topic, local_lake, "--drain")
    run = outfall.run("seek", local_lake, f"{topic.name}/0", "--to", 999, expect=2)

    assert "0 to 10" in run.error
    assert outfall.status(local_lake)["seeks"] == 0
