"""Imported topologies, run. `./dev test-imports` compares them with Flume and Storm themselves."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import fastavro
import pytest

from support.records import log_lines, millis, write_lines
from support.topics import unique_name

FLUX = Path(__file__).parent / "imports/kafka-to-hdfs.yaml"
FRAME = """
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 1000
a1.sources.r1.channels = c1
a1.sinks.k1.channel = c1
a1.sinks.k1.type = hdfs
"""
TEXT = {"hdfs.fileType": "DataStream", "hdfs.rollSize": 0, "hdfs.rollCount": 0}


@pytest.fixture
def imported(outfall, tmp_path):
    """Makes the topology of an agent with one source and one sink."""

    def translate(source, sink, *flags):
        keys = {f"a1.sources.r1.{key}": value for key, value in source.items()}
        keys |= {f"a1.sinks.k1.{key}": value for key, value in sink.items()}
        config = tmp_path / "flume.conf"
        config.write_text(FRAME + "".join(f"{key} = {value}\n" for key, value in keys.items()))
        topology = tmp_path / "imported.yaml"
        topology.write_bytes(outfall.run("import", config, *flags).stdout)
        return topology

    return translate


def kafka_source(topic, offsets):
    topic.commit_for(group := unique_name(), offsets)
    return {
        "type": "org.apache.flume.source.kafka.KafkaSource",
        "kafka.bootstrap.servers": topic.broker.address,
        "kafka.topics": topic.name,
        "kafka.consumer.group.id": group,
    }


def stored(lake):
    """The bytes below each path, with a # for a name's counter."""
    found = defaultdict(bytes)
    for path in sorted(lake.rglob("*")):
        name = str(path.relative_to(lake))
        if path.is_file() and not re.search(r"(^|/)\.", name):
            found[re.sub(r"\d{13}", "#", name)] += path.read_bytes()
    return dict(found)


def test_kafka_goes_on_from_the_group(outfall, imported, topic, hdfs_lake):
    values = [b"landed by Flume", b"two\nlines\r", None, b"\xff\\\n"]
    topic.fill(values, timestamp=millis("2026-03-01T18:59:59Z"))
    sink = {
        **TEXT,
        "hdfs.path": f"{hdfs_lake}/%{{topic}}/%Y/%n/%e/%k%M",
        "hdfs.round": "true",
        "hdfs.roundUnit": "minute",
        "hdfs.roundValue": 25,
        "hdfs.fileType": "CompressedStream",
        "hdfs.codeC": "gzip",
        "hdfs.proxyUser": "flume",
    }
    topology = imported(kafka_source(topic, {0: 1}), sink, "--time-zone", "Asia/Kathmandu")
    outfall.run("run", topology, "--drain")
    outfall.run("run", topology, "--drain")

    [name] = hdfs_lake.files()
    assert re.fullmatch(rf"{topic.name}/2026/3/2/025/FlumeData\.\d{{13}}\.gz", name)
    assert (hdfs_lake / name).do("decode") == b"two\nlines\r\n\n\xff\\\n\n"
    assert hdfs_lake.stat(name)["owner"] == "flume"


def test_the_defaults_are_small_sequence_files(outfall, imported, topic, local_lake):
    lines = topic.fill([b"%02d" % n for n in range(25)], timestamp=1234567)
    sink = {"hdfs.path": f"file://{local_lake}", "hdfs.codeC": "snappy"}
    outfall.run("run", imported(kafka_source(topic, {0: 0}), sink), "--drain")

    names = local_lake.files()
    assert all(re.fullmatch(r"FlumeData\.\d{13}\.snappy", name) for name in names)
    files = [json.loads((local_lake / name).do("read-sequence", 1 << 30)) for name in names]
    assert [len(file["records"]) for file in files] == [10, 10, 5]
    assert {(file["value"], file["records"][0][0]) for file in files} == {
        ("BytesWritable", 1234567)
    }
    assert outfall.run("cat", local_lake).stdout.split() == lines


def test_headers_choose_folders_and_names(outfall, imported, topic, tmp_path):
    values = [b"a=b 1", b"x/y 2", b" 3", b"skip 4", b"../up 5", b"a=b 6"]
    topic.fill(values, timestamp=millis("2026-03-01T00:00:00Z"))
    source = {
        **kafka_source(topic, {0: 0}),
        "interceptors": "f e s",
        "interceptors.f.type": "regex_filter",
        "interceptors.f.regex": "^skip",
        "interceptors.f.excludeEvents": "true",
        "interceptors.e.type": "regex_extractor",
        "interceptors.e.regex": r"^(\\S+)",
        "interceptors.e.serializers": "s1",
        "interceptors.e.serializers.s1.name": "kind",
        "interceptors.s.type": "static",
        "interceptors.s.key": "site",
        "interceptors.s.value": "100%",
    }
    sink = {**TEXT, "hdfs.path": f"file://{tmp_path}/lake/%{{kind}}/%{{site}}"}
    sink |= {"hdfs.filePrefix": "day-%d", "hdfs.fileSuffix": ".log", "hdfs.timeZone": "GMT-8"}
    outfall.run("run", imported(source, sink), "--drain", expect=3)

    assert stored(tmp_path / "lake") == {
        "a=b/100%/day-28.#.log": b"a=b 1\na=b 6\n",
        "x/y/100%/day-28.#.log": b"x/y 2\n",
        "100%/day-28.#.log": b" 3\n",
    }
    assert not (tmp_path / "up").exists()


def test_a_spooling_directory(outfall, imported, tmp_path):
    spool = tmp_path / "spool"
    for name in ("old.csv.COMPLETED", "a.csv.COMPLETED", "b.part", ".hidden", "below/c.csv"):
        write_lines(spool / name, [b"not for us"])
    text = "\ufeffa,b\r\n\r\n1,2".encode()
    (spool / "a.csv").write_bytes(text)
    source = {"type": "spooldir", "spoolDir": spool, "basenameHeader": "true"}
    source["ignorePattern"] = r".*\\.part"
    sink = {**TEXT, "hdfs.path": f"file://{tmp_path}/lake", "hdfs.filePrefix": "%{basename}"}
    topology = imported(source, sink)
    outfall.run("run", topology, "--drain")
    write_lines(spool / "d", [b"later"])
    outfall.run("run", topology, "--drain")

    assert stored(tmp_path / "lake") == {"a.csv.#": text + b"\n", "d.#": b"later\n"}
    left = sorted(re.sub("-[0-9a-f]{16}", "-TAG", path.name) for path in spool.iterdir())
    done = [f"{name}.COMPLETED" for name in ("a-TAG.csv", "a.csv", "d", "old.csv")]
    assert left == sorted([*done, "b.part", ".hidden", "below"])


@pytest.mark.parametrize("taken", [0, 4, 8, 11])
def test_a_spooled_file_that_was_begun(outfall, imported, tmp_path, taken):
    spool = tmp_path / "spool"
    path = write_lines(spool / "big", [])
    path.write_bytes(text := b"one\ntwo\nend")
    (spool / ".flumespool").mkdir()
    with (spool / ".flumespool/.flumespool-main.meta").open("wb") as tracker:
        schema = {"type": "record", "name": "Meta", "fields": [{"name": "offset", "type": "long"}]}
        offsets = [{"offset": 0}, {"offset": taken}]
        fastavro.writer(tracker, schema, offsets, metadata={"file": str(path)}, sync_interval=1)
    source = {"type": "spooldir", "spoolDir": spool, "deletePolicy": "immediate"}
    outfall.run(
        "run", imported(source, {**TEXT, "hdfs.path": f"file://{tmp_path}/lake"}), "--drain"
    )

    assert b"".join(stored(tmp_path / "lake").values()).split() == text[taken:].split()
    assert not path.exists()


def test_taildir_goes_on_from_its_positions(outfall, imported, tmp_path):
    logs = tmp_path / "logs"
    positions = []

    def log(name, *, then_named=None, rest=2):
        """Flume has taken its first line. Returns the others."""
        lines = log_lines(1 + rest, name)
        path = write_lines(logs / (then_named or name), lines)
        taken = len(lines[0]) + 1
        positions.append({"inode": path.stat().st_ino, "pos": taken, "file": str(logs / name)})
        return lines[1:]

    expected = log("a.log") + log("done.log", rest=0) + log("b.log", then_named="b.log.1")
    log("another-source.txt")
    log("deleted.log", then_named="same-inode.txt")
    for name in ("b.log", "_new.log"):
        write_lines(logs / name, lines := log_lines(2, "new " + name))
        expected += lines
    write_lines(logs / "below/c.log", [b"not for us"])
    (tmp_path / "positions.json").write_text(json.dumps(positions))
    source = {"type": "TAILDIR", "filegroups": "f", "filegroups.f": rf"{logs}/.*\\.log"}
    source["positionFile"] = tmp_path / "positions.json"
    topology = imported(source, {**TEXT, "hdfs.path": f"file://{tmp_path}/lake"})
    outfall.run("run", topology, "--drain")
    with (logs / "a.log").open("ab") as file:
        file.write(b"later\n")
    outfall.run("run", topology, "--drain")

    assert sorted(stored(tmp_path / "lake")["FlumeData.#"].splitlines()) == sorted(
        [*expected, b"later"]
    )
    assert len(outfall.status(topology)["spouts"][0]["splits"]) == 5


def test_damaged_positions_stop_the_start(outfall, imported, tmp_path):
    write_lines(tmp_path / "logs/a.log", [b"line"])
    (tmp_path / "positions.json").write_text('[{"inode":1,')
    source = {"type": "TAILDIR", "filegroups": "f", "filegroups.f": tmp_path / "logs/a.log"}
    source["positionFile"] = tmp_path / "positions.json"
    topology = imported(source, {**TEXT, "hdfs.path": f"file://{tmp_path}/lake"})
    assert (
        "cannot read Flume's positions" in outfall.run("run", topology, "--drain", expect=1).error
    )
    assert stored(tmp_path / "lake") == {}


def test_flux(outfall, topic, local_lake, tmp_path):
    topic.send([{"value": "by Storm"}, {"value": "a|b c"}, {"value": "d\\\ne", "key": "k"}])
    topic.commit_for(group := unique_name(), {0: 1})
    known = {"resources": FLUX.parent, "python": sys.executable, "hdfs.url": "file://"}
    later = {
        "brokers": topic.broker.address,
        "topic": topic.name,
        "group": group,
        "dir": local_lake,
    }
    run = outfall.run("import", FLUX, *(f"--set={key}={value}" for key, value in known.items()))
    assert "--set brokers=... --set dir=... --set group=... --set topic=..." in run.stderr
    (topology := tmp_path / "imported.yaml").write_bytes(run.stdout)
    outfall.run(
        "run", topology, "--drain", *(f"--set={key}={value}" for key, value in later.items())
    )

    records, offsets, words = local_lake.files()
    assert re.fullmatch(r"done/raw-records-\d+-0-\d{13}\.csv", records)
    assert (
        local_lake.stored(records).decode()
        == f"{topic.name}|0|1|null|a|b c\n{topic.name}|0|2|k|d\\\ne\n"
    )
    read = json.loads((local_lake / offsets).do("read-sequence", 1 << 30))
    assert (read["compression"], [key for key, _ in read["records"]]) == ("RECORD", [1, 2])
    assert re.fullmatch(r"words/\d{14}\.1\.txt", words)
    assert sorted(local_lake.read(words)) == [b"a|b,3", b"c,1", b"d\\,2", b"e,1"]


def test_errors_print_no_topology(outfall, tmp_path):
    (tmp_path / "flume.conf").write_text(FRAME + "a1.sources.r1.type = netcat\n")
    run = outfall.run("import", "flume.conf", expect=2)
    assert run.stdout == b""
    assert re.findall(r"^outfall: flume.conf:(\d+): ", run.stderr, re.MULTILINE) == ["9", "10"]
