"""Lands a MariaDB table, and its binlog, as JSON on the local disk; and times single changes."""

import json
import shutil
import statistics
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from devtools.daemon import USER, run_step

from ..measure import Cost, RunError, last_stretch, whole_process
from ..model import OUTFALL, PEAK, SECONDS, SERVERS_CPU, Entrant, Metric, Scenario, Target
from ..testbed import Output, Testbed
from .mysql_orders import Digest, Orders, checked, connect, debezium, loaded, mariadb

DEBEZIUM = "debezium"
TIMED_CHANGES = 100
PATIENCE_SECONDS = 60

ROWS = Metric("rows/s", lambda run: run.output.records / run.cost.seconds, True)
OWN_CPU = Metric("CPU-s", lambda run: run.cost.cpu_seconds)
MEDIAN = Metric("median ms", lambda run: run.output.figures["median"])
SLOWEST = Metric("slowest ms", lambda run: run.output.figures["slowest"])


@dataclass(frozen=True, kw_only=True)
class Changes(Scenario):
    metrics: ClassVar[tuple[Metric, ...]] = (SECONDS, ROWS, OWN_CPU, PEAK, SERVERS_CPU)
    headline = ROWS

    snapshot: bool

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        rehearsal, orders = loaded(bed)
        servers = {"mariadb": mariadb(bed).daemon.pid or 0}
        scratch = bed.scratch()
        lake = scratch / "lake"
        if system == OUTFALL:
            cost = whole_process(self.outfall(bed, orders, lake), servers)
        else:
            runs = [(rehearsal, scratch / "first"), (rehearsal, scratch / "second"), (orders, lake)]
            cost = last_stretch(self.peer(bed, runs), servers)
        output = checked(lake, self.wanted(orders))
        shutil.rmtree(lake)
        return cost, output

    def wanted(self, orders: Orders) -> Digest:
        return orders.rows if self.snapshot else orders.changes

    def outfall(self, bed: Testbed, orders: Orders, lake: Path) -> list[str]:
        url = mariadb(bed).url
        command = [bed.outfall, "land", url, str(lake), "--drain", f"--tables={orders.database}.*"]
        if self.snapshot:
            return command
        command.append("--snapshot=never")
        run_step(command)
        password = f"MYSQL_PWD={mariadb(bed).password}"
        run_step(["env", password, bed.outfall, "seek", lake, "binlog", "--to", orders.start])
        return command

    def peer(self, bed: Testbed, runs: list[tuple[Orders, Path]]) -> list[str]:
        for orders, directory in runs:
            if self.snapshot:
                directory.mkdir()
            else:
                shutil.copytree(orders.debezium_start, directory)
        return debezium(
            mariadb(bed),
            "initial" if self.snapshot else "no_data",
            ((orders.database, self.wanted(orders).records, path) for orders, path in runs),
        )


@dataclass(frozen=True, kw_only=True)
class Delay(Scenario):
    """From just before a commit in MariaDB until a `read_committed` consumer has its message."""

    metrics: ClassVar[tuple[Metric, ...]] = (SECONDS, MEDIAN, SLOWEST)
    headline = SLOWEST

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        server, topic = mariadb(bed), f"changes-{uuid.uuid4()}"
        brokers = {"bootstrap.servers": bed.kafka.brokers}
        admin = AdminClient({**brokers})
        admin.create_topics([NewTopic(topic, 1)])[topic].result(PATIENCE_SECONDS)
        consumer = Consumer({**brokers, "group.id": topic, "isolation.level": "read_committed"})
        consumer.assign([TopicPartition(topic, 0, 0)])
        values = {"url": server.url, "brokers": bed.kafka.brokers, "topic": topic}
        command = [bed.outfall, "run", str(Path(__file__).with_name("mysql_to_kafka.yaml"))]
        command += [f"--set={k}={v}" for k, v in {**values, "state": bed.scratch()}.items()]

        def delay_ms() -> float:
            message = consumer.poll(PATIENCE_SECONDS)
            if message is None or message.error():
                raise RunError("a change did not reach Kafka")
            return 1000 * float(time.time() - json.loads(message.value() or "")["data"]["sent"])

        with connect(server, USER) as connection, closing(consumer):

            def send(count: int) -> None:
                for _ in range(count):
                    connection.query(f"INSERT INTO ticks VALUES ({time.time()})")
                    time.sleep(0.05)

            connection.query("CREATE OR REPLACE TABLE ticks (sent DOUBLE)")
            send(1)
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                try:
                    delay_ms()  # The snapshot's row: it has started.
                    start = time.perf_counter()
                    with ThreadPoolExecutor() as pool:
                        pool.submit(send, TIMED_CHANGES)
                        delays = [delay_ms() for _ in range(TIMED_CHANGES)]
                    seconds = time.perf_counter() - start
                finally:
                    process.terminate()
        admin.delete_topics([topic])[topic].result(PATIENCE_SECONDS)
        figures = {"median": statistics.median(delays), "slowest": max(delays)}
        return Cost(seconds, 0, 0, {}), Output(len(delays), 0, 0, 0, figures)


_BOTH = (Entrant(DEBEZIUM), Entrant(OUTFALL))

SCENARIOS = (
    Changes(name="binlog", entrants=_BOTH, snapshot=False),
    Changes(name="snapshot", entrants=_BOTH, snapshot=True),
    Delay(name="mysql-to-kafka", entrants=(Entrant(OUTFALL),)),
)

TARGETS = (
    *(
        Target(f"{what} against Debezium, {name}", name, metric, bound, {DEBEZIUM: name})
        for name in ("binlog", "snapshot")
        for what, metric, bound in (("Speed", ROWS, 3), ("Memory", PEAK, 0.25))
    ),
    Target("From a MySQL commit to Kafka", "mysql-to-kafka", SLOWEST, 1000),
)
