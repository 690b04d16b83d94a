"""Which records the kafka spout reads, and what it tells the broker."""

import pytest

from support.records import log_lines, millis
from support.topics import unique_name

OFTEN = ["--rotate", "every=100ms"]


def send_one_a_day(topic):
    days = [f"2024-03-0{day}" for day in range(1, 7)]
    topic.send({"value": day, "timestamp": millis(f"{day}T00:00:00Z")} for day in days)
    return [day.encode() for day in days]


def test_running_again_lands_only_what_is_new(outfall, kafka, lake):
    topic = kafka.topic(partitions=3)
    records = topic.fill(log_lines(100))
    outfall.run("land", topic, lake, "--drain")
    records += topic.fill(log_lines(100, "more"))
    outfall.run("land", topic, lake, "--drain")
    files = lake.files()
    outfall.run("land", topic, lake, "--drain")

    assert lake.files() == files
    lake.assert_landed(records)


def test_draining_an_empty_topic_makes_no_file(outfall, topic, local_lake):
    outfall.run("land", topic, local_lake, "--drain")

    assert local_lake.files() == []


@pytest.mark.parametrize("compression", ["gzip", "snappy", "lz4", "zstd"])
def test_a_compressed_topic_lands_in_order(outfall, kafka, topic, local_lake, compression):
    records = topic.fill(log_lines(20_000), kafka.producer({"compression.type": compression}))
    outfall.run("land", topic, local_lake, "--drain")

    assert local_lake.records() == records


def test_several_topics(outfall, kafka, local_lake):
    first, second = kafka.topic(), kafka.topic(partitions=2)
    expected = {topic.name: topic.fill(log_lines(50, topic.name)) for topic in (first, second)}
    outfall.run("land", f"{first},{second.name}", local_lake, "--drain", "--partition", "{topic}")

    assert local_lake.partitions() == expected


def test_one_destination_holds_several_sources(outfall, kafka, local_lake):
    first, second = kafka.topic(), kafka.topic()
    records = []
    for turn, topic in enumerate([first, second, first]):
        records += topic.fill(log_lines(10, f"turn{turn}"))
        outfall.run("land", topic, local_lake, "--drain")

    local_lake.assert_landed(records)


def test_a_pattern_matches_whole_names_and_finds_new_topics(outfall, kafka, local_lake):
    stem = unique_name()
    records = kafka.topic(name=f"{stem}-1").fill([b"first"])
    kafka.topic(name=f"{stem}-1-more").fill([b"longer name"])
    kafka.topic(name=f"x{stem}-1").fill([b"other beginning"])
    options = ["--pattern", f"{stem}-[0-9]", "--start", "earliest", *OFTEN]
    refresh = ["--properties", "topic.metadata.refresh.interval.ms=500"]
    run = outfall.start("land", f"kafka://{kafka.address}", local_lake, *options, *refresh)
    local_lake.wait_for(run, 1)
    records += kafka.topic(name=f"{stem}-2").fill([b"second"])
    local_lake.wait_for(run, 2)
    run.stop()

    local_lake.assert_landed(records)


def test_start_latest_holds_only_for_an_empty_ledger(outfall, kafka, local_lake):
    topic = kafka.topic(partitions=2)
    topic.fill(log_lines(10, "old"))
    command = ["land", topic, local_lake, "--drain", "--start", "latest"]
    outfall.run(*command)
    records = topic.fill(log_lines(10, "new"))
    outfall.run(*command)

    local_lake.assert_landed(records)


def test_start_latest_loses_nothing_to_a_crash_before_the_first_file(outfall, topic, local_lake):
    topic.fill([b"old"])
    run = outfall.start("land", topic, local_lake, "--start", "latest")
    records = []

    def send_until_one_is_read():
        records.extend(topic.fill([b"%d " % len(records) + b"x" * (1 << 20)]))
        return local_lake.has_staged_file()

    run.wait_for(send_until_one_is_read, "a staged file")
    run.kill()
    outfall.run("land", topic, local_lake, "--start", "latest", "--drain")

    landed = local_lake.records()
    assert landed
    assert landed == records[-len(landed) :]


def test_start_at_a_time(outfall, kafka, local_lake):
    topic = kafka.topic(partitions=2)
    days = send_one_a_day(topic)
    outfall.run("land", topic, local_lake, "--drain", "--start", "2024-03-04T00:00:00Z")

    local_lake.assert_landed(days[3:])


def test_start_takes_over_from_a_stopped_group(outfall, kafka, local_lake):
    topic, group = kafka.topic(partitions=2), unique_name()
    records = topic.fill(log_lines(20))
    topic.commit_for(group, {0: 3, 1: 7})
    outfall.run("land", topic, local_lake, "--drain", "--start", f"group={group}")

    local_lake.assert_landed(records[0::2][3:] + records[1::2][7:])
    assert kafka.group_offsets(group) == {0: 3, 1: 7}


def test_the_group_shows_the_ledger_and_does_not_steer_it(outfall, kafka, local_lake):
    topic, group = kafka.topic(partitions=2), unique_name()
    records = topic.fill(log_lines(21))
    topic.commit_for(group, {0: 5, 1: 5})
    run = outfall.start("land", topic, local_lake, "--group", group, *OFTEN)
    run.wait_for(lambda: kafka.group_offsets(group) == {0: 11, 1: 10}, "the group's offsets")
    run.stop()

    local_lake.assert_landed(records)


def test_a_past_stretch_leaves_the_group_alone(outfall, kafka, local_lake):
    topic, group = kafka.topic(partitions=2), unique_name()
    days = send_one_a_day(topic)
    stretch = ["--from", "2024-03-02", "--until", "2024-03-05"]
    outfall.run("land", topic, local_lake, *stretch, "--group", group)

    local_lake.assert_landed(days[1:4])
    assert kafka.group_offsets(group) == {}


def test_properties_reach_the_client(outfall, kafka, topic, local_lake):
    group = unique_name()
    options = ["--group", group, "--properties", "client.id=night-shift"]
    run = outfall.start("land", topic, local_lake, *options)
    run.wait_for(lambda: kafka.busy_members(group) == ["night-shift"], "a member with that id")


def test_an_unknown_property_is_refused(outfall, topic, local_lake):
    run = outfall.run("land", topic, local_lake, "--properties", "clint.id=a", expect=2)

    assert "clint.id" in run.error
    assert local_lake.entries() == []


def test_a_missing_topic_is_named_in_one_line(outfall, kafka, local_lake):
    name = unique_name()
    run = outfall.run("land", f"kafka://{kafka.address}/{name}", local_lake, expect=1)

    assert run.stderr.splitlines() == [run.error]
    assert name in run.error


def test_an_unreachable_broker_is_named_in_one_line(outfall, dead_address, local_lake):
    run = outfall.run("land", f"kafka://{dead_address}/access", local_lake, expect=1)

    assert run.stderr.splitlines() == [run.error]
    assert dead_address in run.error
    assert "refused" in run.error.lower()
