"""Programs written with pystorm run as spouts and bolts."""

import json
import os
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from devtools.paths import ROOT
from support.records import assert_same_records, log_lines, write_lines
from support.waiting import wait_until

CHILDREN = Path(__file__).parent / "multilang" / "children.py"


def child(*arguments, **options):
    command = [sys.executable, CHILDREN, *arguments]
    return {"type": "shell", "command": command, "output": ["value"], "directory": ".", **options}


def numbers(count):
    return [str(n).encode() for n in range(count)]


def notes(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def rejected(lake):
    return [json.loads(line) for line in (lake / ".outfall/test/rejected").records()]


@pytest.fixture
def through(outfall, local_lake, tmp_path):
    """Writes a topology that takes these lines through a bolt into the lake."""

    def topology(lines, bolt, **keys):
        source = tmp_path / "lines.log"
        if not source.exists():
            write_lines(source, lines)
        return outfall.topology(
            spouts={"logs": {"type": "files", "url": source}},
            bolts={
                "step": {"input": "logs", **bolt},
                "lake": {"type": "files", "input": "step", "url": local_lake},
            },
            **keys,
        )

    return topology


@pytest.fixture
def out_of(outfall, local_lake):
    """Writes a topology that lands a spout's tuples."""
    return lambda spout: outfall.topology(
        spouts={"source": spout},
        bolts={"lake": {"type": "files", "input": "source", "url": local_lake}},
    )


def test_the_word_count_example(outfall, local_lake, tmp_path):
    source = write_lines(tmp_path / "in" / "a.txt", ["to be or not to be café".encode()] * 500)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    settings = ["--set", f"source={source.parent}", "--set", f"dest={local_lake}"]

    outfall.run("run", ROOT / "examples/multilang/word-count.yaml", *settings, env={"PATH": path})

    counts = Counter()
    for row in map(json.loads, local_lake.records()):
        counts[row["word"]] += row["count"]
    assert counts == {"to": 1000, "be": 1000, "or": 500, "not": 500, "café": 500}


def test_the_handshake_and_the_types_of_values(outfall, local_lake, tmp_path):
    values = [None, True, -7, 2**70, 1.0, 'é"\n', [1, {"a": 2.0}]]
    fields = list("abcdefg")
    inspect = child("Inspect", env={"GREETING": "hi $HOME"}, config={"size": 3})
    topology = outfall.topology(
        config={"size": 1, "zip": "00123", "hosts": ["a", "b"], "on": True},
        spouts={"source": child("Values", json.dumps(values), output=fields)},
        bolts={
            "step": {**inspect, "input": {"from": "source", "grouping": "fields", "fields": "a"}},
            "lake": {
                "type": "files",
                "input": {"from": "step", "grouping": "global"},
                "parallelism": 2,
                "url": local_lake,
            },
        },
    )

    run = outfall.run("run", topology)

    assert local_lake.records() == [repr(tuple(values)).encode()]
    assert notes(tmp_path / "seen") == [["source", "default", 3, [1]]]
    [handshake] = notes(tmp_path / "handshake")
    assert handshake["env"] == "hi $HOME"
    expected = {"size": 3, "zip": "00123", "hosts": ["a", "b"], "on": True, "topology.name": "test"}
    assert {key: handshake["conf"][key] for key in expected} == expected
    assert handshake["conf"]["topology.message.timeout.secs"] == 30
    assert handshake["context"] == {
        "taskid": 4,
        "componentid": "step",
        "task->component": {"1": "lake", "2": "lake", "3": "source", "4": "step"},
        "streams": ["default"],
        "stream->outputfields": {"default": ["value"]},
        "stream->target->grouping": {"default": {"lake": {"type": "FIELDS", "fields": []}}},
        "source->stream->grouping": {"source": {"default": {"type": "FIELDS", "fields": ["a"]}}},
        "source->stream->fields": {"source": {"default": fields}},
    }
    assert "warning: 'step' task 4: a warning" in run.stderr
    assert "a detail" not in run.stderr


def test_a_spouts_json_is_parsed_and_reaches_a_bolt_whole(outfall, local_lake):
    record = {"a": 1, "b": ["x"]}
    topology = outfall.topology(
        spouts={"source": child("Values", json.dumps([json.dumps(record)]), parse="json")},
        bolts={
            "step": child("Copy", input="source"),
            "lake": {"type": "files", "input": "step", "url": local_lake},
        },
    )

    outfall.run("run", topology)

    assert [json.loads(line) for line in local_lake.records()] == [record]


def test_emits_of_a_failed_try_never_land(outfall, local_lake, through):
    outfall.run("run", through(numbers(200), child("Pairs")))

    assert_same_records(local_lake.records(), [f"pair {n}".encode() for n in range(100)])


def test_what_keeps_failing_or_is_not_utf8_is_rejected(outfall, local_lake, through, tmp_path):
    outfall.run("run", through([b"1", b"one", b"\xff\xfe", b"2"], child("Picky")), expect=3)

    assert_same_records(local_lake.records(), [b"1", b"2"])
    assert Counter(notes(tmp_path / "tries")) == {"1": 1, "one": 4, "2": 1}
    reasons = {letter.get("value"): letter["reason"] for letter in rejected(local_lake)}
    assert reasons.keys() == {"one", None}
    assert "ValueError: invalid literal" in reasons["one"]
    assert "'value' cannot go to a shell bolt: a field is not UTF-8" in reasons[None]


@pytest.mark.parametrize(
    "ticks", [{"tick": "50ms"}, {"config": {"topology.tick.tuple.freq.secs": 0.05}}], ids=str
)
def test_a_bolt_that_batches_on_ticks(outfall, local_lake, through, ticks):
    outfall.run("run", through(numbers(3000), child("Sum", output=["n", "sum"], **ticks)))

    rows = [json.loads(line) for line in local_lake.records()]
    assert sum(row["n"] for row in rows) == 3000
    assert sum(row["sum"] for row in rows) == sum(range(3000))


def test_named_and_direct_streams(outfall, local_lake, tmp_path):
    streams = {"odd": ["value"], "even": {"fields": ["n"], "direct": True}}
    even = {"from": "route", "stream": "even", "grouping": "direct"}
    topology = outfall.topology(
        spouts={"logs": {"type": "files", "url": write_lines(tmp_path / "a.log", numbers(6))}},
        bolts={
            "route": child("Route", input="logs", output=streams),
            "tag": child("Tag", input=even, parallelism=2),
            "lake": {
                "type": "files",
                "input": ["tag", {"from": "route", "stream": "odd"}],
                "parallelism": 1,
                "url": local_lake,
            },
        },
    )

    outfall.run("run", topology)

    assert_same_records(local_lake.records(), [b"1", b"3", b"5", b"0 at 4", b"2 at 5", b"4 at 4"])


def test_full_pipes_do_not_deadlock(outfall, local_lake, through):
    lines = [b"%d" % n * 200_000 for n in range(20)]

    outfall.run("run", through(lines, child("Loud")))

    assert_same_records(local_lake.records(), lines)


def test_a_slow_bolts_backlog_does_not_time_out(outfall, local_lake, through):
    outfall.run("run", through(numbers(80), child("Slow"), message_timeout="1s", retries=0))

    assert_same_records(local_lake.records(), numbers(80))


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("raises", "exited with status 1; its last error: ValueError: no good"),
        ("crashes", "was killed by signal 9"),
        ("babbles", "printed what is not a message: hello, world"),
        ("hangs", "did not answer within 1"),
    ],
)
def test_only_the_poisonous_tuple_is_rejected(outfall, local_lake, through, how, cause):
    good = numbers(500)
    bolt = child("Poisoned", how, timeout="1s" if how == "hangs" else "30s")
    topology = through([*good[:200], b"poison", *good[200:]], bolt, retries=0)

    run = outfall.run("run", topology, expect=3)

    assert_same_records(local_lake.records(), good)
    [letter] = rejected(local_lake)
    assert letter["value"] == "poison"
    assert letter["reason"].startswith("'step' task 3 (")
    assert f"children.py Poisoned {how}) {cause}" in letter["reason"]
    assert letter["reason"].endswith("its stderr ends: last words")
    assert f"{letter['reason']}; restarting it in" in run.stderr


def test_a_tuple_with_no_verdict_times_out(outfall, local_lake, through):
    lines = [b"1", b"poison", b"2"]
    topology = through(lines, child("Forgetful"), message_timeout="300ms", retries=1)

    outfall.run("run", topology, expect=3)

    assert_same_records(local_lake.records(), [b"1", b"2"])
    [letter] = rejected(local_lake)
    assert "neither acked nor failed a tuple within message_timeout, 300ms" in letter["reason"]


@pytest.mark.parametrize(
    ("bolt", "cause"),
    [
        (child(command=["no-such-program"]), "(no-such-program) could not start (No such file"),
        (child("Unready"), "RuntimeError: no database; it failed to start 5 times"),
        (child("Poisoned", "raises"), "it failed 5 times in a row with no progress"),
        (child("Copy", output=["a", "b"]), "it emits 1 values on stream 'default', which has 2"),
    ],
    ids=["missing", "unready", "always_dying", "wrong_output"],
)
def test_a_hopeless_bolt_stops_the_run_and_loses_nothing(outfall, local_lake, through, bolt, cause):
    lines = log_lines(50, "poison")

    run = outfall.run("run", through(lines, bolt, retries=0), expect=1)

    assert "'step'" in run.error
    assert cause in run.error
    outfall.run("run", through(lines, child("Copy")))
    assert_same_records(local_lake.records(), lines)
    assert rejected(local_lake) == []


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_no_process_outlives_the_run(outfall, topic, local_lake, tmp_path, how):
    topic.fill([b"a"])
    run = outfall.start("run", from_kafka(outfall, topic, child("Stubborn"), local_lake))
    pids = tmp_path / "pids"
    run.wait_for(lambda: pids.exists() and notes(pids), "the child's pids")

    run.stop(how, expect=0 if how == signal.SIGTERM else -how)

    wait_until(lambda: not any(map(is_running, notes(pids)[0])), "the end of the processes")


def from_kafka(outfall, topic, bolt, lake):
    brokers, _, name = str(topic).removeprefix("kafka://").partition("/")
    return outfall.topology(
        commit_every="30ms",
        spouts={"logs": {"type": "kafka", "brokers": brokers, "topics": [name]}},
        bolts={
            "step": {**bolt, "input": "logs"},
            "lake": {"type": "files", "input": "step", "url": lake},
        },
    )


def test_kills_between_kafka_and_hdfs(outfall, kafka, hdfs_lake):
    topic, delays, records = kafka.topic(2), random.Random(1), []
    topology = from_kafka(outfall, topic, child("Copy", parallelism=2), hdfs_lake)
    state = hdfs_lake / ".outfall/test"
    for crash in range(3):
        before = outfall.committed(state)
        records += topic.fill(log_lines(500, f"before{crash}"))
        run = outfall.start("run", topology)
        outfall.wait_for_commit(run, state, before + 1)
        records += topic.fill(log_lines(2000, f"during{crash}"))
        time.sleep(delays.uniform(0, 0.1))
        run.kill()

    outfall.run("run", topology, "--drain")

    assert_same_records(hdfs_lake.records(), records)


def test_a_reliable_spout_gets_each_ack_and_drains(outfall, local_lake, out_of, tmp_path):
    outfall.run("run", out_of(child("Numbers")), "--drain")

    assert_same_records(local_lake.records(), numbers(30))
    assert notes(tmp_path / "acked") == list(range(30))
    assert notes(tmp_path / "calls") == ["activate", "deactivate"]


def test_a_restarted_spout_gets_only_its_own_ids(outfall, local_lake, out_of, tmp_path):
    run = outfall.run("run", out_of(child("Numbers", "dies")), "--drain")

    assert run.stderr.count("restarting it") == 1
    assert "'source' task 2" in run.stderr
    assert notes(tmp_path / "acked") == list(range(30))
    # The first child's last tuples landed, and the second could not know.
    assert_same_records(local_lake.records(), numbers(30) + numbers(15)[10:])


def test_a_spout_is_told_of_a_dropped_batch(outfall, local_lake, tmp_path):
    topology = outfall.topology(
        spouts={"source": child("Numbers")},
        bolts={
            "step": child("Copy", input="source", output=["a", "b"]),
            "lake": {"type": "files", "input": "step", "url": local_lake},
        },
    )

    outfall.run("run", topology, "--drain", expect=1)

    assert "fail" in notes(tmp_path / "calls")
    assert not (tmp_path / "acked").exists()


def test_a_hopeless_spout_stops_the_run_after_its_tuples_land(outfall, local_lake, out_of):
    run = outfall.run("run", out_of(child("Faulty", timeout="1s")), expect=1)

    assert "did not answer within 1" in run.stderr
    assert "printed what is not a message: hello, world; it failed 5 times" in run.error
    assert local_lake.records() == [b"before"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"command": []}, "command: needs a program"), ({"directory": "nowhere"}, "not a directory")],
)
def test_wrong_options_are_refused(outfall, out_of, options, cause):
    assert cause in outfall.run("run", out_of(child(**options)), expect=2).error
