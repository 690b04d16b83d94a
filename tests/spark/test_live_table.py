"""Spark queries a table while Outfall writes it and is killed."""

import hashlib
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from support.waiting import wait_until

from .table import Table

KILLS = 5
BURSTS_PER_RUN = 6
BURST = 300
# So an hour spans several bursts, and kills fall in the middle of one.
PER_HOUR = 1000
FIRST_TIME = datetime(2026, 3, 1, 20, tzinfo=UTC)


def time_of(n):
    return FIRST_TIME + timedelta(hours=n / PER_HOUR)


def hour_of(n):
    return time_of(n).strftime("dt=%Y-%m-%d/ht=%H")


def event(n):
    digest = hashlib.sha256(str(n).encode()).hexdigest()
    return json.dumps({"id": n, "at": time_of(n).isoformat(), "digest": digest}).encode()


@dataclass
class Look:
    marked: set[str]  # The partitions that had _SUCCESS before the query began.
    records: Counter[str]


def look_at(table, lake):
    marked = {n.removesuffix("/_SUCCESS") for n, *_ in lake.entries() if n.endswith("/_SUCCESS")}
    table.refresh()
    # A partial Parquet file has no footer, and would fail the query.
    hours = table.select(
        "format_string('dt=%s/ht=%02d', string(dt), int(ht)) AS hour, count(*) AS records, "
        "count(DISTINCT id) AS ids, count_if(digest = sha2(string(id), 256)) AS intact",
        "GROUP BY dt, ht",
    )
    assert [row for row in hours if not row["records"] == row["ids"] == row["intact"]] == []
    return Look(marked, Counter({row["hour"]: row["records"] for row in hours}))


class Analyst(ThreadPoolExecutor):
    """Queries the table again and again, in a thread of its own."""

    def __init__(self, table, lake):
        super().__init__(1)
        self.looks = []
        self._done = threading.Event()
        self._work = self.submit(self._keep_looking, table, lake)

    def _keep_looking(self, table, lake):
        while not self._done.is_set():
            self.looks.append(look_at(table, lake))

    def wait_for_a_new_look(self):
        """The look that is under way began too early to count."""
        wanted = len(self.looks) + 2
        wait_until(lambda: len(self.looks) >= wanted or self._work.done(), "a query")
        if self._work.done():
            self._work.result()

    def shutdown(self, wait=True):
        self._done.set()
        super().shutdown(wait)
        self._work.result()


def test_a_table_is_right_at_every_moment_while_its_writer_is_killed(
    spark, outfall, kafka, hdfs_lake
):
    topic = kafka.topic(3)
    sink = {
        **{"type": "files", "input": "events", "url": hdfs_lake, "format": "parquet"},
        "schema": {"id": "long", "at": "timestamp", "digest": "string"},
        **{"partition": "hour", "time": {"field": "at"}, "rotate": {"every": "100ms"}},
        # The pauses of this test must not pass for the end of an hour's records.
        "success_file": {"after": "1s", "idle": "1h"},
    }
    spouts = {"events": topic.spout(parse="json")}
    topology = outfall.topology(spouts=spouts, bolts={"lake": sink})
    hdfs_lake.do("mkdir")
    table = Table(spark, outfall, topology, "spark")
    delays, sent = random.Random(1), 0

    with Analyst(table, hdfs_lake) as analyst:
        for kill in range(KILLS):
            run = outfall.start("run", topology)
            for burst in range(BURSTS_PER_RUN):
                topic.fill([event(n) for n in range(sent, sent + BURST)])
                sent += BURST
                if burst % 3 == 0:
                    outfall.wait_for_commit(run, topology, sent)
                time.sleep(delays.uniform(0, 0.15))
            if kill == KILLS // 2:  # On a quick machine, no other run lives to write one.
                run.wait_for(lambda: any(look.marked for look in analyst.looks), "a marker")
            run.kill()
            analyst.wait_for_a_new_look()
        outfall.run("run", topology, "--drain")
        analyst.wait_for_a_new_look()

    whole = Counter(map(hour_of, range(sent)))
    *earlier, last = analyst.looks
    assert last == Look(set(whole), whole)
    assert table.select("count(DISTINCT id) AS n, max(id) AS top") == [{"n": sent, "top": sent - 1}]
    for look, later in pairwise(analyst.looks):
        assert look.records <= later.records
        assert {h: look.records[h] for h in look.marked} == {h: whole[h] for h in look.marked}
    assert any(look.marked and look.marked < set(look.records) for look in earlier)
    assert hdfs_lake.staged() == []
