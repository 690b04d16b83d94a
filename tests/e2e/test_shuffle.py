"""Groupings across workers: through Kafka with `shuffle`, and refused without it."""

import json
import random
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import ConfigResource, OffsetSpec

from devtools.paths import ROOT
from support.records import millis, noise, write_lines
from support.topics import unique_name
from support.waiting import PATIENCE_SECONDS, wait_until

QUICK_GROUP = {"session.timeout.ms": 6000, "heartbeat.interval.ms": 300}
TASKS = 6


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "stateful.so"
    source = Path(__file__).parent / "support" / "stateful_plugin.cc"
    command = ["g++", "-std=c++20", "-shared", "-fPIC", "-I", ROOT / "include", "-o", library]
    subprocess.run([*command, source], check=True, timeout=PATIENCE_SECONDS)
    return library


def by(source, field="value"):
    return {"from": source, "grouping": "fields", "fields": [field]}


class Job:
    """Keys from a topic, through a running total, into files."""

    def __init__(self, outfall, kafka, lake, plugin):
        self.outfall, self.kafka, self.lake, self.plugin = outfall, kafka, lake, plugin
        self.name = unique_name()
        self.state = lake / ".outfall" / self.name
        self.source = kafka.topic(partitions=6)
        self.shuffle = {"url": f"kafka://{kafka.address}", "properties": QUICK_GROUP}
        self.sent = Counter()
        self._choices = random.Random(8)

    def sink(self, source, **options):
        sink = {"type": "files", "input": source, "url": self.lake, "rotate": {"every": "300ms"}}
        return {**sink, **options}

    def write(self, bolts=None, total=(), **keys):
        total = {"type": "running_total", "input": by("keys"), "parallelism": TASKS, **dict(total)}
        keys = {
            "plugins": [self.plugin],
            "shuffle": self.shuffle,
            "commit_every": "200ms",
            "spouts": {"keys": self.source.spout(properties=QUICK_GROUP)},
            "bolts": bolts or {"total": total, "lake": self.sink("total", parallelism=1)},
            **keys,
        }
        self.file = self.outfall.topology(self.name, **keys)

    def start(self, *flags):
        return self.outfall.start("run", self.file, *flags)

    def drain(self, *flags, expect=0):
        return self.start("--drain", *flags).finish(expect)

    def send(self, count=3000):
        keys = [f"k{self._choices.randrange(100)}" for _ in range(count)]
        self.sent.update(keys)
        self.source.fill([key.encode() for key in keys])

    def topics(self):
        names = self.kafka.admin.list_topics(timeout=PATIENCE_SECONDS).topics
        return {name: len(topic.partitions) for name, topic in names.items() if self.name in name}

    def offsets(self, spec):
        asked = {TopicPartition(t, p): spec for t, n in self.topics().items() for p in range(n)}
        replies = self.kafka.admin.list_offsets(asked).values() if asked else []
        if any(reply.exception(PATIENCE_SECONDS) for reply in replies):
            return 0
        return sum(reply.result().offset for reply in replies)

    def delete_topics(self):
        for name in self.topics():
            self.kafka.admin.delete_topics([name])[name].exception(PATIENCE_SECONDS)

    def wait_for_holders(self, run, count):
        """Until that many workers each have some tasks behind the shuffle."""

        def holders():
            spouts = {spout["name"]: spout for spout in self.outfall.status(self.state)["spouts"]}
            return {split["holder"] for split in spouts["__shuffle"]["splits"]}

        run.wait_for(lambda: self.outfall.committed(self.state), "a first commit")
        run.wait_for(lambda: len(found := holders()) == count and all(found), f"{count} holders")

    def flow(self, run):
        self.send()
        self.lake.wait_for(run, self.sent.total())

    def totals(self):
        return [(row["key"], row["total"]) for row in map(json.loads, self.lake.records())]

    def assert_exact(self):
        """Each key has had each total up to its count, once. So have the ticks of each task."""
        totals = self.totals()
        counts = self.sent + Counter(key for key, _ in totals if key.startswith("tick"))
        assert Counter(totals) == Counter((k, n + 1) for k, c in counts.items() for n in range(c))

    def strand_tuples(self):
        """Leaves a committed batch in the shuffle, whose reader is killed before it commits."""
        sink = self.sink("total", parallelism=1, rotate={"records": 10**9})
        total = {"type": "running_total", "input": by("keys"), "parallelism": TASKS}
        # Only the first batch ends, as it brings the other sink's file to its size.
        first = self.sink("keys", url=self.lake / "_first", rotate={"records": 100}, parallelism=1)
        self.write({"lake": sink, "total": total, "first": first}, commit_every="1h")
        self.send(100)
        run = self.start()
        self.outfall.wait_for_commit(run, self.state, 100)
        run.kill()
        self.write()


@pytest.fixture
def job(outfall, kafka, local_lake, plugin):
    made = Job(outfall, kafka, local_lake, plugin)
    made.write()
    yield made
    made.delete_topics()


def test_a_running_total_stays_exact_from_one_worker_to_three_to_two(job):
    first = job.start()
    job.flow(first)
    second, third = job.start(), job.start()
    job.send()
    job.wait_for_holders(first, 3)
    job.flow(first)
    job.send()
    first.stop()
    job.send()
    job.wait_for_holders(second, 2)
    job.flow(second)
    second.stop()
    third.stop()

    job.assert_exact()
    assert job.outfall.committed(job.state) == job.sent.total()
    assert b"with no gap or overlap" in job.outfall.run("verify", job.file).stdout


def test_kills_lose_no_total_and_a_task_ticks_on_one_worker_only(job):
    job.write(total={"tick": "300ms"})
    workers = [job.start() for _ in range(3)]
    job.send()
    job.wait_for_holders(workers[0], 3)
    for _ in range(3):
        sent = job.offsets(OffsetSpec.latest())
        job.send()
        workers[0].wait_for(lambda sent=sent: job.offsets(OffsetSpec.latest()) > sent, "a message")
        workers.pop(0).kill()
        workers.append(job.start())
    ticks = {f"tick-{task}" for task in range(TASKS)}
    workers[0].wait_for(lambda: ticks <= {key for key, _ in job.totals()}, "a tick of each task")
    for worker in workers:
        worker.kill()
    job.drain()

    job.assert_exact()


def test_the_open_batch_of_a_paused_worker_is_dropped(job):
    job.write(commit_every="1h", memory="32MB", total={"parallelism": 2})
    job.send(30_000)
    sleeper = job.start()
    sleeper.wait_for(lambda: job.offsets(OffsetSpec.latest()), "messages of an open batch")
    sleeper.process.send_signal(signal.SIGSTOP)
    job.write(total={"parallelism": 2})
    other = job.start()
    job.lake.wait_for(other, job.sent.total())
    sleeper.process.send_signal(signal.SIGCONT)
    sleeper.wait_for_log("reading on from the ledger")
    sleeper.stop()
    job.flow(other)
    other.stop()

    job.assert_exact()


@pytest.mark.parametrize("workers", [1, 3])
def test_a_drain_ends_when_all_has_come_through_two_hops(job, workers):
    again = {"type": "running_total", "input": by("total", "key"), "parallelism": 4}
    total = {"type": "running_total", "input": by("keys"), "parallelism": TASKS}
    sink = job.sink({"from": "again", "grouping": "global"}, rotate="never")
    job.write({"total": total, "again": again, "lake": sink}, commit_every=None)
    job.send()
    for run in [job.start("--drain") for _ in range(workers)]:
        run.finish()

    job.assert_exact()
    assert sorted(job.topics().values()) == [1, 4, TASKS]
    for state in (job.file, job.state):
        spouts = {spout["name"]: spout for spout in job.outfall.status(state)["spouts"]}
        lags = [split["lag"]["records"] for split in spouts["__shuffle"]["splits"]]
        assert lags == [0] * (1 + 4 + TASKS)


def test_a_count_is_combined_first_and_what_was_read_is_deleted(job, tmp_path):
    write_lines(tmp_path / "keys.log", [b"%d" % (n % 7) for n in range(70_000)])
    count = {"type": "count", "input": by("keys"), "by": ["value"]}
    spouts = {"keys": {"type": "files", "url": tmp_path / "keys.log"}}
    job.write({"count": count, "lake": job.sink("count")}, spouts=spouts, commit_every="1h")
    job.start().finish()

    rows = [json.loads(record) for record in job.lake.records()]
    assert sorted(rows, key=str) == [{"value": str(n), "count": 10_000} for n in range(7)]
    assert job.offsets(OffsetSpec.earliest()) == job.offsets(OffsetSpec.latest()) == 1
    [topic] = job.topics()
    [reply] = job.kafka.admin.describe_configs([ConfigResource("topic", topic)]).values()
    settings = reply.result(PATIENCE_SECONDS)
    assert settings["retention.ms"].value == settings["retention.bytes"].value == "-1"


def test_messages_grow_with_the_tuples_and_not_with_their_files_or_records(job, tmp_path):
    """A table's first lines are not sent, nor a large record with each of its words."""
    words = [f"k{n % 100}" for n in range(5000)]
    write_lines(tmp_path / "keys.log", [f"{' '.join(words)}|{n}".encode() for n in range(3)])
    job.sent.update(words * 3)
    parse = {"type": "delimited", "delimiter": "|", "columns": {"text": 0}}
    spouts = {"keys": {"type": "files", "url": tmp_path / "keys.log", "parse": parse}}
    total = {"type": "running_total", "input": by("words", "word"), "parallelism": 50}
    bolts = {"words": {"type": "words", "input": "keys"}, "total": total}
    job.write({**bolts, "lake": job.sink("total", parallelism=1)}, spouts=spouts, memory="32MB")
    job.drain()

    job.assert_exact()
    assert job.offsets(OffsetSpec.latest()) < job.sent.total() / 10


def test_sigterm_commits_what_is_open_and_the_next_start_goes_on(job):
    job.write(commit_every="1h", memory="32MB", total={"parallelism": 2})
    job.send(30_000)
    run = job.start()
    run.wait_for(lambda: job.offsets(OffsetSpec.latest()), "messages of an open batch")
    run.stop()
    assert job.outfall.committed(job.state) > 0
    job.drain()

    job.assert_exact()


def test_saved_state_is_kept_when_a_shuffle_is_added_and_removed(job):
    for shuffle in (None, job.shuffle["url"], None):
        job.write(shuffle=shuffle)
        job.send()
        job.drain()

    job.assert_exact()


def test_tuples_are_not_left_behind_by_a_change(job):
    job.strand_tuples()
    for change in ({"total": {"parallelism": 2}}, {"shuffle": None}):
        job.write(**change)
        assert "100 tuples have not come out" in job.drain(expect=2).error
    job.write()
    job.drain()

    job.assert_exact()


def test_a_deleted_topic_is_made_anew_unless_it_held_tuples(job):
    job.strand_tuples()
    job.delete_topics()
    wait_until(lambda: not job.topics(), "the topic to go")
    assert "Kafka lacks a topic" in job.drain(expect=2).error
    job.sent.clear()
    for flags in (["--fresh"], []):
        job.send()
        job.drain(*flags)
        job.delete_topics()
        wait_until(lambda: not job.topics(), "the topic to go")

    job.assert_exact()


def test_a_drain_tells_once_of_tuples_that_never_arrived(job):
    job.strand_tuples()
    [topic] = job.topics()
    for partition in range(TASKS):
        job.outfall.run("seek", job.file, f"{topic}/{partition}", "--to", "latest")

    assert "has lost 100 tuples on their way to 'total'" in job.drain(expect=1).stderr
    job.drain()


def test_a_worker_with_other_groupings_is_refused(job):
    first = job.start()
    job.flow(first)
    job.write(total={"parallelism": 2})
    assert "stop all workers" in job.drain(expect=2).error
    job.flow(first)
    first.stop()

    job.assert_exact()


def test_dead_letters_from_behind_the_shuffle_name_their_source(job):
    job.write(shuffle={**job.shuffle, "max_tuple": "1MB"})
    large = noise(2 << 20, 1)
    job.source.fill([b"bad", large], partition=2)
    job.send()
    job.drain(expect=3)

    letters = map(json.loads, (job.state / "rejected").records())
    bad, oversized = sorted(letters, key=lambda letter: letter["position"])
    assert (bad["source"], bad["value"], bad["reason"]) == ("keys", "bad", "a bad key")
    assert bad["split"].startswith(f"{job.source.name}/2@")
    assert "max_tuple" in oversized["reason"]
    job.assert_exact()


def test_a_sink_behind_the_shuffle_gets_the_source_time_and_marks_its_hours(job):
    sink = job.sink(by("keys"), partition="hour", success_file={"after": "1m"})
    job.write({"lake": sink})
    early, late = ([b"%s%d" % (tag, n) for n in range(200)] for tag in (b"early", b"late"))
    job.source.fill(early, timestamp=millis("2026-03-01T00:30:00+00:00"))
    job.source.fill(late, timestamp=millis("2026-03-01T01:30:00+00:00"))
    job.drain()

    hours = {"dt=2026-03-01/ht=00": sorted(early), "dt=2026-03-01/ht=01": sorted(late)}
    assert job.lake.partitions() == hours
    marked = [name for name, _, _ in job.lake.entries() if name.endswith("_SUCCESS")]
    assert marked == [f"{hour}/_SUCCESS" for hour in hours]


def test_without_a_shuffle_a_second_worker_is_refused_but_no_restart(job):
    job.write(shuffle=None)
    pair = [job.start(), job.start()]
    wait_until(lambda: any(run.process.poll() is not None for run in pair), "a refusal")
    survivor, refused = sorted(pair, key=lambda run: run.process.poll() is not None)
    assert "fields grouping of bolt 'total'" in refused.finish(expect=2).error
    assert "shuffle: kafka://" in refused.error
    job.flow(survivor)
    job.send()
    survivor.kill()
    job.drain()

    job.assert_exact()


def test_without_a_shuffle_a_paused_worker_is_replaced_and_then_refused(job):
    job.write(shuffle=None)
    sleeper = job.start()
    job.flow(sleeper)
    sleeper.process.send_signal(signal.SIGSTOP)
    [run] = Path(job.state.path, "runs").iterdir()
    subprocess.run(["touch", "-d", "-1 minute", run], check=True)
    other = job.start()
    job.flow(other)
    sleeper.process.send_signal(signal.SIGCONT)
    assert "another worker is running" in sleeper.finish(expect=2).error
    other.stop()

    job.assert_exact()


@pytest.mark.parametrize(("column", "status"), [({"add": ["count"]}, 0), ({}, 2)])
def test_a_count_needs_no_shuffle_if_it_is_added_up(job, sqlite, column, status):
    count = {"type": "count", "input": by("keys"), "by": ["value"], "parallelism": 3}
    table = {"type": "sql", "input": by("count"), "url": sqlite.url, "table": "t", "key": ["value"]}
    job.write({"count": count, "table": {**table, **column}}, shuffle=None, state=job.state)
    job.send()
    first = job.start()
    job.outfall.wait_for_commit(first, job.state, job.sent.total())
    job.drain(expect=status)
    first.stop()


@pytest.mark.parametrize(
    ("shuffle", "cause"),
    [
        ("redis://localhost", "expected kafka://HOST:PORT"),
        ("kafka://localhost:9092/topic", "with no topic"),
        ({"url": "kafka://localhost:9092", "properties": {"acks": 1}}, "Outfall sets 'acks'"),
        ({"url": "kafka://localhost:9092", "topic_prefx": "a"}, "did you mean 'topic_prefix'"),
    ],
)
def test_a_wrong_shuffle_is_refused(job, shuffle, cause):
    job.write(shuffle=shuffle)

    assert cause in job.outfall.run("check", job.file, expect=2).error


def test_check_tries_the_brokers_and_leaves_no_topic(job, dead_address):
    job.outfall.run("check", job.file)
    assert not job.topics()
    job.write(shuffle=f"kafka://{dead_address}")

    assert dead_address in job.outfall.run("check", job.file, expect=1).error
