"""Which directory a record lands in."""

from datetime import UTC, datetime, timedelta

import pytest

from support.records import log_lines, millis, write_lines

HIVE_DEFAULT = "__HIVE_DEFAULT_PARTITION__"
TIMES = {
    b"a": "2024-02-29T15:59:59.999Z",
    b"b": "2024-02-29T16:00:00Z",
    b"c": "2024-02-29T23:59:59.999Z",
    b"d": "2024-03-01T00:00:00Z",
    b"e": "2024-02-29T15:00:00Z",
}


def today():
    return f"dt={datetime.now(UTC):%Y-%m-%d}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            ["--partition", "day"],
            {"dt=2024-02-29": [b"a", b"b", b"c", b"e"], "dt=2024-03-01": [b"d"]},
        ),
        (
            ["--partition", "hour"],
            {
                "dt=2024-02-29/ht=15": [b"a", b"e"],
                "dt=2024-02-29/ht=16": [b"b"],
                "dt=2024-02-29/ht=23": [b"c"],
                "dt=2024-03-01/ht=00": [b"d"],
            },
        ),
        (
            ["--partition", "day", "--time-zone", "Asia/Shanghai"],
            {"dt=2024-02-29": [b"a", b"e"], "dt=2024-03-01": [b"b", b"c", b"d"]},
        ),
    ],
    ids=["day", "hour", "time_zone"],
)
def test_by_the_time_of_the_record(outfall, topic, hdfs_lake, options, expected):
    topic.send({"value": value, "timestamp": millis(when)} for value, when in TIMES.items())
    outfall.run("land", topic, hdfs_lake, "--drain", *options, env={"TZ": "America/Denver"})

    assert hdfs_lake.partitions() == expected


def test_by_a_template_of_fields_and_time(outfall, kafka, local_lake):
    topic = kafka.topic(partitions=2)
    topic.fill([b"a", b"b"], key="Oslo", timestamp=millis("2024-03-05T00:00:00Z"))
    template = "{topic}/p={partition}/city={key}/%Y/%m"
    outfall.run("land", topic, local_lake, "--drain", "--partition", template)

    assert local_lake.partitions() == {
        f"{topic.name}/p=0/city=Oslo/2024/03": [b"a"],
        f"{topic.name}/p=1/city=Oslo/2024/03": [b"b"],
    }


@pytest.mark.parametrize(
    ("timestamp", "options"),
    [(millis("2020-01-01T00:00:00Z"), ["--time", "arrival"]), (-1, [])],
    ids=["asked_for", "record_has_no_time"],
)
def test_by_arrival_time(outfall, topic, local_lake, timestamp, options):
    topic.fill([b"a"], timestamp=timestamp)
    before = today()
    outfall.run("land", topic, local_lake, "--drain", "--partition", "day", *options)

    assert local_lake.partitions() in ({before: [b"a"]}, {today(): [b"a"]})


def test_lines_of_a_file_land_under_their_arrival_time(outfall, tmp_path, local_lake):
    source = write_lines(tmp_path / "a.log", [b"a"])
    before = today()
    outfall.run("land", source, local_lake, "--partition", "day")

    assert local_lake.partitions() in ({before: [b"a"]}, {today(): [b"a"]})


def test_values_are_named_as_hive_names_them(outfall, topic, lake):
    names = {
        None: HIVE_DEFAULT,
        "": HIVE_DEFAULT,
        "..": "..",
        "a/b": "a%2Fb",
        "../../out": "..%2F..%2Fout",
        "100%Y": "100%25Y",
        "a:b=c#d": "a%3Ab%3Dc%23d",
        "{key}": "%7Bkey}",
        "tab\tnul\0": "tab%09nul%00",
        "São Paulo+北京": "São Paulo+北京",
    }
    topic.send({"key": key, "value": repr(key)} for key in names)
    outfall.run("land", topic, lake, "--drain", "--partition", "k={key}")

    landed = {value: place for place, values in lake.partitions().items() for value in values}
    assert landed == {repr(key).encode(): f"k={name}" for key, name in names.items()}


def test_any_value_gets_its_own_visible_directory_inside_the_destination(outfall, topic, lake):
    keys = [".", "..", "../..", "/", ".hidden", "_hidden", ".outfall", None, b"\xff\xfe"]
    keys += ["x" * 300, "x" * 299 + "y", "/" * 300, "北" * 100]
    topic.send({"key": key, "value": repr(key)} for key in keys)
    inner = lake / "inner"
    outfall.run("land", topic, inner, "--drain", "--partition", "{key}")

    inner.assert_landed(repr(key).encode() for key in keys)
    assert {name.split("/")[0] for name, _, _ in lake.entries()} == {"inner"}
    directories = inner.partitions()
    assert len(directories) == len(keys)
    assert all("/" not in name and name != "." for name in directories)


def test_a_thousand_values_fit_the_memory_in_whole_files(outfall, topic, local_lake):
    # More data than memory, dealt out in turn, so that no value's file can be finished early.
    records = [line * 10 for line in log_lines(300_000)]
    topic.send({"key": str(n % 1000), "value": record} for n, record in enumerate(records))
    options = ["--partition", "k={key}", "--codec", "snappy", "--memory", "256MB"]
    run = outfall.run("land", topic, local_lake, "--drain", *options)

    assert run.peak_memory < 300 << 20
    assert len(local_lake.files()) <= 1100
    landed = local_lake.partitions()
    assert len(landed) == 1000
    assert [n for n in range(1000) if landed[f"k={n}"] != records[n::1000]] == []


def test_a_month_of_backlog_gives_a_file_an_hour(outfall, kafka, hdfs_lake):
    topic = kafka.topic(partitions=4)
    start, records = datetime(2024, 4, 1, tzinfo=UTC), log_lines(720 * 200)
    first = millis(start.isoformat())
    topic.send({"value": line, "timestamp": first + n * 18_000} for n, line in enumerate(records))
    options = ["--partition", "hour", "--codec", "gzip", "--memory", "256MB"]
    run = outfall.run("land", topic, hdfs_lake, "--drain", *options)

    assert run.peak_memory < 300 << 20
    assert len(hdfs_lake.files()) <= 800
    assert hdfs_lake.partitions() == {
        f"{start + timedelta(hours=hour):dt=%Y-%m-%d/ht=%H}": records[hour * 200 : (hour + 1) * 200]
        for hour in range(720)
    }


def test_partitions_beyond_max_open_files_are_spilled(outfall, topic, lake):
    records = log_lines(20_000)
    topic.send({"key": str(n % 10), "value": record} for n, record in enumerate(records))
    options = ["--partition", "k={key}", "--max-open-files", 2, "--codec", "lz4"]
    outfall.run("land", topic, lake, "--drain", *options)

    lake.assert_landed(records)
    in_files = {name.split("/")[0]: lake.read(name) for name in lake.files()}
    assert in_files == {f"k={n}": records[n::10] for n in range(10)}
