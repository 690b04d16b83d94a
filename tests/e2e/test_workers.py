"""Several processes on one ledger, and several ledgers on one topic."""

import json
import signal
import subprocess
import sys

import pytest

from support.crew import Crew
from support.records import log_lines, write_lines
from support.topics import unique_name

RIVAL = """
import json, signal, sys
from confluent_kafka import Consumer
quick = {"enable.auto.commit": False, "session.timeout.ms": 6000, "heartbeat.interval.ms": 300}
consumer = Consumer({**json.loads(sys.argv[1]), **quick})
consumer.subscribe([sys.argv[2]])
signal.pause()
"""


@pytest.fixture
def crew(outfall, kafka, lake):
    return Crew(outfall, kafka, lake)


@pytest.mark.parametrize("commit_every", ["100ms", "1h"], ids=["committing", "before_any_commit"])
def test_a_worker_joins_and_leaves_while_files_are_open(crew, commit_every):
    options = ["--rotate", "never", "--commit-every", commit_every, "--codec", "snappy"]
    crew.send()
    first = crew.start(*options)
    first.wait_for(crew.lake.has_staged_file, "a staged file")
    second = crew.start(*options)
    crew.send()
    crew.wait_for_members(second, 2)
    crew.send()
    first.stop()
    crew.send()
    crew.wait_for_members(second, 1)
    crew.send()
    second.stop()

    crew.drain_and_check()


def test_three_workers_share_the_work_and_one_sequence(crew):
    options = ["--rotate", "records=500,every=200ms", "--file-name", "{sequence}.txt"]
    workers = [crew.start(*options) for _ in range(3)]
    crew.wait_for_members(workers[0], 3)
    for _ in range(5):
        crew.send(3000)
    crew.wait_for_commit(workers[0])
    assert [worker["alive"] for worker in crew.outfall.status(crew.lake)["workers"]] == [True] * 3
    for worker in workers:
        worker.stop()

    crew.lake.assert_landed(crew.records)


def test_the_survivor_takes_over_from_a_killed_worker(crew):
    victim, survivor = (crew.start("--commit-every", "100ms") for _ in range(2))
    crew.wait_for_members(survivor, 2)
    crew.send()
    crew.wait_for_commit(survivor)
    crew.send()
    victim.kill()
    crew.send()
    crew.wait_for_commit(survivor)
    survivor.stop()

    crew.drain_and_check()


def test_a_paused_worker_wakes_and_duplicates_nothing(crew):
    sleeper = crew.start("--commit-every", "3s")
    crew.send()
    sleeper.wait_for(crew.lake.has_staged_file, "a staged file")
    sleeper.process.send_signal(signal.SIGSTOP)
    other = crew.start("--commit-every", "100ms")
    crew.send()
    crew.wait_for_commit(other)
    sleeper.process.send_signal(signal.SIGCONT)
    crew.wait_for_members(sleeper, 2)
    crew.send()
    crew.wait_for_commit(sleeper)
    sleeper.stop()
    other.stop()

    crew.drain_and_check()


def test_a_worker_that_loses_its_seat_joins_again(outfall, kafka, local_lake):
    crew = Crew(outfall, kafka, local_lake)
    run = crew.start("--commit-every", "100ms")
    crew.wait_for_members(run, 1)

    def seated():
        return kafka.admin.describe_consumer_groups([crew.group])[crew.group].result().members

    (member,) = seated()
    seat = {"group.id": crew.group, "group.instance.id": member.group_instance_id}
    # A process, since a consumer that loses the seat in its turn may never return from close().
    rival = [sys.executable, "-c", RIVAL, json.dumps({**kafka.settings, **seat}), crew.topic.name]
    with subprocess.Popen(rival) as process:
        try:
            run.wait_for_log("joining again")
        finally:
            process.kill()
    crew.send()
    landed = len(crew.records)
    run.wait_for(lambda: sum(kafka.group_offsets(crew.group).values()) == landed, "its offsets")
    run.stop()
    local_lake.assert_landed(crew.records)


def test_workers_in_different_groups_still_land_each_record_once(outfall, kafka, lake):
    topic = kafka.topic(partitions=2)
    records = topic.fill(log_lines(50_000))
    options = ["--drain", "--rotate", "records=5000"]
    runs = [outfall.start("land", topic, lake, *options, "--group", unique_name()) for _ in "abc"]
    for run in runs:
        run.finish()

    lake.assert_landed(records)


def test_the_same_files_landed_three_times_at_once(outfall, tmp_path, lake):
    records = log_lines(60_000)
    for part in range(6):
        write_lines(tmp_path / "logs" / f"{part}.log", records[part::6])
    runs = [outfall.start("land", "logs", lake, "--rotate", "records=7000") for _ in range(3)]
    for run in runs:
        run.finish()

    lake.assert_landed(records)


def test_two_destinations_each_get_the_whole_topic(outfall, kafka, local_lake, hdfs_lake):
    topic = kafka.topic(partitions=4)
    runs = {
        lake: outfall.start("land", topic, lake, "--rotate", "every=200ms")
        for lake in (local_lake, hdfs_lake)
    }
    records = topic.fill(log_lines(10_000))
    for lake, run in runs.items():
        lake.wait_for(run, len(records))
    for lake, run in runs.items():
        run.stop()
        lake.assert_landed(records)
