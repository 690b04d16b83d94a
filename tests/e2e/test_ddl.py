"""What `outfall ddl` prints. Spark runs such statements in tests/spark."""

import pytest

from support.tables import add_file


@pytest.fixture
def topology(outfall, tmp_path):
    def write(records=(), parse="json", **sink):
        spout = {"type": "files", "url": add_file(tmp_path / "in", records)}
        bolt = {"type": "files", "input": "in", "url": tmp_path / "lake", **sink}
        spouts = {"in": {**spout, "parse": parse} if parse else spout}
        return outfall.topology(spouts=spouts, bolts={"my-lake": bolt})

    return write


def ddl(outfall, *arguments):
    lines = outfall.run("ddl", *arguments).stdout.decode().splitlines()
    return " ".join(line.strip() for line in lines if line and not line.startswith("--"))


def test_a_given_schema_needs_no_run(outfall, topology, tmp_path):
    schema = {
        "id": "long",
        "at": "datetime",
        "tags": ["string"],
        "geo": {"a b": "json"},
        "dt": "date",
    }
    path = topology(format="parquet", schema=schema, partition="id={id}/dt=%F")
    columns = "( `at` {}, `tags` array<string>, `geo` struct<`a_b`:string>, `dt_2` date )"
    keys, location = (
        "PARTITIONED BY (`id` bigint, `dt` string)",
        f"LOCATION 'file://{tmp_path}/lake'",
    )

    assert ddl(outfall, path) == (
        f"CREATE EXTERNAL TABLE IF NOT EXISTS `my_lake` {columns.format('timestamp')} {keys} "
        f"STORED AS PARQUET {location}; MSCK REPAIR TABLE `my_lake`;"
    )
    assert ddl(outfall, path, "--dialect", "spark", "--table", "db.t") == (
        f"CREATE EXTERNAL TABLE IF NOT EXISTS `db`.`t` {columns.format('timestamp_ntz')} "
        f"USING parquet {keys} {location}; MSCK REPAIR TABLE `db`.`t`;"
    )
    assert not (tmp_path / "lake").exists()


@pytest.mark.parametrize("format_", ["parquet", "avro", "json"])
def test_inferred_columns_need_a_run(outfall, topology, format_):
    path = topology([{"id": 1}, {"tags": [1.5]}], format=format_, codec="zstd")
    assert "none has landed" in outfall.run("ddl", path, expect=1).error

    outfall.run("run", path)

    assert "( `id` bigint, `tags` array<double> )" in ddl(outfall, path)
    assert "MSCK" not in ddl(outfall, path)


def test_a_table_for_each_directory(outfall, topology, tmp_path):
    records = [
        {"database": "a_b", "table": "c", "x": 1},
        {"database": "a", "table": "b_c", "x": ""},
    ]
    path = topology(records, format="parquet", partition="{database}/{table}/dt=%F")
    outfall.run("run", path)

    first, _, second, _, _ = ddl(outfall, path).split(";")

    assert all(part in first for part in ["`a_b_c` (", "`x` string", f"{tmp_path}/lake/a/b_c'"])
    assert all(part in second for part in ["`a_b_c_2` (", "`x` bigint", f"{tmp_path}/lake/a_b/c'"])


def test_directories_without_keys_are_added_one_by_one(outfall, topology, tmp_path):
    records = [{"city": "it's;${x}", "at": "2026-03-01"}]
    path = topology(records, format="parquet", partition="%Y/{city}", time={"field": "at"})
    outfall.run("run", path)

    assert ddl(outfall, path).endswith(
        r"ALTER TABLE `my_lake` ADD IF NOT EXISTS "
        r"PARTITION (`year`='2026', `city`='it\'s\073\044{x}') "
        rf"LOCATION 'file://{tmp_path}/lake/2026/it%27s\073\044%7Bx}}';"
    )


@pytest.mark.parametrize(
    ("format_", "dialect", "expected"),
    [
        (
            {"type": "delimited", "delimiter": "tab"},
            "hive",
            r"TERMINATED BY '\011' ESCAPED BY '\\'",
        ),
        ({"type": "delimited", "escape": "none"}, "hive", "TERMINATED BY ',' STORED AS TEXTFILE"),
        ({"type": "csv", "header": True}, "hive", "'skip.header.line.count'='1'"),
        ({"type": "csv"}, "spark", "( `n` bigint, `s` string ) USING csv"),
        ({"type": "json"}, "spark", "( `n` bigint, `s` string ) USING json"),
    ],
)
def test_text_formats(outfall, topology, format_, dialect, expected):
    path = topology(format={**format_, "fields": ["n", "s"]}, schema={"n": "long"})

    assert expected in ddl(outfall, path, "--dialect", dialect)


def test_raw_records_are_whole_lines(outfall, topology):
    printed = ddl(outfall, topology(parse=None))

    assert "( `value` string )" in printed
    assert "'serialization.last.column.takes.rest'='true'" in printed


def test_what_hive_cannot_read_is_refused(outfall, topology):
    path = topology(format={"type": "delimited", "fields": ["a"], "record_delimiter": "|"})

    assert "no table for 'my-lake': Hive reads only" in outfall.run("ddl", path, expect=1).error
