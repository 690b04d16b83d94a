"""The commands, as a user meets them: help, flags, errors, exit statuses, signals and output."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.records import CODECS, as_lines, log_lines, write_lines
from support.waiting import wait_until

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = ["land", "run", "check", "cat", "ddl", "status", "verify", "seek", "import", "retry"]
COMMANDS += ["submit", "list", "kill"]
LINES = log_lines(100)


@pytest.fixture
def logs(tmp_path):
    return write_lines(tmp_path / "logs/web.log", LINES).parent


def files_topology(outfall, spouts=("in",), name="test", **sink):
    return outfall.topology(
        name,
        spouts={spout: {"type": "files", "url": "logs"} for spout in spouts},
        bolts={"out": {"type": "files", "input": list(spouts), "url": "lake", **sink}},
    )


def assert_one_line(run, *parts):
    assert run.stdout == b""
    assert run.stderr.count("\n") == 1
    assert run.stderr.startswith("outfall: ")
    for part in parts:
        assert part in run.stderr


def test_no_arguments_print_help(outfall):
    text = outfall.run().stdout.decode()
    assert text == outfall.run("--help").stdout.decode()
    assert re.findall(r"^  (\w+) +[A-Z]", text, re.MULTILINE) == COMMANDS
    assert re.fullmatch(rb"outfall \d+\.\d+\.\d+\n", outfall.run("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(outfall, command):
    text = outfall.run(command, "--help").stdout.decode()
    assert f"Usage: outfall {command} " in text
    assert f"Examples:\n  outfall {command} " in text
    assert text == outfall.run("help", command).stdout.decode()


def test_the_reference_page_is_current(outfall):
    page = outfall.run("reference").stdout.decode()
    assert (DOCS / "reference.md").read_text() == page, (
        "build/outfall reference > docs/reference.md"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lnad logs lake", "did you mean 'land'?"),
        ("land logs", "DEST is missing"),
        ("land logs lake more", "too many arguments"),
        ("land logs lake --codek zstd", "did you mean '--codec'?"),
        ("land logs lake --time_zone=UTC", "did you mean '--time-zone'?"),
        ("land logs lake --codec zsdt", "--codec: unknown value 'zsdt'; did you mean 'zstd'?"),
        ("land logs lake --codec", "--codec"),
        ("land logs lake --user --drain", "--user: needs a value"),
        ("land logs lake --codec lz4 --codec zstd", "--codec: is given twice"),
        ("land logs lake --rotate sise=1MB", "did you mean 'size'?"),
        ("land logs lake --memory 1MB", "--memory: must be at least 32MB"),
        ("land logs lake --parallelism 0", "--parallelism: '0'"),
        ("land logs lake --until 2026-03-01", "--until: is not an option of a files source"),
        ("land kafka://{dead}/t lake --watch", "--watch: is not an option of a kafka source"),
        ("land gopher://{dead}/logs lake", "SOURCE: cannot read 'gopher://"),
        ("land logs gopher://{dead}/lake", "gopher://"),
        ("land logs ./logs/", "DEST: is also the source"),
        ("run missing.yaml", "cannot read missing.yaml: No such file"),
        ("check logs", "cannot read logs: Is a directory"),
        ("check logs/web.log", "is not a topology"),
        ("cat", "URL... is missing"),
        ("seek lake t/0", "--to is missing"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(outfall, logs, dead_address, words, message):
    assert_one_line(outfall.run(*words.format(dead=dead_address).split(), expect=2), message)
    assert sorted(os.listdir(logs.parent)) == [".runs", "logs"]


def test_land_sums_up_and_then_lands_only_what_is_new(outfall, logs, lake):
    first = outfall.run("land", logs, lake, "--codec", "zstd", "--rotate", "records=40")
    assert first.stdout == b""
    assert re.search(r"Landed 100 records in .* stored in 3 files\.\n$", first.stderr)
    assert "\r" not in first.stderr
    assert "Nothing new" in outfall.run("land", logs, lake).stderr
    lake.assert_landed(LINES)


def test_paths_stay_text(outfall, tmp_path):
    write_lines(tmp_path / "[a,b]/web.log", LINES)
    outfall.run("land", "--", "[a,b]", "-${lake} %Y")
    assert (tmp_path / "-${lake} %Y/.outfall/land").is_dir()
    assert outfall.run("cat", "--", "-${lake} %Y", "[a,b]").stdout == as_lines(LINES * 2)


def test_a_flag_may_be_yaml(outfall, logs, tmp_path):
    outfall.run("land", logs, "lake", "--on-rotate", "{command: [sh, -c, 'touch a,b=c']}")
    assert (tmp_path / "a,b=c").exists()


def test_rejects_exit_3_and_are_pointed_to(outfall, topic, local_lake):
    topic.fill([b"good", b"\xff\x00\nbinary"])
    run = outfall.run("land", topic, local_lake, "--drain", expect=3)
    assert "Landed 1 record " in run.stderr
    assert f"Rejected 1 record, kept with the reasons in {local_lake.state}/rejected" in run.stderr
    assert len(local_lake.rejected()) == 1
    assert outfall.status(local_lake)["rejected"] == 1


def test_an_unreadable_file_exits_1_after_the_rest_has_landed(outfall, logs, local_lake):
    (logs / "bad.gz").write_bytes(b"this is not gzip\n")
    run = outfall.run("land", logs, local_lake, expect=1)
    assert "bad.gz" in run.stderr
    local_lake.assert_landed(LINES)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_commits_and_publishes(outfall, logs, local_lake, how):
    run = outfall.start("land", logs, local_lake, "--watch", "--sync", "records=1")
    run.wait_for(lambda: local_lake.count() == len(LINES), "the records")
    assert "Landed 100 records" in run.stop(how).stderr
    local_lake.assert_landed(LINES)


def test_a_second_signal_exits_at_once(outfall, logs, tmp_path):
    stuck = "touch started; while [ -e started ]; do sleep 0.1; done"
    run = outfall.start(
        "land", logs, "lake", "--on-rotate", json.dumps({"command": ["sh", "-c", stuck]})
    )
    try:
        run.wait_for((tmp_path / "started").exists, "the action")
        wait_until(lambda: run.process.terminate() or run.process.poll() is not None, "the exit")
    finally:
        (tmp_path / "started").unlink(missing_ok=True)
    assert "exiting at once" in run.finish(expect=1).error


def test_a_terminal_gets_a_progress_line_that_the_summary_replaces(outfall, logs, tmp_path):
    terminal, stderr = pty.openpty()
    command = [outfall.binary, "land", logs, tmp_path / "lake", "--watch"]
    with subprocess.Popen(command, stderr=stderr) as process:
        os.close(stderr)
        shown = b""
        try:
            while b"100 records  " not in shown:
                shown += os.read(terminal, 4096)
        finally:
            process.terminate()
        while not shown.endswith(b"file.\r\n"):
            shown += os.read(terminal, 4096)
    os.close(terminal)
    assert process.returncode == 0
    assert b"\r\x1b[KLanded 100 records" in shown


def test_the_documented_topology_runs(outfall, topic, hdfs_lake, tmp_path):
    text = (DOCS / "topology.md").read_text().split("```yaml\n")[1].split("```")[0]
    text = text.replace("[access]", f"[{topic.name}]")
    (tmp_path / "access-logs.yaml").write_text(text)
    topology = ["access-logs.yaml", "--set", f"dest={hdfs_lake}"]
    topic.fill(LINES)

    assert b"access-logs is ready" in outfall.run("check", *topology).stdout
    assert hdfs_lake.entries() == []
    assert_one_line(outfall.run("status", *topology, expect=1), "has not run yet")

    outfall.run("run", *topology, "--drain")
    assert hdfs_lake.records() == LINES
    assert outfall.run("cat", hdfs_lake, "--user", "flume").stdout == as_lines(LINES)
    status = json.loads(outfall.run("status", *topology, "--json").stdout)
    assert status["state"] == f"{hdfs_lake}/.outfall/access-logs"
    assert status["spouts"][0]["lag"] == {"records": 0, "seconds": 0}

    (tmp_path / "access-logs.yaml").write_text(text.replace("codec", "codek"))
    assert outfall.run("run", *topology, expect=2).error in (DOCS / "topology.md").read_text()


def test_check_names_what_is_wrong(outfall, logs, dead_address):
    assert_one_line(outfall.run("check", files_topology(outfall, input="im"), expect=2), "'im'")
    unreachable = files_topology(outfall, url=f"hdfs://{dead_address}/lake")
    assert_one_line(outfall.run("check", unreachable, expect=1), dead_address)


def test_errors_hide_secrets(outfall, logs, tmp_path, dead_address):
    run = outfall.run("land", f"gopher://ann:hunter2@{dead_address}/x", "lake", expect=2)
    assert_one_line(run, "ann:***@")
    (tmp_path / "secret").write_text("hunter2\n")
    run = outfall.run("check", files_topology(outfall, codec="${file:secret}"), expect=2)
    assert_one_line(run, "'***'")


@pytest.mark.parametrize("codec", CODECS)
def test_cat_reads_each_codec(outfall, logs, codec):
    outfall.run("land", logs, "lake", "--codec", codec)
    assert outfall.run("cat", "lake").stdout == as_lines(LINES)


def test_cat_goes_in_name_order_without_hidden_names(outfall, tmp_path):
    for name in ["b", "a/z", "c.index", "a/y", "_SUCCESS", ".hidden/x", "d.lzo.index"]:
        write_lines(tmp_path / "lake" / name, [name.encode()])
    (tmp_path / "lake/a/loop").symlink_to("..")
    assert outfall.run("cat", "lake").stdout == b"a/y\na/z\nb\nc.index\n"
    assert outfall.run("cat", "lake/.hidden", "lake/b").stdout == b".hidden/x\nb\n"


def test_cat_names_bad_files_and_prints_the_rest(outfall, logs):
    (logs / "cut.gz").write_bytes(gzip.compress(b"")[:-4])
    run = outfall.run("cat", "missing", logs, expect=1)
    assert run.stdout == as_lines(LINES)
    missing, damaged = run.stderr.splitlines()
    assert "missing: no such file" in missing
    assert "cut.gz" in damaged


def test_cat_ends_quietly_when_its_reader_leaves_but_not_on_a_full_disk(outfall, tmp_path):
    lines = log_lines(20_000)
    command = [outfall.binary, "cat", write_lines(tmp_path / "big.log", lines)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == lines[0] + b"\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    with open("/dev/full", "wb") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 1
    assert b"No space left" in result.stderr


def test_status_shows_positions_and_lag(outfall, topic, lake):
    topic.fill(LINES)
    outfall.run("land", topic, lake, "--drain", "--file-name", "{sequence}.txt")
    topic.fill(log_lines(7, "late"), timestamp=1_000_000_000_000)

    status = outfall.status(lake)
    assert (status["records"], status["workers"], status["last_error"]) == (100, [], None)
    (spout,) = status["spouts"]
    (split,) = spout["splits"]
    assert split["name"].startswith(f"{topic.name}/0@")
    assert (split["position"], split["lag"]["records"]) == (100, 7)
    assert split["lag"]["seconds"] > 20 * 365 * 86400
    assert re.search(rb"\nLag +7 records", outfall.run("status", lake.state).stdout)


def test_status_survives_an_unreachable_source(outfall, topic, dead_address):
    topic.fill(LINES)
    spouts = {"in": topic.spout(brokers="${brokers}")}
    path = outfall.topology(
        spouts=spouts, bolts={"out": {"type": "files", "input": "in", "url": "lake"}}
    )
    outfall.run("run", path, "--set", f"brokers={topic.broker.address}", "--drain")
    text = outfall.run("status", path, "--set", f"brokers={dead_address}").stdout.decode()
    assert re.search(rf"\nLag +unknown: .*{dead_address}", text)
    assert re.search(r"/0@\S+ +100\n", text)


def test_status_tells_live_workers_from_dead_ones(outfall, logs, local_lake):
    run = outfall.start(
        "land", logs, local_lake, "--watch", "--commit-every", "50ms", "--rotate", "every=50ms"
    )
    run.wait_for(local_lake.files, "a file")
    (worker,) = outfall.status(local_lake)["workers"]
    assert (worker["pid"], worker["alive"]) == (run.process.pid, True)
    run.kill()
    assert re.search(rb"Worker .* dead", outfall.run("status", local_lake).stdout)


def test_status_finds_the_ledger_or_says_why_not(outfall, logs):
    assert_one_line(outfall.run("status", "lake", expect=1), "no such file")
    assert_one_line(outfall.run("status", logs, expect=1), "holds no ledger")
    outfall.run("run", files_topology(outfall, name="one"))
    assert outfall.status("lake")["state"].endswith("/.outfall/one")
    outfall.run("run", files_topology(outfall, name="two"), "--fresh")
    assert_one_line(outfall.run("status", "lake", expect=2), "/.outfall/one, ", "/.outfall/two")


def test_seek_skips_and_repeats_kafka_records(outfall, topic, local_lake):
    topic.fill(LINES)
    outfall.run("land", topic, local_lake, "--drain")
    seek = ["seek", local_lake, f"{topic.name}/0", "--to"]
    topic.fill(log_lines(5, "skipped"))
    assert b"from 100 to 105: skipping 5 offsets" in outfall.run(*seek, "latest").stdout
    assert b"already at 105" in outfall.run(*seek, "latest").stdout
    last = topic.fill([b"last"])
    outfall.run("land", topic, local_lake, "--drain")
    local_lake.assert_landed(LINES + last)

    assert b"1 offset will land again" in outfall.run(*seek, "105").stdout
    outfall.run("land", topic, local_lake, "--drain")
    local_lake.assert_landed(LINES + last + last)
    assert outfall.status(local_lake)["seeks"] == 2


def test_seek_finds_a_file_by_its_path(outfall, logs, local_lake):
    write_lines(logs / "old@web", [b"old"])
    topology = files_topology(outfall, spouts=["a", "b"])
    outfall.run("run", topology)
    seek = ["seek", topology, "--to", "earliest"]
    assert_one_line(outfall.run(*seek, logs / "old", expect=2), "has no split")
    assert_one_line(outfall.run(*seek, "logs/old@web", expect=2), "--spout a", "--spout b")
    assert b"4 bytes will land again" in outfall.run(*seek, "logs/old@web", "--spout", "b").stdout
    outfall.run("run", topology)
    assert sorted(local_lake.records()) == sorted(LINES * 2 + [b"old"] * 3)
