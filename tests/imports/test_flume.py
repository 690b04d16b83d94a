"""An agent that Outfall replaces halfway lands the same as its twin that runs to the end."""

from support.records import as_lines, log_lines, millis, write_lines
from support.topics import unique_name

from .old_tools import contents, running

COUNTER = r"(?<=\.)\d{13}\b"
AGENT = r"""
sources = logs spool tail
channels = text sequence errors others spooled tailed
sinks = text sequence errors others spooled tailed

sources.logs.type = org.apache.flume.source.kafka.KafkaSource
sources.logs.kafka.bootstrap.servers = <brokers>
sources.logs.kafka.topics = <topic>
sources.logs.kafka.consumer.group.id = <group>
sources.logs.kafka.consumer.auto.offset.reset = earliest
sources.logs.channels = text sequence errors others
sources.logs.interceptors = quiet level site
sources.logs.interceptors.quiet.type = regex_filter
sources.logs.interceptors.quiet.regex = ^DEBUG.*end$
sources.logs.interceptors.quiet.excludeEvents = true
sources.logs.interceptors.level.type = regex_extractor
sources.logs.interceptors.level.regex = ^([A-Z]+)\\s
sources.logs.interceptors.level.serializers = s
sources.logs.interceptors.level.serializers.s.name = level
sources.logs.interceptors.site.type = host
sources.logs.selector.type = multiplexing
sources.logs.selector.header = level
sources.logs.selector.mapping.ERROR = text sequence errors
sources.logs.selector.default = text sequence others

sinks.text.hdfs.path = <lake>/text/%{topic}/%Y-%n-%e/%k%M
sinks.text.hdfs.fileType = CompressedStream
sinks.text.hdfs.codeC = gzip
sinks.text.hdfs.round = true
sinks.text.hdfs.roundValue = 25
sinks.text.hdfs.roundUnit = minute
sinks.sequence.hdfs.path = <lake>/sequence/%D
sinks.sequence.hdfs.codeC = snappy
sinks.errors.hdfs.path = <lake>/errors/%{host}/%[localhost]/%a%b%j/%l%p%z
sinks.errors.hdfs.fileType = DataStream
sinks.errors.hdfs.timeZone = America/New_York
sinks.errors.hdfs.round = true
sinks.errors.hdfs.roundValue = 5
sinks.errors.hdfs.roundUnit = hour
sinks.others.hdfs.path = <lake>/others/%{level}/key=%{key}
sinks.others.hdfs.filePrefix = p%{partition}-%y%m
sinks.others.hdfs.fileSuffix = .log
sinks.others.hdfs.fileType = DataStream

sources.spool.type = spooldir
sources.spool.spoolDir = <files>/spool
sources.spool.basenameHeader = true
sources.spool.ignorePattern = .*\\.part
sources.spool.channels = spooled
sinks.spooled.hdfs.path = <lake>/spooled
sinks.spooled.hdfs.filePrefix = %{basename}
sinks.spooled.hdfs.fileType = DataStream

sources.tail.type = TAILDIR
sources.tail.positionFile = <files>/positions.json
sources.tail.filegroups = web app
sources.tail.filegroups.web = <files>/tail/web.*log
sources.tail.filegroups.app = <files>/tail/app.log
sources.tail.headers.web.kind = web
sources.tail.headers.app.kind = app
sources.tail.interceptors = time
sources.tail.interceptors.time.type = regex_extractor
sources.tail.interceptors.time.regex = ^(\\d+/\\w+/\\d+ \\d+:\\d+)
sources.tail.interceptors.time.serializers = s
sources.tail.interceptors.time.serializers.s.name = timestamp
sources.tail.interceptors.time.serializers.s.pattern = dd/MMM/yyyy HH:mm
sources.tail.interceptors.time.serializers.s.type = \
    org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer
sources.tail.channels = tailed
sinks.tailed.hdfs.path = <lake>/tailed/%{kind}/%Y%m%d/%s
sinks.tailed.hdfs.fileType = DataStream
"""
SINKS = ["text", "sequence", "errors", "others", "spooled", "tailed"]
EACH_SINK = """
channels.NAME.type = memory
channels.NAME.capacity = 5000
channels.NAME.transactionCapacity = 1000
channels.NAME.keep-alive = 1
sinks.NAME.type = hdfs
sinks.NAME.channel = NAME
sinks.NAME.hdfs.rollSize = 0
sinks.NAME.hdfs.rollCount = 0
sinks.NAME.hdfs.rollInterval = 1
"""
# The clocks of New York change between the first two.
TIMES = ["2026-03-08T06:59:59Z", "2026-03-08T12:26:00Z", "2026-11-01T18:14:59Z"]


def agent_file(path, agent, keys, **values):
    for name, value in values.items():
        keys = keys.replace(f"<{name}>", str(value))
    lines = [f"{agent}.{line}" if line[:1].isalpha() else line for line in keys.splitlines()]
    path.write_text("\n".join(lines))
    return path


def flume(config, agent):
    main = "org.apache.flume.node.Application"
    options = ["--conf-file", config, "--name", agent, "--no-reload-conf"]
    return running("flume", config.with_suffix(".log"), main, *options)


def send_messages(topic, half):
    values = [b"ERROR disk " + half, b"INFO caf\xc3\xa9 " + half, b"INFO two\nlines\r\n" + half]
    values += [b"\xff\\ binary " + half, b"", None, b"DEBUG end", b"DEBUG end\n", b"DEBUG kept"]
    topic.send(
        {"value": value, "timestamp": millis(time), "key": "a=b" if n % 3 else None}
        for time in TIMES
        for n, value in enumerate(values)
    )


def add_files(files, half):
    for folder in ("spool/below", "tail/below"):
        write_lines(files / folder / f"web-{half}.log", [b"in a folder"])
    (files / f"spool/{half}.csv").write_bytes("\ufeffa,é\r\n\r\n1,2\nlast".encode())
    write_lines(files / f"spool/{half}.part", [b"ignored"])
    for name in ("web.log", f"web-{half}.log", "app.log", "other.log"):
        with (files / "tail" / name).open("ab") as log:
            log.write(f"01/Mar/2026 00:05 {name} {half}\r\n02/Mar/2026 23:59 {half}\n".encode())


def has_landed(lake, halves):
    if any(name.endswith(".tmp") for name in lake.files()):
        return False
    total = sum(records.total() for records in contents(lake, COUNTER).values())
    return total == halves * (27 + 21 + 3 + 24 + 4 + 6)


def test_a_move_halfway(outfall, kafka, hdfs_lake, tmp_path):
    topic = kafka.topic(2)
    keys = AGENT + "".join(EACH_SINK.replace("NAME", sink) for sink in SINKS)
    configs = {}
    for name in ("moved", "stayed"):
        add_files(tmp_path / name, "first")
        places = {"lake": hdfs_lake / name, "files": tmp_path / name, "group": unique_name()}
        configs[name] = agent_file(
            tmp_path / f"{name}.conf", "a1", keys, brokers=kafka.address, topic=topic.name, **places
        )
    send_messages(topic, b"first")
    with flume(configs["moved"], "a1") as wait:
        wait(lambda: has_landed(hdfs_lake / "moved", 1), "Flume's first half")

    send_messages(topic, b"second")
    for name in configs:
        add_files(tmp_path / name, "second")
    topology = tmp_path / "imported.yaml"
    topology.write_bytes(outfall.run("import", configs["moved"]).stdout)
    outfall.run("run", topology, "--drain")
    with flume(configs["stayed"], "a1") as wait:
        wait(lambda: has_landed(hdfs_lake / "stayed", 2), "all of Flume's records")

    assert contents(hdfs_lake / "moved", COUNTER) == contents(hdfs_lake / "stayed", COUNTER)
    left = [sorted(path.name for path in (tmp_path / name).glob("spool/*")) for name in configs]
    assert left[0] == left[1]


def test_a_spooled_file_that_flume_has_begun(outfall, hdfs_lake, tmp_path):
    lines = log_lines(250)
    write_lines(tmp_path / "spool/big.log", lines)
    keys = """
sources = r
channels = c
sources.r.type = spooldir
sources.r.spoolDir = <files>/spool
sources.r.batchSize = 50
sources.r.channels = c
channels.c.type = memory
channels.c.capacity = 100
channels.c.keep-alive = 0
"""
    # With no sink, it reads until its channel is full.
    config = agent_file(tmp_path / "a1.conf", "a1", keys, files=tmp_path)
    with flume(config, "a1") as wait:
        wait(lambda: "channel is full" in config.with_suffix(".log").read_text(), "a full channel")

    keys += "sinks = k\nsinks.k.type = hdfs\nsinks.k.channel = c\nsinks.k.hdfs.path = <lake>\n"
    keys += (
        "sinks.k.hdfs.fileType = DataStream\nsinks.k.hdfs.rollSize = 0\nsinks.k.hdfs.rollCount = 0"
    )
    agent_file(config, "a1", keys, files=tmp_path, lake=hdfs_lake)
    topology = tmp_path / "imported.yaml"
    topology.write_bytes(outfall.run("import", config).stdout)
    outfall.run("run", topology, "--drain")
    assert [hdfs_lake.stored(name) for name in hdfs_lake.files()] == [as_lines(lines[100:])]
    assert (tmp_path / "spool/big.log.COMPLETED").exists()
