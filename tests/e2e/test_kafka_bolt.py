"""The kafka bolt, as a read_committed consumer sees it."""

import json
import random
import signal
import time
from contextlib import closing, contextmanager, suppress

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from devtools.daemon import free_port
from devtools.kafka import Kafka
from support.link import Link
from support.records import assert_same_records, log_lines, millis, noise, write_lines
from support.topics import Broker, unique_name
from support.waiting import PATIENCE_SECONDS, wait_until

with_private_kafka = pytest.mark.xdist_group("kafka_bolt")


class Reader:
    """Follows all partitions of a topic."""

    def __init__(self, broker, name):
        options = {"group.id": unique_name(), "enable.auto.commit": False}
        options |= {"enable.partition.eof": True, "fetch.wait.max.ms": 20}
        self._consumer = Consumer({**broker.settings, **options})
        self._name = name
        self._numbers = list(broker.admin.list_topics(name).topics[name].partitions)
        assert self._numbers, f"there is no topic {name}"
        self._consumer.assign([TopicPartition(name, n, OFFSET_BEGINNING) for n in self._numbers])
        self._reached = dict.fromkeys(self._numbers, 0)
        self.messages = []

    def poll(self):
        for message in self._consumer.consume(100_000, 0.05):
            if not message.error():
                self.messages.append(message)
            elif message.error().name() == "_PARTITION_EOF":
                self._reached[message.partition()] = message.offset()
        return len(self.messages)

    def finish(self):
        """Reads past every transaction that was begun, and returns all messages."""
        for number in self._numbers:
            partition = TopicPartition(self._name, number)
            wait_until(lambda p=partition: self._has_reached_end(p), "the end of the topic")
        self._consumer.close()
        return self.messages

    def _has_reached_end(self, partition):
        self.poll()
        end = self._consumer.get_watermark_offsets(partition, cached=True)[1]
        return 0 <= end <= self._reached[partition.partition]


def read(topic):
    return Reader(topic.broker, topic.name).finish()


def values(messages):
    return [message.value() for message in messages]


def copying(outfall, tmp_path, spout, broker, topic, top=None, **options):
    """A topology from a spout into a topic."""
    name = unique_name()
    bolt = {"type": "kafka", "input": "in", "brokers": broker.address, "topic": topic, **options}
    state = tmp_path / "state"
    keys = {"state": state, "spouts": {"in": spout}, "bolts": {"out": bolt}, **(top or {})}
    return outfall.topology(name, **keys)


def json_file(tmp_path, records):
    path = write_lines(tmp_path / "in.json", [json.dumps(record).encode() for record in records])
    return {"type": "files", "url": path, "parse": "json"}


def reasons(tmp_path):
    files = sorted((tmp_path / "state" / "rejected").glob("*.jsonl"))
    return [json.loads(line)["reason"] for path in files for line in path.read_text().splitlines()]


def murmur2(data):
    """As Java's client hashes a key."""
    m, mask = 0x5BD1E995, 0xFFFFFFFF
    whole = len(data) - len(data) % 4
    h = 0x9747B28C ^ len(data)
    for at in range(0, whole, 4):
        k = int.from_bytes(data[at : at + 4], "little") * m & mask
        h = (h * m & mask) ^ ((k ^ k >> 24) * m & mask)
    if whole < len(data):
        h = (h ^ int.from_bytes(data[whole:], "little")) * m & mask
    h = (h ^ h >> 13) * m & mask
    return (h ^ h >> 15) & 0x7FFFFFFF


@pytest.fixture
def prefix(kafka):
    """For the names of topics that the program creates."""
    name = unique_name()
    yield name
    for topic in topics_of(kafka, name):
        kafka.admin.delete_topics([topic])[topic].result(PATIENCE_SECONDS)


def topics_of(broker, prefix):
    return sorted(name for name in broker.admin.list_topics().topics if name.startswith(prefix))


@pytest.mark.parametrize("compression", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_raw_records_pass_through(outfall, tmp_path, kafka, topic, compression):
    headers = [("z", b"\xff\x00\x80"), ("a", "\uef80é\n".encode()), ("z", None), ("e", b"")]
    topic.send(
        [
            {"key": b"k\xff", "value": b"two\nlines\xfe\n", "headers": headers},
            {"key": b"gone", "value": None, "timestamp": millis("2026-03-01T12:00:00Z")},
            {"key": b"", "value": b""},
            {"value": noise(5 << 20, 1)},
        ]
    )
    out = kafka.topic()
    topology = copying(outfall, tmp_path, topic.spout(), kafka, out.name, compression=compression)
    outfall.run("run", topology, "--drain")
    outfall.run("run", topology, "--drain")

    def whole(messages):
        return [(m.key(), m.value(), m.headers(), m.timestamp()) for m in messages]

    assert whole(read(out)) == whole(read(topic))


def test_templates_and_new_topics(outfall, tmp_path, kafka, prefix):
    records = [{"table": "ab"[n % 2], "id": n, "user": None if n < 2 else "ü"} for n in range(6)]
    wrong = [{"table": "no good", "id": 6}, {"id": 7}, {"table": "c", "id": 8}]
    topology = copying(
        outfall,
        tmp_path,
        json_file(tmp_path, records + wrong),
        kafka,
        prefix + ".{table}",
        key="id-{id}",
        headers={"from": "outfall", "user": "{user}"},
        max_new_topics=2,
    )
    outfall.run("run", topology, expect=3)

    assert topics_of(kafka, prefix) == [f"{prefix}.a", f"{prefix}.b"]
    for table in "ab":
        messages = Reader(kafka, f"{prefix}.{table}").finish()
        assert [(m.key(), m.value(), m.headers()) for m in messages] == [
            (
                f"id-{record['id']}".encode(),
                json.dumps(record).encode(),
                [("from", b"outfall"), ("user", record["user"] and record["user"].encode())],
            )
            for record in records
            if record["table"] == table
        ]
    found = "\n".join(reasons(tmp_path))
    assert len(reasons(tmp_path)) == 3
    assert "no good' cannot be a topic's name" in found
    assert "the field 'table', which is null" in found
    assert "max_new_topics" in found

    write_lines(tmp_path / "in.json", [b'{"table": "d", "id": 9}'])
    outfall.run("run", topology, expect=3)
    assert len(topics_of(kafka, prefix)) == 2


def test_keys_are_partitioned_as_java_does(outfall, tmp_path, kafka):
    out = kafka.topic(partitions=7)
    spout = json_file(tmp_path, [{"id": n, "text": "a,b"} for n in range(300)])
    csv = {"type": "csv", "fields": ["id", "text"]}
    outfall.run("run", copying(outfall, tmp_path, spout, kafka, out.name, key="{id}", format=csv))

    assert murmur2(b"foobar") == -790332482 & 0x7FFFFFFF  # From Kafka's own tests.
    assert {(m.key(), m.value(), m.partition()) for m in read(out)} == {
        (b"%d" % n, b'%d,"a,b"' % n, murmur2(b"%d" % n) % 7) for n in range(300)
    }


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({"topic": "a b"}, 2, "cannot be a topic's name"),
        ({"topic": "{nothing}"}, 2, "nothing"),
        ({"topic": "_outfall_markers"}, 2, "marker_topic"),
        ({"key": "{value"}, 2, "never closed"),
        ({"compression": "lzo"}, 2, "lz4"),
        ({"properties": {"acks": "1"}}, 2, "Outfall sets 'acks'"),
        ({"create_topics": False}, 1, "create"),
    ],
)
def test_wrong_options(outfall, tmp_path, kafka, topic, prefix, options, status, words):
    topology = copying(outfall, tmp_path, topic.spout(), kafka, **{"topic": prefix, **options})
    assert words in outfall.run("run", topology, "--drain", expect=status).error
    assert topics_of(kafka, prefix) == []
    assert not (tmp_path / "state").exists()


def test_check(outfall, tmp_path, kafka, topic, prefix, dead_address):
    def check(expect, **options):
        topology = copying(outfall, tmp_path, topic.spout(), kafka, prefix, **options)
        return outfall.run("check", topology, expect=expect)

    check(0, marker_topic=prefix + "-markers")
    assert topics_of(kafka, prefix) == []
    assert "cleanup.policy=compact" in check(1, marker_topic=topic.name).stderr
    assert dead_address in check(1, brokers=dead_address).stderr


def test_a_lost_ledger_stops_the_start(outfall, tmp_path, kafka, topic):
    records, out = topic.fill(log_lines(10)), kafka.topic()
    markers = kafka.topic(config={"cleanup.policy": "compact"}).name
    topology = copying(outfall, tmp_path, topic.spout(), kafka, out.name, marker_topic=markers)
    outfall.run("run", topology, "--drain")
    (tmp_path / "state").rename(tmp_path / "lost")

    assert "--fresh" in outfall.run("run", topology, "--drain", expect=2).error
    assert values(read(out)) == records


def test_what_a_topic_forbids_is_rejected(outfall, tmp_path, kafka, topic):
    good = [{"key": line[:12], "value": line} for line in log_lines(2000)]
    future = {"key": b"k", "value": b"early", "timestamp": int(time.time() + 1800) * 1000}
    topic.send([*good[:1000], {"key": b"k", "value": noise(30_000, 1)}, {"value": b"v"}, future])
    topic.send(good[1000:])
    rules = {"max.message.bytes": "20000", "message.timestamp.after.max.ms": "60000"}
    out = kafka.topic(config={**rules, "cleanup.policy": "compact"})
    topology = copying(outfall, tmp_path, topic.spout(), kafka, out.name)
    outfall.run("run", topology, "--drain", expect=3)

    assert values(read(out)) == [message["value"] for message in good]
    large, keyless, early = reasons(tmp_path)
    assert "max.message.bytes" in large
    assert "no key" in keyless
    assert "further from now" in early


def test_what_only_the_broker_can_tell_is_rejected(outfall, tmp_path, kafka, topic):
    good = [*log_lines(1500), b"x" * 2_000_000, *log_lines(1500, "more")]
    topic.fill(
        [*good[:700], noise(1_500_000, 1), *good[700:], noise(1_500_000, 2), b"x" * 3_000_000]
    )
    out = kafka.topic(config={"max.message.bytes": "1048588"})
    options = {"compression": "lz4", "properties": {"message.max.bytes": 2_500_000}}
    topology = copying(outfall, tmp_path, topic.spout(), kafka, out.name, **options)
    outfall.run("run", topology, "--drain", expect=3)

    assert values(read(out)) == good
    found = sorted(reasons(tmp_path))
    assert "message.max.bytes" in found[0]
    assert found[1:] == [f"topic '{out.name}' refused it: Broker: Message size too large"] * 2


class Flow:
    """Keyed records on their way from one topic to another."""

    def __init__(self, outfall, tmp_path, source_broker, broker):
        self._outfall = outfall
        self.source, self.out = source_broker.topic(partitions=2), broker.topic(partitions=3)
        self.markers = broker.topic(config={"cleanup.policy": "compact"})
        spout, top = self.source.spout(), {"commit_every": "100ms"}
        self.topology = copying(
            outfall, tmp_path, spout, broker, self.out.name, top, marker_topic=self.markers.name
        )
        self.reader = Reader(broker, self.out.name)
        self.sent = []

    def start(self):
        return self._outfall.start("run", self.topology)

    def feed(self, count):
        numbers = range(len(self.sent), len(self.sent) + count)
        self.sent += [b"%08d" % n for n in numbers]
        self.source.send(
            {"key": b"%d" % (n % 10), "value": self.sent[n], "partition": n % 2} for n in numbers
        )

    def wait(self, run):
        run.wait_for(lambda: self.reader.poll() >= len(self.sent), "all records in Kafka")

    def assert_once_and_in_order(self):
        self._outfall.run("run", self.topology, "--drain")
        messages = self.reader.finish()
        assert_same_records(values(messages), self.sent)
        for key in {message.key() for message in messages}:
            ordered = values(message for message in messages if message.key() == key)
            assert ordered == sorted(ordered)


def test_kills(outfall, tmp_path, kafka):
    flow, chance = Flow(outfall, tmp_path, kafka, kafka), random.Random(5)
    for _ in range(8):
        run = flow.start()
        flow.feed(10)
        flow.wait(run)
        flow.feed(3000)
        run.wait_for(
            lambda: (
                any((tmp_path / "state").glob("journal/*/*"))
                or flow.reader.poll() >= len(flow.sent)
            ),
            "a batch",
        )
        time.sleep(chance.uniform(0.05, 0.25))
        run.kill()
    flow.assert_once_and_in_order()


def test_a_batch_that_was_sent_is_not_sent_again(outfall, tmp_path, kafka):
    """Its journal is put back, as if the worker had died between the two commits."""
    flow = Flow(outfall, tmp_path, kafka, kafka)
    stranger = kafka.producer({"transactional.id": unique_name()})
    stranger.init_transactions(PATIENCE_SECONDS)
    run = flow.start()
    flow.feed(10)
    flow.wait(run)
    stranger.begin_transaction()
    flow.markers.send([{"key": b"another", "value": b"open"}], stranger)

    kept = tmp_path / "kept"
    while not kept.exists():
        flow.feed(10)
        while not kept.exists() and flow.reader.poll() < len(flow.sent):
            for journal in (tmp_path / "state").glob("journal/*/*"):
                with suppress(FileNotFoundError):
                    kept.hardlink_to(journal)
                    break
    flow.wait(run)
    wait_until(lambda: not journal.exists(), "the journal to go")
    run.kill()
    journal.hardlink_to(kept)

    run = flow.start()
    flow.feed(10)
    time.sleep(1)
    stranger.abort_transaction(PATIENCE_SECONDS)
    flow.wait(run)
    run.stop()
    flow.assert_once_and_in_order()


def test_two_workers_and_pauses(outfall, tmp_path, kafka):
    flow, chance = Flow(outfall, tmp_path, kafka, kafka), random.Random(6)
    runs = [flow.start(), flow.start()]
    for turn in range(12):
        flow.feed(2000)
        time.sleep(chance.uniform(0.05, 0.3))
        if turn % 3 == 2:
            paused = runs[turn % 2].process
            paused.send_signal(signal.SIGSTOP)
            flow.feed(2000)
            time.sleep(1.5)
            paused.send_signal(signal.SIGCONT)
        flow.wait(runs[0])
    for run in runs:
        run.stop()
    flow.assert_once_and_in_order()


def test_memory_stays_within_the_budget(outfall, tmp_path, kafka, topic):
    record = noise(10_000, 1)
    spout = {"type": "files", "url": write_lines(tmp_path / "in.log", [record] * 12_000)}
    topology = copying(outfall, tmp_path, spout, kafka, topic.name, {"memory": "32MB"})
    run = outfall.run("run", topology)

    assert run.peak_memory < 100 << 20
    assert outfall.committed(topology) == 12_000 < topic.stable_end()


@pytest.fixture(scope="module")
def private_kafka(tmp_path_factory):
    """A broker behind a link, which allows all that no ACL is about."""
    port = free_port()
    with Link(port) as link:
        settings = {
            "advertised.listeners": f"PLAINTEXT://localhost:{link.port}",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
        }
        with (
            Kafka(tmp_path_factory.mktemp("kafka"), port=port, settings=settings) as server,
            closing(Broker(f"localhost:{link.port}")) as broker,
        ):
            yield server, link, broker


@with_private_kafka
@pytest.mark.parametrize("outage", ["link", "restart"])
def test_kafka_is_away(outfall, tmp_path, kafka, private_kafka, outage):
    server, link, broker = private_kafka
    leave, come_back = (link.cut, link.restore) if outage == "link" else (server.stop, server.start)
    flow = Flow(outfall, tmp_path, kafka, broker)
    run = flow.start()
    flow.feed(100)
    flow.wait(run)
    for drop in range(8 if outage == "link" else 0):
        flow.feed(2000)
        time.sleep(0.09 + 0.01 * drop)
        link.cut()
        link.restore()
    flow.feed(5000)
    leave()
    try:
        flow.feed(100)
        run.wait_for_log("waits")
    finally:
        come_back()
    flow.feed(100)
    flow.wait(run)
    run.stop()
    flow.assert_once_and_in_order()


@contextmanager
def only_allowed(broker, kind, prefix, operations):
    def binding(shape, operation):
        who = ("User:ANONYMOUS", "*", operation, AclPermissionType.ALLOW)
        return shape(kind, prefix, ResourcePatternType.PREFIXED, *who)

    def wait_for_count(count):
        listed = lambda: broker.admin.describe_acls(every).result(PATIENCE_SECONDS)  # noqa: E731
        wait_until(lambda: len(listed()) == count, "the ACLs")

    every = binding(AclBindingFilter, AclOperation.ANY)
    for reply in broker.admin.create_acls([binding(AclBinding, op) for op in operations]).values():
        reply.result(PATIENCE_SECONDS)
    wait_for_count(len(operations))
    try:
        yield
    finally:
        broker.admin.delete_acls([every])[every].result(PATIENCE_SECONDS)
        wait_for_count(0)


@with_private_kafka
def test_the_rights_that_it_needs(outfall, tmp_path, topic, private_kafka):
    broker = private_kafka[2]
    records = log_lines(200)
    topic.fill(records[:100], key=b"k")
    topic.fill([b"no key"])
    topic.send({"key": record[:12], "value": record} for record in records[100:])
    out = broker.topic(config={"cleanup.policy": "compact", "max.message.bytes": "5000"})
    topology = copying(outfall, tmp_path, topic.spout(), broker, out.name)
    describe, write = AclOperation.DESCRIBE, AclOperation.WRITE
    markers = [AclOperation.CREATE, AclOperation.READ, write]

    with only_allowed(broker, ResourceType.TRANSACTIONAL_ID, "outfall-", [describe]):
        assert "grant Write" in outfall.run("run", topology, "--drain", expect=1).error
    with only_allowed(broker, ResourceType.TOPIC, out.name, [describe]):
        assert "grant Write" in outfall.run("run", topology, "--drain", expect=1).error
    with (
        only_allowed(broker, ResourceType.TRANSACTIONAL_ID, "outfall-", [write]),
        only_allowed(broker, ResourceType.TOPIC, "_outfall_markers", markers),
        only_allowed(broker, ResourceType.TOPIC, out.name, [write]),
    ):
        outfall.run("run", topology, "--drain", expect=3)

    assert values(read(out)) == records
    assert len(reasons(tmp_path)) == 1
