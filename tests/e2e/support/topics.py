"""Kafka topics, made and filled through Confluent's Python client."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec
from confluent_kafka.cimpl import NewPartitions, NewTopic

from devtools.kafka import MAX_MESSAGE_BYTES

from .waiting import PATIENCE_SECONDS, wait_until


def unique_name() -> str:
    return f"test-{uuid.uuid4().hex[:12]}"


class Broker:
    """Makes topics, and deletes them on close."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.settings = {"bootstrap.servers": address, "log_level": "2"}
        self.admin = AdminClient({**self.settings})
        self._topics: list[Topic] = []

    def topic(
        self, partitions: int = 1, name: str = "", config: Mapping[str, str] | None = None
    ) -> "Topic":
        topic = Topic(self, name or unique_name(), partitions)
        request = NewTopic(topic.name, partitions, config=dict(config or {}))
        self.admin.create_topics([request])[topic.name].result(PATIENCE_SECONDS)
        self._topics.append(topic)
        wait_until(topic.is_served, "the new topic")
        return topic

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        limits = {"message.max.bytes": MAX_MESSAGE_BYTES, "queue.buffering.max.messages": 0}
        return Producer({**self.settings, **limits, "enable.idempotence": True, **(settings or {})})

    def group_offsets(self, group: str) -> dict[int, int]:
        """What a lag monitor sees of a group that reads one topic."""
        replies = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
        stored = replies[group].result(PATIENCE_SECONDS).topic_partitions
        return {entry.partition: entry.offset for entry in stored}

    def busy_members(self, group: str) -> list[str]:
        """The client ids of the members of a group that have partitions."""
        try:
            found = self.admin.describe_consumer_groups([group])[group].result(PATIENCE_SECONDS)
        except KafkaException:
            return []
        return [member.client_id for member in found.members if member.assignment.topic_partitions]

    def close(self) -> None:
        for name in {topic.name for topic in self._topics}:
            self.admin.delete_topics([name])[name].exception(PATIENCE_SECONDS)


class Topic:
    """Can stand for its kafka:// URL on a command line."""

    def __init__(self, broker: Broker, name: str, partitions: int) -> None:
        self.broker = broker
        self.name = name
        self.partitions = partitions
        self._producer = broker.producer()

    def __str__(self) -> str:
        return f"kafka://{self.broker.address}/{self.name}"

    def spout(self, **options: object) -> dict[str, object]:
        """The topic as a spout of a topology file."""
        return {"type": "kafka", "brokers": self.broker.address, "topics": [self.name], **options}

    def send(self, messages: Iterable[Mapping[str, Any]], producer: Producer | None = None) -> None:
        """Each message holds arguments of Producer.produce. Partitions take turns by default."""
        producer = self._producer if producer is None else producer
        errors: list[object] = []

        def note(error: object, _: object) -> None:
            if error:
                errors.append(error)

        for n, message in enumerate(messages):
            arguments = {"partition": n % self.partitions, **message}
            producer.produce(self.name, on_delivery=note, **arguments)
        assert producer.flush(PATIENCE_SECONDS) == 0
        assert errors == []

    def fill(
        self, values: list[bytes], producer: Producer | None = None, **fields: Any
    ) -> list[bytes]:
        """Sends the values, all with the same key, timestamp or partition, and returns them."""
        self.send(({"value": value, **fields} for value in values), producer)
        return values

    def values(self, partition: int = 0) -> list[bytes | None]:
        """What a consumer finds in the partition."""
        options = {"group.id": unique_name(), "enable.auto.commit": False}
        consumer = Consumer({**self.broker.settings, **options, "enable.partition.eof": True})
        consumer.assign([TopicPartition(self.name, partition, OFFSET_BEGINNING)])
        found = []
        while (message := consumer.poll(PATIENCE_SECONDS)) is not None and not message.error():
            found.append(message.value())
        consumer.close()
        return found

    def commit_for(self, group: str, offsets: Mapping[int, int]) -> None:
        """Leaves these offsets in a group, as a stopped consumer would."""
        consumer = Consumer({**self.broker.settings, "group.id": group})
        stored = [TopicPartition(self.name, *entry) for entry in offsets.items()]
        consumer.commit(offsets=stored, asynchronous=False)
        consumer.close()

    def stable_end(self) -> int:
        """The offset in the first partition below which every transaction is decided."""
        end = {TopicPartition(self.name, 0): OffsetSpec.latest()}
        replies = self.broker.admin.list_offsets(end, isolation_level=IsolationLevel.READ_COMMITTED)
        return int(next(iter(replies.values())).result(PATIENCE_SECONDS).offset)

    def is_served(self) -> bool:
        self.broker.admin.list_topics(self.name)  # Refreshes the client's metadata.
        ends = {TopicPartition(self.name, n): OffsetSpec.latest() for n in range(self.partitions)}
        replies = self.broker.admin.list_offsets(ends).values()
        return not any(reply.exception(PATIENCE_SECONDS) for reply in replies)

    def grow(self, partitions: int) -> None:
        request = NewPartitions(self.name, partitions)
        self.broker.admin.create_partitions([request])[self.name].result(PATIENCE_SECONDS)
        self.partitions = partitions
        wait_until(self.is_served, "the new partitions")
        self._producer = self.broker.producer()

    def expire_before(self, offset: int) -> None:
        """Does to the first partition what retention would."""
        replies = self.broker.admin.delete_records([TopicPartition(self.name, 0, offset)])
        for reply in replies.values():
            reply.result(PATIENCE_SECONDS)

    def recreate(self) -> "Topic":
        admin = self.broker.admin
        admin.delete_topics([self.name])[self.name].result(PATIENCE_SECONDS)
        wait_until(lambda: self.name not in admin.list_topics().topics, "the topic to go")
        return self.broker.topic(self.partitions, self.name)
