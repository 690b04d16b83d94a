"""A steady stream of records into Kafka, and how far it has landed."""

import itertools
import random
import threading
import time

from confluent_kafka import Consumer, KafkaException, TopicPartition

from support.topics import Topic

TICK_SECONDS = 0.1
RECORDS_PER_TICK = 5  # For each partition.


class Load:
    """Each record is unique. While the broker is away, they wait in the producer."""

    def __init__(self, topic: Topic, group: str, seed: int) -> None:
        self._topic = topic
        self._random = random.Random(seed)
        eager = {"reconnect.backoff.max.ms": 200, "retry.backoff.max.ms": 200, "log_level": 0}
        self._producer = topic.broker.producer({**eager, "message.timeout.ms": 0})
        # It never joins. The admin client would crash while the group has no coordinator.
        self._observer = Consumer({**topic.broker.settings, **eager, "group.id": group})
        self._sent = 0  # To each partition.
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._produce, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._ending.set()
        self._thread.join()
        self._producer.flush(60)

    def await_landing(self, patience: float) -> bool:
        """Waits until each partition has committed a record that is yet to be made."""
        sent, deadline = self._sent + RECORDS_PER_TICK, time.monotonic() + patience
        while self._committed() <= sent:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def _committed(self) -> int:
        """In the partition that is furthest behind. A worker stores offsets after its commit."""
        partitions = [TopicPartition(self._topic.name, n) for n in range(self._topic.partitions)]
        try:
            return min(stored.offset for stored in self._observer.committed(partitions, timeout=1))
        except KafkaException:
            return 0

    def _produce(self) -> None:
        while not self._ending.wait(TICK_SECONDS):
            offsets = range(self._sent, self._sent + RECORDS_PER_TICK)
            for offset, partition in itertools.product(offsets, range(self._topic.partitions)):
                filling = self._random.randbytes(self._random.randrange(150)).hex()
                value = f"{partition} {offset} {filling}".encode()
                self._producer.produce(self._topic.name, value, partition=partition)
            self._sent = offsets.stop
            self._producer.poll(0)
