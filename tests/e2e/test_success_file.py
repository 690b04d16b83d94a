"""_SUCCESS: when a partition is marked as complete, and when it is not."""

import json
import signal
import time
from datetime import UTC, datetime

import pytest

HOUR_MS = 3_600_000
START_MS = int(datetime(2026, 3, 1, tzinfo=UTC).timestamp() * 1000)
NEVER_IDLE = {"after": "5m", "idle": "1h"}


def send(topic, partition, *hours):
    """Two records at each time, since it takes two to move a split on."""
    times = [START_MS + int(hour * HOUR_MS) for hour in hours for _ in range(2)]
    topic.send({"value": b"x", "partition": partition, "timestamp": at} for at in times)
    return len(times)


def marked(lake):
    names = [name for name, _, _ in lake.entries() if name.endswith("/_SUCCESS")]
    return [int(name.split("/")[1].removeprefix("ht=")) for name in names]


def topology(outfall, spout, lake, success_file, **sink):
    sink = {"type": "files", "input": "in", "url": lake, "partition": "hour", **sink}
    sink = {"rotate": {"every": "200ms"}, "success_file": success_file, **sink}
    return outfall.topology(spouts={"in": spout}, bolts={"lake": sink}, commit_every="200ms")


def test_waits_for_a_lagging_split_and_not_for_an_unused_one(outfall, kafka, lake):
    topic = kafka.topic(3)
    sent = send(topic, 0, 0.5, 1.5, 2.5, 3.5) + send(topic, 1, 0.5, 1.5)
    job = topology(outfall, topic.spout(), lake, NEVER_IDLE)
    run = outfall.start("run", job)
    run.wait_for(lambda: marked(lake), "a marker")
    assert marked(lake) == [0]

    # Past the hour, but not yet by `after`.
    sent += send(topic, 1, 3.05)
    run.wait_for(lambda: len(marked(lake)) > 1, "a second marker")
    lake.wait_for(run, sent)
    run.stop()
    assert marked(lake) == [0, 1]


def test_a_split_that_falls_silent_stops_holding_it_back(outfall, kafka, local_lake):
    topic = kafka.topic(2)
    send(topic, 0, 0.5, 1.5)
    send(topic, 1, 0.5)
    run = outfall.start("run", topology(outfall, topic.spout(), local_lake, {"after": "1s"}))
    run.wait_for(lambda: marked(local_lake) == [0, 1], "both markers")


def test_one_record_from_the_far_future_releases_nothing(outfall, topic, local_lake):
    send(topic, 0, 0.5, 1.5)
    topic.fill([b"future"], timestamp=START_MS + 200 * HOUR_MS)
    run = outfall.start("run", topology(outfall, topic.spout(), local_lake, NEVER_IDLE))
    local_lake.wait_for(run, 5)
    run.stop()
    assert marked(local_lake) == [0]


def test_late_records_land_are_counted_and_renew_the_marker(outfall, topic, tmp_path, local_lake):
    calls = tmp_path / "calls"
    command = ["sh", "-c", f'echo "$1 $(cat "$1"/*.txt | wc -l)" >> {calls}', "-"]
    job = topology(outfall, topic.spout(), local_lake, {**NEVER_IDLE, "command": command})
    hour = tmp_path / "lake/dt=2026-03-01/ht=00"
    send(topic, 0, 0.5, 1.5)
    run = outfall.start("run", job)
    run.wait_for(calls.exists, "the command")
    run.stop()
    first = (hour / "_SUCCESS").stat().st_mtime_ns

    send(topic, 0, 0.7)
    run = outfall.start("run", job)
    run.wait_for(lambda: calls.read_text().count("\n") == 2, "the command again")
    assert "late records: 2" in run.stop().stderr
    assert calls.read_text().splitlines() == [f"{hour} 2", f"{hour} 4"]
    assert (hour / "_SUCCESS").stat().st_mtime_ns > first


def test_waits_for_a_file_that_is_still_open_also_after_a_crash(outfall, topic, lake):
    sent = send(topic, 0, 0.5, 1.5)
    job = topology(outfall, topic.spout(), lake, NEVER_IDLE, rotate="never")
    run = outfall.start("run", job)
    outfall.wait_for_commit(run, job, sent)
    time.sleep(5)  # Two rounds of marking.
    run.kill()
    assert marked(lake) == []

    run = outfall.start("run", job)
    run.wait_for(lambda: marked(lake) == [0], "the marker")
    assert len(lake.partitions()["dt=2026-03-01/ht=00"]) == 2


def test_waits_for_the_backlog_of_a_paused_worker(outfall, kafka, local_lake):
    topic = kafka.topic(2)
    job = topology(outfall, topic.spout(group=topic.name), local_lake, {"after": "1s"})
    first, second = outfall.start("run", job), outfall.start("run", job)
    first.wait_for(lambda: len(kafka.busy_members(topic.name)) == 2, "a partition for each")
    # The first by name does the marking.
    workers = sorted(outfall.status(job)["workers"], key=lambda worker: worker["run"])
    paused = first if workers[1]["pid"] == first.process.pid else second
    other = second if paused is first else first

    paused.process.send_signal(signal.SIGSTOP)
    for partition in (0, 1):
        send(topic, partition, 0.5, 1.5)
    local_lake.wait_for(other, 4)
    deadline = time.monotonic() + 8  # The other's split is idle by then.
    while time.monotonic() < deadline:
        assert not marked(local_lake) or local_lake.count() == 8
        time.sleep(0.5)
    paused.process.send_signal(signal.SIGCONT)
    other.wait_for(lambda: marked(local_lake) == [0, 1], "both markers")
    assert local_lake.count() == 8


def test_a_drain_marks_the_past_by_event_time_and_not_the_present(outfall, tmp_path, local_lake):
    now = datetime.now(UTC).isoformat()
    times = ["2026-03-01T00:30:00Z", "2026-03-01T01:30:00Z", now]
    source = tmp_path / "events.jsonl"
    source.write_text("".join(json.dumps({"ts": at}) + "\n" for at in times))
    options = ["--parse", "json", "--time", "field=ts", "--partition", "hour"]
    outfall.run("land", source, local_lake, *options, "--success-file", "on")
    assert marked(local_lake) == [0, 1]
    assert len(local_lake.partitions()) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "needs a `partition` by time"),
        (["--partition", "{path}"], "needs a `partition` by time"),
        (["--partition", "day", "--on-rotate", "move=moved"], "use one or the other"),
    ],
)
def test_is_refused_where_it_would_mean_nothing(outfall, tmp_path, options, cause):
    run = outfall.run("land", tmp_path, "lake", "--success-file", "on", *options, expect=2)
    assert cause in run.error
