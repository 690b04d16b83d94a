"""MySQL into Kafka and HDFS, in one step and in two."""

import json
import time
from contextlib import closing

import pytest
from confluent_kafka import Consumer, TopicPartition

from devtools.paths import ROOT
from support.binlog import in_order, script, summary
from support.databases import MySqlDatabase
from support.replay import Workload, assert_replays
from support.topics import unique_name
from support.waiting import PATIENCE_SECONDS

pytest_plugins = ["support.binlog_fixtures"]


def messages_of(topic):
    settings = {"group.id": unique_name(), "isolation.level": "read_committed"}
    consumer = Consumer({**topic.broker.settings, **settings, "enable.partition.eof": True})
    consumer.assign([TopicPartition(topic.name, n, 0) for n in range(topic.partitions)])
    messages, ended = [], 0
    with closing(consumer):
        while ended < topic.partitions:
            message = consumer.poll(PATIENCE_SECONDS)
            ended += bool(message.error())
            messages += [] if message.error() else [message]
    return messages


def test_the_example_runs_as_written(outfall, common_server, kafka, hdfs_lake):
    table = unique_name().replace("-", "_")
    topic = kafka.topic(3, f"changes.{table}")
    db = MySqlDatabase(common_server.url)
    script(
        db,
        "CREATE DATABASE shop",
        f"CREATE TABLE shop.{table} (Id INT, region CHAR(2), n INT, PRIMARY KEY (region, Id))",
        f"INSERT INTO shop.{table} VALUES (1, 'eu', 0), (2, 'us', 0)",
    )
    command = ["run", ROOT / "examples/orders.yaml", "--set", f"dest={hdfs_lake}", "--drain"]
    outfall.env["MYSQL_URL"] = common_server.url
    outfall.run(*command)
    alter = f"ALTER TABLE shop.{table} COMMENT 'altered'"
    script(db, "SET timestamp = 1772366400", f"UPDATE shop.{table} SET n = 1 WHERE Id = 1", alter)
    outfall.run(*command)

    partitions = hdfs_lake.partitions()
    assert summary(in_order(partitions.pop(f"shop/{table}/dt=2026-03-01"))) == [
        ("update", table, 1, "eu", 1),
        ("table-alter", table),
    ]
    assert [len(records) for records in partitions.values()] == [2]
    messages = messages_of(topic)
    assert sorted(message.value() for message in messages) == sorted(hdfs_lake.records())
    key = b'{"database":"shop","table":"%s","pk.region":"eu","pk.id":1}' % table.encode()
    of_key = [json.loads(message.value())["type"] for message in messages if message.key() == key]
    assert of_key == ["bootstrap-insert", "update"]


def test_two_steps_through_kafka_under_kills(outfall, db, kafka, hdfs_lake, tmp_path):
    topic = kafka.topic(3)
    bolt = {"type": "kafka", "input": "changes", "brokers": kafka.address, "topic": topic.name}
    markers = kafka.topic(config={"cleanup.policy": "compact"})
    first = outfall.topology(
        state=tmp_path / "state",
        commit_every="50ms",
        spouts={"changes": {"type": "mysql", "url": db.url}},
        bolts={"topic": {**bolt, "marker_topic": markers.name}},
    )
    with closing(Workload(db, 4, 500)) as workload:
        for _ in range(4):
            run = outfall.start("run", first)
            for _ in range(25):
                workload.step()
                time.sleep(0.02)
            run.kill()
    outfall.run("run", first, "--drain")
    partition = "{database}/{table}/dt=%Y-%m-%d"
    outfall.run("land", topic, hdfs_lake, "--drain", "--parse", "json", "--partition", partition)
    assert_replays(in_order(hdfs_lake.records()), db)


def test_land_with_columns_as_fields(outfall, db, local_lake, common_server):
    script(
        db,
        "CREATE TABLE t (id INT PRIMARY KEY, city TEXT, price DECIMAL(5,2))",
        "CREATE TABLE unwatched (id INT PRIMARY KEY)",
        "INSERT INTO unwatched VALUES (1)",
        "INSERT INTO t VALUES (1, 'Köln \"am\" Rhein', 1.50)",
    )
    command = ["land", db, local_lake, "--drain", "--tables", "t", "--columns", "id,city,price"]
    command += ["--format", "{type: json, fields: [type, data.id, data.city, old.price]}"]
    outfall.run(*command)
    db.query("UPDATE t SET price = 2")
    assert "set MYSQL_PWD" in outfall.status(local_lake)["spouts"][0]["lag_error"]
    outfall.env["MYSQL_PWD"] = common_server.password
    assert outfall.status(local_lake)["spouts"][0]["lag"]["records"] == 1
    outfall.run(*command)
    row = '"data.id":1,"data.city":"Köln \\"am\\" Rhein","old.price"'
    local_lake.assert_landed(
        f'{{"type":"{kind}",{row}:{old}}}'.encode()
        for kind, old in [("bootstrap-insert", "null"), ("update", "1.50")]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"url": "mysql://me:sesame@127.0.0.1:1"}, "needs `tables`"),
        ({"tables": ["shop."]}, "expected DATABASE.TABLE"),
        ({"snapshot": "nevr"}, "never"),
        ({"parallelism": 2}, "parallelism"),
    ],
)
def test_wrong_options(landing, options, cause):
    landing.spout.update(options)
    run = landing.start().finish(2)
    assert cause in run.error
    assert "sesame" not in run.stderr
    assert not landing.directory.exists()
