"""Records that are not plain lines, and topics that change under a run."""

import base64
import re
import time

import pytest

from support.records import log_lines
from support.topics import unique_name
from support.waiting import wait_until

OFTEN = ["--rotate", "every=100ms"]


def lag(outfall, lake):
    [spout] = outfall.status(lake)["spouts"]
    return spout["lag"]["records"]


def test_a_tombstone_is_skipped_and_counted_but_an_empty_record_lands(outfall, topic, local_lake):
    topic.fill([b"a", None, b"", None, None], key="k")
    run = outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed([b"a", b""])
    assert re.search(r"\b3 tombstones|tombstones\D*3\b", run.stderr)
    assert lag(outfall, local_lake) == 0


def test_a_line_break_in_text_is_escaped_and_counted(outfall, topic, local_lake):
    topic.fill([b"Error\n  at main\n  at start", b"plain"])
    run = outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed([rb"Error\n  at main\n  at start", b"plain"])
    assert "line break" in run.stderr


def test_newlines_keep(outfall, topic, local_lake):
    topic.fill([b"a\nb"])
    outfall.run("land", topic, local_lake, "--drain", "--newlines", "keep")

    assert local_lake.records() == [b"a", b"b"]


def test_a_binary_record_with_a_line_break_is_rejected_once(outfall, topic, lake):
    binary = b"\xff\x00\n\xfe"
    topic.fill([b"before", binary, b"\xff\x00 no break"])
    outfall.run("land", topic, lake, "--drain", expect=3)
    outfall.run("land", topic, lake, "--drain")

    lake.assert_landed([b"before", b"\xff\x00 no break"])
    [reject] = lake.rejected()
    assert base64.b64decode(reject["value_base64"]) == binary
    assert reject["split"].startswith(f"{topic.name}/0@")
    assert (reject["source"], reject["position"], reject["component"]) == ("kafka", 1, "lake")
    assert "sequence" in reject["reason"]
    assert outfall.status(lake)["rejected"] == 1


def test_a_reject_is_kept_once_across_a_crash(outfall, topic, local_lake):
    topic.fill([b"\xff\n1", b"a"])
    run = outfall.start("land", topic, local_lake, "--commit-every", "50ms")
    outfall.wait_for_commit(run, local_lake, 1)
    topic.fill([b"\xff\n2", b"b"])
    run.kill()
    assert outfall.start("land", topic, local_lake, "--drain").wait() in (0, 3)

    local_lake.assert_landed([b"a", b"b"])
    assert sorted(reject["position"] for reject in local_lake.rejected()) == [0, 2]


def test_a_record_over_the_limit_stops_the_run_unbuffered(outfall, topic, local_lake):
    records = topic.fill([b"before"]) + topic.fill([b"x" * (90 << 20)]) + topic.fill([b"after"])
    run = outfall.run("land", topic, local_lake, "--drain", expect=1)

    assert f"{topic.name}/0" in run.error
    assert re.search("max.record", run.error)
    assert run.peak_memory < 90 << 20
    outfall.run("land", topic, local_lake, "--drain", "--max-record", "100MB", "--codec", "zstd")
    local_lake.assert_landed(records)


def test_max_record_is_exact(outfall, topic, local_lake):
    command = ["land", topic, local_lake, "--drain", "--max-record", "1KB"]
    records = topic.fill([b"x" * 1024])
    outfall.run(*command)
    topic.fill([b"y" * 1025])
    outfall.run(*command, expect=1)

    assert local_lake.records() == records


def test_records_lost_to_retention_stop_the_run_until_a_seek(outfall, topic, local_lake):
    landed = topic.fill(log_lines(100))
    outfall.run("land", topic, local_lake, "--drain")
    later = topic.fill(log_lines(200, "later"))
    topic.expire_before(250)
    run = outfall.run("land", topic, local_lake, "--drain", expect=1)

    assert f"{topic.name}/0" in run.error
    assert re.search(r"\b100\b.*\b(249|250)\b", run.error)
    assert "seek" in run.error
    assert local_lake.records() == landed
    outfall.run("seek", local_lake, f"{topic.name}/0", "--to", "earliest")
    outfall.run("land", topic, local_lake, "--drain")
    local_lake.assert_landed(landed + later[150:])


def test_retention_up_to_the_position_is_no_loss(outfall, topic, local_lake):
    records = topic.fill(log_lines(100))
    outfall.run("land", topic, local_lake, "--drain")
    records += topic.fill(log_lines(10, "later"))
    topic.expire_before(100)
    outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed(records)


def test_a_compacted_topic(outfall, kafka, local_lake):
    config = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "segment.ms": "100"}
    topic = kafka.topic(config=config)

    def overwrite_and_compact(tag):
        for version in ("old", "new"):
            topic.send({"key": str(n), "value": f"{tag}-{version}-{n}"} for n in range(50))
        time.sleep(0.2)
        topic.fill([b"end of " + tag.encode()], key="end")  # Closes the segment.
        wait_until(lambda: len(topic.values()) <= 52, "compaction")
        return [value for value in topic.values() if tag.encode() in value]

    records = overwrite_and_compact("first")
    outfall.run("land", topic, local_lake, "--drain")
    # This time compaction removes the last record that was landed.
    topic.fill([b"second begins"], key="end")
    records += overwrite_and_compact("second")
    outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed(records)
    assert lag(outfall, local_lake) == 0


def test_aborted_transactions_never_land(outfall, kafka, local_lake):
    topic, records = kafka.topic(), []
    producer = kafka.producer({"transactional.id": unique_name()})
    producer.init_transactions()
    for turn in range(3):
        producer.begin_transaction()
        records += topic.fill(log_lines(10, f"committed{turn}"), producer)
        producer.commit_transaction()
        producer.begin_transaction()
        topic.fill(log_lines(10, f"aborted{turn}"), producer)
        producer.abort_transaction()
    wait_until(lambda: topic.stable_end() == 6 * (10 + 1), "the last marker")
    outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed(records)
    assert lag(outfall, local_lake) == 0


def test_an_open_transaction_does_not_hold_up_a_drain(outfall, kafka, topic, local_lake):
    records = topic.fill([b"before"])
    producer = kafka.producer({"transactional.id": unique_name()})
    producer.init_transactions()
    producer.begin_transaction()
    pending = topic.fill([b"pending"], producer)
    outfall.run("land", topic, local_lake, "--drain")
    assert local_lake.records() == records
    producer.commit_transaction()
    wait_until(lambda: topic.values() == records + pending, "the commit marker")
    outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed(records + pending)


@pytest.mark.parametrize("refill", [10, 100, 200], ids=["shorter", "as_long", "longer"])
def test_a_recreated_topic_stops_the_next_run_until_a_seek(outfall, topic, local_lake, refill):
    old = topic.fill(log_lines(100, "old"))
    outfall.run("land", topic, local_lake, "--drain")
    new = topic.recreate().fill(log_lines(refill, "new"))
    run = outfall.run("land", topic, local_lake, "--drain", expect=1)

    assert topic.name in run.error
    assert "created again" in run.error
    assert local_lake.records() == old
    outfall.run("seek", local_lake, f"{topic.name}/0", "--to", "earliest")
    outfall.run("land", topic, local_lake, "--drain")
    local_lake.assert_landed(old + new)


def test_a_topic_recreated_in_mid_run_stops_it(outfall, topic, local_lake):
    old = topic.fill(log_lines(100, "old"))
    run = outfall.start("land", topic, local_lake, *OFTEN)
    local_lake.wait_for(run, 100)
    topic.recreate().fill(log_lines(200, "new"))
    run.finish(expect=1)

    assert topic.name in run.error
    assert local_lake.records() == old


def test_added_partitions_land_from_their_start(outfall, topic, local_lake):
    options = ["--start", "latest", "--properties", "topic.metadata.refresh.interval.ms=500"]
    outfall.run("land", topic, local_lake, *options, "--drain")
    topic.grow(2)
    records = topic.fill(log_lines(20, "stopped"))
    run = outfall.start("land", topic, local_lake, *options, *OFTEN)
    local_lake.wait_for(run, 20)
    topic.grow(4)
    records += topic.fill(log_lines(20, "running"))
    local_lake.wait_for(run, 40)
    run.stop()

    local_lake.assert_landed(records)
