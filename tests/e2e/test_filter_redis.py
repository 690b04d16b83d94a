"""The filter bolt against a list or a set in Redis."""

import itertools
import json
import signal

import pytest
from redis import Redis as Client

from devtools.redis import Redis
from support.topics import unique_name


@pytest.fixture
def key(redis):
    name = unique_name()
    yield name
    redis.delete(name)


def filtering(outfall, tmp_path, lake, where, *, watch=False, **top):
    (tmp_path / "in").mkdir(exist_ok=True)
    columns = {"type": "delimited", "delimiter": "|", "columns": {"lac": 0, "ci": 1}}
    return outfall.topology(
        spouts={"calls": {"type": "files", "url": "in", "watch": watch, "parse": columns}},
        bolts={
            "wanted": {"type": "filter", "input": "calls", "where": where, "parallelism": 4},
            "lake": {
                "type": "files",
                "input": "wanted",
                "url": lake,
                "format": {"type": "delimited", "delimiter": "|", "fields": ["lac", "ci"]},
                "rotate": {"every": "50ms"},
            },
        },
        **top,
    )


def drop(tmp_path, name, lines):
    (tmp_path / name).write_bytes(b"".join(line + b"\n" for line in lines))
    (tmp_path / name).rename(tmp_path / "in" / name)


@pytest.mark.parametrize("add", ["sadd", "rpush"])
@pytest.mark.parametrize("count", [3, 2000, 9001])
def test_members_pass_from_the_first_tuple_on(
    outfall, tmp_path, local_lake, redis, redis_url, key, add, count
):
    getattr(redis, add)(key, *range(0, 2 * count - 2, 2), "北京")
    where = {"field": "lac", "in": {"redis": redis_url, "key": key}}
    topology = filtering(outfall, tmp_path, local_lake, where)
    lines = [b"%06d|x" % n for n in range(2 * count - 2)]
    drop(tmp_path, "calls", ["北京|x".encode(), "北|x".encode(), *lines])

    outfall.run("run", topology)

    local_lake.assert_landed(["北京|x".encode(), *lines[::2]])


def test_joined_fields_and_a_negation(outfall, tmp_path, local_lake, redis, redis_url, key):
    redis.sadd(key, "1-23", "4-5")
    members = {"redis": redis_url, "key": key}
    where = [
        {"field": ["lac", "ci"], "joined_by": "-", "in": members},
        {"not": {"field": "lac", "in": [4]}},
        {"not": {"field": "ci", "in": {**members, "key": f"{key}-none", "allow_empty": True}}},
    ]
    topology = filtering(outfall, tmp_path, local_lake, where)
    drop(tmp_path, "calls", [b"1|23", b"12|3", b"4|5", b"1|5"])

    outfall.run("run", topology)

    local_lake.assert_landed([b"1|23"])


def test_changes_are_followed_and_outages_drop_nothing(outfall, tmp_path, local_lake):
    with Redis(tmp_path / "redis") as server, Client.from_url(server.url) as client:
        client.sadd("stations", "old")
        where = {"field": "lac", "in": {"redis": server.url, "key": "stations", "refresh": "20ms"}}
        topology = filtering(outfall, tmp_path, local_lake, where, watch=True)
        run = outfall.start("run", topology)
        numbers = itertools.count()
        sent = []

        def feed_until(station, seen, what):
            def feed():
                if outfall.committed(topology) == len(sent):
                    sent.append(b"%s|%d" % (station, next(numbers)))
                    drop(tmp_path, str(len(sent)), sent[-1:])
                return seen()

            run.wait_for(feed, what)
            outfall.wait_for_commit(run, topology, len(sent))

        feed_until(b"old", local_lake.records, "a first record")
        client.flushall()
        feed_until(b"old", lambda: "missing or empty" in run.stderr, "word of the flush")
        server.daemon.stop(signal.SIGKILL)
        feed_until(b"old", lambda: "cannot reach" in run.stderr, "word of the outage")
        status = json.dumps(outfall.status(topology))
        old = list(sent)
        server.start()
        client.rpush("stations", "new")
        feed_until(b"new", lambda: len(local_lake.records()) > len(old), "the new member")
        drop(tmp_path, "last", [b"old|last", b"new|last"])
        outfall.wait_for_commit(run, topology, len(sent) + 2)
        run.stop()

    landed = local_lake.records()
    assert sorted(line for line in landed if line.startswith(b"old")) == sorted(old)
    assert b"new|last" in landed
    assert "using the members that 'stations' had" in status
    assert server.password not in run.stderr + status


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("missing", "is missing or empty; fill it"),
        ("hash", "is a hash; it must be a list or a set"),
        ("away", "cannot reach redis://127.0.0.1"),
        ("password", "refused AUTH"),
    ],
)
def test_a_key_that_cannot_be_read_stops_the_start(
    outfall, tmp_path, redis, redis_url, key, dead_address, command, fault, message
):
    if fault == "hash":
        redis.hset(key, "a", "b")
    urls = {"away": f"redis://{dead_address}", "password": redis_url.replace("@", "x@")}
    where = {"field": "lac", "in": {"redis": urls.get(fault, redis_url), "key": key}}
    topology = filtering(outfall, tmp_path, "lake", where)
    drop(tmp_path, "calls", [b"1|2"])

    assert message in outfall.run(command, topology, expect=1).error
    assert not (tmp_path / "lake").exists()


def test_a_set_beyond_the_memory_is_refused(outfall, tmp_path, redis, redis_url, key):
    redis.sadd(key, *(f"x{n:010000}" for n in range(500)))
    where = {"field": "lac", "in": {"redis": redis_url, "key": key}}
    topology = filtering(outfall, tmp_path, "lake", where, memory="32MB")
    drop(tmp_path, "calls", [b"1|2"])

    assert "raise `memory`" in outfall.run("run", topology, expect=1).error
    assert outfall.committed(topology) == 0


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"field": "lac", "in": {"key": "k"}}, "redis"),
        ({"field": "lac", "in": {"redis": "http://host", "key": "k"}}, "expected redis://"),
        ({"field": "lac", "in": {"redis": "redis://host", "kye": "k"}}, "did you mean 'key'?"),
        ({"field": ["lac", "ci"], "eq": "1-2"}, "joined_by"),
        ({"field": ["lac", "ci"], "joined_by": ".", "eq": "1.2"}, "one number of two"),
    ],
)
def test_wrong_options_are_refused(outfall, tmp_path, where, message):
    topology = filtering(outfall, tmp_path, "lake", where)

    assert message in outfall.run("run", topology, expect=2).error
