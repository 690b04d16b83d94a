"""`run` and `check`, with several spouts and sinks."""

import pytest

from support.records import assert_same_records, log_lines, write_lines
from support.topics import unique_name


def sink(url, **options):
    return {"type": "files", "input": "logs", "url": url, **options}


def test_a_topology_file_as_documented(outfall, tmp_path, topic, hdfs_lake):
    records = topic.fill(log_lines(1000))
    (tmp_path / "access.yaml").write_text("""
name: access-logs
spouts:
  logs: {type: kafka, brokers: "${env:KAFKA_BROKERS}", topics: ["${topic}"]}
bolts:
  lake:
    type: files
    input: logs
    url: ${dest}
    user: flume
    partition: hour
    codec: snappy
    rotate: {size: 128MB, every: 10m}
""")
    topology = ["access.yaml", "--set", f"topic={topic.name}", "--set", f"dest={hdfs_lake}"]
    outfall.run("check", *topology)
    assert hdfs_lake.entries() == []
    outfall.run("run", *topology, "--drain")

    hdfs_lake.assert_landed(records)
    assert outfall.status(hdfs_lake / ".outfall/access-logs")["records"] == 1000
    assert "1,000" in outfall.run("status", *topology).stdout.decode()


def test_two_sinks_agree_after_kills(outfall, kafka, hdfs_lake, local_lake):
    topic, records = kafka.topic(partitions=2), []
    topology = outfall.topology(
        commit_every="50ms",
        spouts={"logs": topic.spout()},
        bolts={
            "archive": sink(hdfs_lake, user="flume", codec="gzip", rotate={"records": 3000}),
            "copy": sink(local_lake, codec="lz4", partition="{partition}"),
        },
    )
    for crash in range(4):
        records += topic.fill(log_lines(5000, f"before{crash}"))
        run = outfall.start("run", topology)
        outfall.wait_for_commit(run, topology, len(records))
        records += topic.fill(log_lines(5000, f"during{crash}"))
        run.kill()
    outfall.run("run", topology, "--drain")

    hdfs_lake.assert_landed(records)
    local_lake.assert_landed(records)


def test_each_sink_has_its_own_user(outfall, tmp_path, hdfs_lake):
    records = log_lines(100)
    hdfs_lake.do("mkdir")
    hdfs_lake.do("chmod", "777")
    topology = outfall.topology(
        spouts={"logs": {"type": "files", "url": write_lines(tmp_path / "a.log", records)}},
        bolts={user: sink(hdfs_lake / user, user=user) for user in ("flume", "hive")},
    )
    outfall.run("run", topology)

    for user in ("flume", "hive"):
        lake = hdfs_lake / user
        lake.assert_landed(records)
        assert [lake.stat(name)["owner"] for name in lake.files()] == [user]


def test_a_file_and_a_topic_into_one_sink(outfall, tmp_path, topic, local_lake):
    from_file, from_topic = log_lines(5000, "file"), topic.fill(log_lines(5000, "topic"))
    files = {"type": "files", "url": write_lines(tmp_path / "a.log", from_file)}
    topology = outfall.topology(
        spouts={"old": files, "new": topic.spout()},
        bolts={"lake": sink(local_lake, input=["old", "new"])},
    )
    outfall.run("run", topology, "--drain")

    local_lake.assert_landed(from_file + from_topic)


def test_parallel_spouts_and_sinks_with_a_fields_grouping(outfall, kafka, lake):
    topic, records = kafka.topic(partitions=4), log_lines(30_000)
    topic.send({"key": str(n % 15), "value": record} for n, record in enumerate(records))
    by_key = {"from": "logs", "grouping": "fields", "fields": ["key"]}
    topology = outfall.topology(
        spouts={"logs": topic.spout(parallelism=2)},
        bolts={"lake": sink(lake, input=by_key, parallelism=5, partition="{key}")},
    )
    outfall.run("run", topology, "--drain")

    assert len(lake.files()) == 15
    assert lake.partitions() == {str(n): records[n::15] for n in range(15)}


def test_a_global_grouping_fills_the_files_of_one_task(outfall, tmp_path, lake):
    records = log_lines(95)
    options = {
        "input": {"from": "logs", "grouping": "global"},
        "parallelism": 5,
        "file_name": "{sequence}.txt",
        "sync": {"records": 1000},
        "rotate": {"records": 10},
        "on_rotate": ["log"],
    }
    topology = outfall.topology(
        spouts={"logs": {"type": "files", "url": write_lines(tmp_path / "a.log", records)}},
        bolts={"lake": sink(lake, **options)},
    )
    outfall.run("run", topology)

    expected = {f"{n + 1}.txt": records[n * 10 : n * 10 + 10] for n in range(10)}
    assert {name: lake.read(name) for name in lake.files()} == expected


@pytest.mark.parametrize("mishap", ["renamed", "state_lost"])
def test_an_empty_ledger_beside_earlier_output_needs_fresh(outfall, tmp_path, lake, mishap):
    records = log_lines(10)
    spouts = {"logs": {"type": "files", "url": write_lines(tmp_path / "a.log", records)}}
    topology = outfall.topology("first", spouts=spouts, bolts={"lake": sink(lake)})
    outfall.run("run", topology)
    if mishap == "renamed":
        topology = outfall.topology("second", spouts=spouts, bolts={"lake": sink(lake)})
    else:
        (lake / ".outfall").do("delete")

    for _ in range(2):
        refused = outfall.start("run", topology)
        assert refused.wait() in (1, 2)
        assert "--fresh" in refused.error
    assert_same_records(lake.records(), records)
    outfall.run("run", topology, "--fresh")
    assert_same_records(lake.records(), records * 2)


@pytest.mark.parametrize("fault", ["broker", "topic", "namenode", "permission"])
def test_check_names_what_would_fail(outfall, topic, hdfs_lake, dead_address, fault):
    missing = unique_name()
    spout_change, sink_change, named = {
        "broker": ({"brokers": dead_address}, {}, dead_address),
        "topic": ({"topics": [missing]}, {}, missing),
        "namenode": ({}, {"url": f"hdfs://{dead_address}/logs"}, dead_address),
        "permission": ({}, {"user": "nobody"}, "denied"),
    }[fault]
    topology = outfall.topology(
        spouts={"logs": topic.spout(**spout_change)},
        bolts={"lake": sink(hdfs_lake) | sink_change},
    )
    run = outfall.run("check", topology, expect=1)

    assert run.stderr.splitlines() == [run.error]
    assert named in run.error
    assert hdfs_lake.entries() == []


def test_a_misspelt_option_is_refused_with_the_right_spelling(outfall, topic, local_lake):
    topology = outfall.topology(
        spouts={"logs": topic.spout()}, bolts={"lake": sink(local_lake, rotate={"evrey": "1m"})}
    )
    run = outfall.run("run", topology, expect=2)

    assert "evrey" in run.error
    assert "every" in run.error
    assert local_lake.entries() == []
