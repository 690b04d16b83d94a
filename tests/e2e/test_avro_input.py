"""Avro messages from Kafka, written by fastavro."""

import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from devtools.certificates import Certificates
from support.avro import Registry, avro_records, encode, logical, record_of
from support.link import Link
from support.local_output import landed, lines_in

PLACE = record_of("geo.Place", city="string")
ORDER = record_of(
    "shop.Order",
    id="long",
    place=["null", PLACE],
    price=logical("bytes", "decimal", precision=30, scale=2),
    day=logical("int", "date"),
    at=logical("long", "timestamp-millis"),
    clock=logical("long", "local-timestamp-micros"),
    hash={"type": "fixed", "name": "Hash", "size": 2},
    ratio="float",
    tags={"type": "map", "values": {"type": "array", "items": "boolean"}},
)
AN_ORDER = {
    "id": 5,  # Which as a byte is a line break.
    "place": {"city": "Köln"},
    "price": Decimal("-1234567890123456789012345678.90"),
    "day": date(2026, 3, 1),
    "at": datetime(1969, 12, 31, 23, 59, 59, 999_000, UTC),
    "clock": datetime(2026, 3, 1, 12, 0, 0, 1),
    "hash": b"\xff\n",
    "ratio": 0.25,
    "tags": {"a": [True, False], "": []},
}
NUMBER = record_of(n="long")


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def parsing(outfall, topic, lake, parse, **sink):
    return outfall.topology(
        commit_every="100ms",
        spouts={"in": topic.spout(parse={"type": "avro", **parse})},
        bolts={"lake": {"type": "files", "input": "in", "url": lake, **sink}},
        state=lake.state,
    )


def reasons(lake):
    return [letter["reason"] for letter in lake.rejected()]


@pytest.mark.parametrize("form", ["map", "text", "file"])
def test_a_given_schema(outfall, tmp_path, topic, local_lake, form):
    (tmp_path / "order.avsc").write_text(json.dumps(ORDER))
    schema = {"map": ORDER, "text": json.dumps(ORDER), "file": "order.avsc"}[form]
    topic.send([{"value": encode(ORDER, AN_ORDER)}, {"value": None}])
    topology = parsing(outfall, topic, local_lake, {"schema": schema}, partition="c={place.city}")
    outfall.run("run", topology, "--drain")

    assert local_lake.partitions() == {
        "c=Köln": [
            '{"id":5,"place":{"city":"Köln"},"price":-1234567890123456789012345678.90,'
            '"day":"2026-03-01","at":"1969-12-31T23:59:59.999Z",'
            '"clock":"2026-03-01T12:00:00.000001","hash":"/wo=","ratio":0.25,'
            '"tags":{"a":[true,false],"":[]}}'.encode()
        ]
    }


def test_named_fields(outfall, topic, local_lake):
    topic.fill([encode(ORDER, AN_ORDER)])
    csv = {"type": "csv", "fields": ["id", "price", "ratio", "day", "tags.a", "absent", "offset"]}
    outfall.run(
        "run", parsing(outfall, topic, local_lake, {"schema": ORDER}, format=csv), "--drain"
    )

    assert lines_in(local_lake.path) == [
        b'5,-1234567890123456789012345678.90,0.25,2026-03-01,"[true,false]",,0\r'
    ]


def test_typed_files_keep_the_types(outfall, topic, local_lake, registry):
    wider = {**ORDER, "fields": [*ORDER["fields"], {"name": "note", "type": ["long", "string"]}]}
    registry.add(1, ORDER)
    registry.add(70_000, wider)
    topic.fill([encode(ORDER, AN_ORDER, 1), encode(wider, {**AN_ORDER, "note": "x"}, 70_000)] * 50)
    topology = parsing(outfall, topic, local_lake, {"registry": registry.url}, format="avro")
    outfall.run("run", topology, "--drain")

    found = [{"note": None, **record} for record in avro_records(local_lake)]
    assert found == [{**AN_ORDER, "note": None}, {**AN_ORDER, "note": '"x"'}] * 50
    assert registry.requests == ["/schemas/ids/0", "/schemas/ids/1", "/schemas/ids/70000"]


def test_references_unions_and_plain_values(outfall, topic, local_lake, registry):
    registry.answers["/subjects/geo%2Fplace/versions/3"] = {"schema": json.dumps(PLACE)}
    reference = {"name": "geo.Place", "subject": "geo/place", "version": 3}
    registry.add(1, ["geo.Place", NUMBER], references=[reference])
    registry.add(2, "string")
    either = [PLACE, NUMBER]
    topic.fill(
        [encode(either, {"city": "a"}, 1), encode(either, {"n": 1}, 1), encode("string", " ", 2)]
    )
    outfall.run(
        "land", topic, local_lake, "--drain", "--parse", f"type=avro,registry={registry.url}/"
    )

    assert landed(local_lake.path) == [{"city": "a"}, {"n": 1}, {"value": " "}]


def test_bad_messages_are_rejected(outfall, topic, local_lake, registry):
    chain, nulls = record_of(next=["null", "Row"]), {"type": "array", "items": "null"}
    schemas = [
        NUMBER,
        chain,
        nulls,
        record_of(text="string"),
        {"type": "record"},
        ORDER["fields"][4]["type"],
    ]
    for schema_id, schema in enumerate(schemas, 1):
        registry.add(schema_id, schema)
    registry.add(7, "syntax", schemaType="PROTOBUF")
    good = encode(NUMBER, {"n": 300}, 1)
    bad = {
        b'{"n": 1}': "Confluent's format",
        good[:-1]: "at field 'n', it ends too soon",
        good + b"ab": "2 bytes are left over",
        encode("null", None, 2) + b"\2" * 1000: "nested more than 128",
        encode("long", 2**60, 3): "larger than",
        encode("bytes", b"\xff", 4): "UTF-8",
        encode("null", None, 5): "needs a 'name'",
        encode("long", 2**63 - 1, 6): "years 0 to 9999",
        encode("null", None, 7): "PROTOBUF",
        encode("null", None, 8): "id 8, cannot be used: the registry does not have it",
    }
    topic.fill([*bad, good])
    outfall.run(
        "run", parsing(outfall, topic, local_lake, {"registry": registry.url}), "--drain", expect=3
    )

    assert landed(local_lake.path) == [{"n": 300}]
    for words, reason in zip(bad.values(), reasons(local_lake), strict=True):
        assert words in reason


def test_damaged_messages_land_as_json_or_are_rejected(outfall, topic, local_lake):
    whole, chance = encode(ORDER, AN_ORDER), random.Random(3)
    places = [chance.randrange(len(whole)) for _ in range(800)]
    topic.fill(
        [whole[:at] + chance.randbytes(chance.randrange(3)) + whole[at + 1 :] for at in places]
    )
    outfall.run("run", parsing(outfall, topic, local_lake, {"schema": ORDER}), "--drain", expect=3)

    assert all(record.keys() == AN_ORDER.keys() for record in landed(local_lake.path))
    assert len(landed(local_lake.path)) + len(reasons(local_lake)) == len(places)


def test_a_registry_that_is_away_is_waited_for(outfall, topic, local_lake, registry):
    with Link(registry.port) as link:
        url = f"http://127.0.0.1:{link.port}"
        run = outfall.start("run", parsing(outfall, topic, local_lake, {"registry": url}))

        def send(n):
            registry.add(n, NUMBER)
            topic.fill([encode(NUMBER, {"n": n}, n)])

        send(1)
        outfall.wait_for_commit(run, local_lake, 1)
        link.cut()
        send(2)
        run.wait_for_log("cannot reach the schema registry")
        registry.status = 503
        link.restore()
        run.wait_for_log("HTTP 503")
        registry.status = None
        outfall.wait_for_commit(run, local_lake, 2)
        run.stop()

    assert landed(local_lake.path) == [{"n": 1}, {"n": 2}]


def test_tls_and_logins(outfall, tmp_path, topic, local_lake):
    certificates = Certificates(tmp_path / "tls")
    certificates.make()
    topic.fill([encode(NUMBER, {"n": 1}, 1)])
    with Registry("ann:s3cr@t/word", certificates) as registry:
        registry.add(1, NUMBER)

        def run(expect, login="ann:s3cr%40t%2Fword", path="", **more):
            url = registry.url.replace("//", f"//{login}@") + path
            topology = parsing(outfall, topic, local_lake, {"registry": {"url": url, **more}})
            errors = outfall.run("run", topology, "--drain", expect=expect).stderr
            assert "s3cr" not in errors
            return errors

        assert "certificate" in run(1)
        assert registry.requests == []
        assert "HTTP 401" in run(1, "ann:s3cr-wrong", ca=certificates.authority)
        assert "check the URL" in run(1, path="/wrong", ca=certificates.authority)
        run(0, ca=certificates.authority)

    assert landed(local_lake.path) == [{"n": 1}]
    assert not any(
        b"s3cr" in local_lake.stored(name)
        for name, is_folder, _ in local_lake.entries()
        if not is_folder
    )


@pytest.mark.parametrize(
    ("parse", "words"),
    [
        ({}, "either 'schema'"),
        ({"schema": record_of(n="lung")}, "unknown type 'lung'"),
        ({"schema": "absent.avsc"}, "absent.avsc"),
        ({"registry": "localhost:8081"}, "http or https"),
    ],
)
def test_wrong_options(outfall, topic, local_lake, parse, words):
    assert words in outfall.run("run", parsing(outfall, topic, local_lake, parse), expect=2).error
