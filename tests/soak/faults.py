"""The kinds of fault. Each function causes one, and cures it or returns the cure."""

import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from support.link import Link

from .rig import Rig
from .workers import Worker

# The slow part of a cure, during which landing should go on, and so do other faults.
Mending = Callable[[], None]

UNCHANGED, NO_QUOTA = 2**63 - 1, -1


@dataclass(frozen=True)
class Fault:
    """What a kind's function works with."""

    rig: Rig
    random: Random
    worker: Worker  # The one to hit, if the kind hits any.

    def last_a_moment(self) -> None:
        time.sleep(self.random.uniform(0.05, 0.6))


def kill_worker(fault: Fault) -> None:
    fault.worker.kill()


def pause_worker(fault: Fault) -> None:
    fault.worker.send(signal.SIGSTOP)
    fault.last_a_moment()
    fault.worker.send(signal.SIGCONT)


def pause_worker_for_long(fault: Fault) -> Mending:
    """Until it has lost its partitions, or until it has also been taken for dead."""
    fault.worker.send(signal.SIGSTOP)

    def wake() -> None:
        fault.rig.ending.wait(fault.random.choice([15, 70]))
        fault.worker.send(signal.SIGCONT)

    return wake


def _cut(fault: Fault, links: Sequence[Link]) -> None:
    for link in links:
        link.cut()
    fault.last_a_moment()
    for link in links:
        link.restore()


def cut_namenode_links(fault: Fault) -> None:
    _cut(fault, fault.rig.hdfs_links)


def cut_kafka_link(fault: Fault) -> None:
    _cut(fault, [fault.rig.kafka_link])


def pause_datanode(fault: Fault) -> None:
    datanode = fault.random.choice(fault.rig.hdfs.datanodes)
    datanode.send(signal.SIGSTOP)
    fault.last_a_moment()
    datanode.send(signal.SIGCONT)


def restart_datanode(fault: Fault) -> Mending:
    datanode = fault.random.choice(fault.rig.hdfs.datanodes)
    datanode.stop(fault.random.choice([signal.SIGKILL, signal.SIGTERM]))
    return datanode.start


def kill_worker_and_datanode(fault: Fault) -> Mending:
    datanode = fault.random.choice(fault.rig.hdfs.datanodes)
    datanode.send(signal.SIGKILL)
    fault.worker.kill()
    datanode.stop(signal.SIGKILL)
    return datanode.start


def fail_over(fault: Fault) -> None:
    fault.rig.hdfs.fail_over()


def crash_namenode(fault: Fault) -> Mending:
    fault.rig.hdfs.namenode.stop(signal.SIGKILL)
    fault.rig.hdfs.fail_over()
    return fault.rig.hdfs.start_standby


def restart_broker(fault: Fault) -> None:
    kafka = fault.rig.kafka
    kafka.broker.stop(fault.random.choice([signal.SIGKILL, signal.SIGTERM]))
    kafka.start()


def fill_disk(fault: Fault) -> None:
    """Until a worker has been refused. That ends its process, so the first worker sleeps."""
    first, *others = fault.rig.workers

    def exits() -> int:
        return sum(worker.exits.total() for worker in others)

    before, deadline = exits(), time.monotonic() + 10
    first.send(signal.SIGSTOP)
    fault.rig.root.do("quota", UNCHANGED, 1)
    while exits() == before and time.monotonic() < deadline:
        time.sleep(0.02)
    fault.rig.root.do("quota", UNCHANGED, NO_QUOTA)
    first.send(signal.SIGCONT)


@dataclass(frozen=True)
class Kind:
    name: str
    cause: Callable[[Fault], Mending | None]
    share: int  # Of each 50 faults.
    workers: Sequence[int] = ()  # It hits one of these.
    needs: str = ""  # Two faults with the same need cannot overlap.


# The first worker is never killed, so that a leak has time to show.
FIRST, OTHERS, ANY = (0,), (1, 2), (0, 1, 2)

KINDS = [
    Kind("kill -9 of a worker", kill_worker, 14, OTHERS),
    Kind("short SIGSTOP of a worker", pause_worker, 11, ANY),
    Kind("long SIGSTOP of a worker", pause_worker_for_long, 1, ANY, needs="a long pause"),
    Kind("cut links to the NameNodes", cut_namenode_links, 7, needs="NameNode links"),
    Kind("cut link to Kafka", cut_kafka_link, 5, needs="Kafka link"),
    Kind("short SIGSTOP of a DataNode", pause_datanode, 3, needs="DataNodes"),
    Kind("DataNode restart", restart_datanode, 1, needs="DataNodes"),
    Kind("kill -9 of worker and DataNode", kill_worker_and_datanode, 1, OTHERS, needs="DataNodes"),
    Kind("orderly fail-over", fail_over, 3, needs="NameNodes"),
    Kind("NameNode crash", crash_namenode, 1, needs="NameNodes"),
    Kind("broker restart", restart_broker, 1, needs="broker"),
    Kind("full disk", fill_disk, 2, FIRST, needs="NameNodes"),
]
