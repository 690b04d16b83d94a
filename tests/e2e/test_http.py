"""Metrics, health, the verdict, alert rules and JSON logs. test_page.py has the browser."""

import gzip
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from devtools.paths import BUILD, ROOT
from support.link import Link
from support.records import log_lines, write_lines
from support.site import Site
from support.waiting import PATIENCE_SECONDS

ALERTS = ROOT / "packaging" / "alerts.yml"
OFTEN = ["--rotate", "every=200ms"]
SLOW_BOLT = """
import pystorm, time
class Slow(pystorm.Bolt):
    def process(self, _): time.sleep(0.05)
Slow().run()
"""
IMPATIENT = ["--http", "0", "--stall-after", "1s"]


def promtool(*arguments, text=None):
    command = [BUILD / "packages/usr/bin/promtool", *arguments]
    result = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def drops(tmp_path):
    (tmp_path / "drops").mkdir()
    return tmp_path / "drops"


@pytest.fixture
def watch(outfall, drops):
    """Starts a landing that stays up."""
    return lambda *flags, lake="lake": outfall.start("land", drops, lake, "--watch", *flags)


def drop(folder, name, records):
    write_lines(folder.parent / name, records).rename(folder / name)


def test_metrics_count_what_landed(outfall, topic, tmp_path):
    good = topic.fill([b'{"n": %d}' % n for n in range(1000)])
    bad = topic.fill([b"{broken"] * 3)
    site = Site(outfall.start("land", topic, "lake", "--parse", "json", *OFTEN, "--http", "0"))
    site.wait_for_metric("outfall_committed_records_total", 1003)
    site.wait_for_metric("outfall_lag_records kafka", 0)

    def published():
        return list((tmp_path / "lake").glob("[!._]*"))

    site.run.wait_for(
        lambda: sum(f.read_bytes().count(b"\n") for f in published()) == 1000, "files"
    )
    files = published()
    site.wait_for_metric("outfall_published_files_total", len(files))
    metrics = site.metrics()
    expected = {
        "outfall_read_records_total": 1003,
        "outfall_read_bytes_total": sum(map(len, good + bad)),
        "outfall_rejected_records_total": 3,
        "outfall_component_rejects_total kafka": 3,
        "outfall_component_records_total kafka": 1003,
        "outfall_component_records_total lake": 1000,
        "outfall_stored_bytes_total": sum(file.stat().st_size for file in files),
        "outfall_uncommitted_records": 0,
        "outfall_memory_limit_bytes": 256 << 20,
        "outfall_healthy": 1,
    }
    assert {name: metrics[name] for name in expected} == expected
    assert 1 << 20 < metrics["process_resident_memory_bytes"] < 1 << 30

    text = site.get("/metrics")[1]
    promtool("check", "metrics", text=text)
    for name in re.findall(r"\b(?:outfall|process)_\w+", ALERTS.read_text()):
        assert f"\n{name}{{" in text
    documented = (ROOT / "docs" / "operating.md").read_text()
    assert [n for n in re.findall(r"# TYPE (\w+)", text) if f"`{n}`" not in documented] == []
    site.run.stop(expect=3)


def test_lag_counts_what_is_not_committed(outfall, kafka):
    topic = kafka.topic(partitions=3)
    topic.fill(log_lines(600), timestamp=1_000_000)
    site = Site(outfall.start("land", topic, "lake", "--rotate", "every=1h", "--http", "0"))
    site.wait_for_metric("outfall_uncommitted_records", 600)
    site.wait_for_metric("outfall_lag_records kafka", 600)
    assert site.metrics()["outfall_lag_seconds kafka"] > 50 * 365 * 86400
    site.wait_for_verdict("^Idle")


def test_series_do_not_grow_with_files_or_partitions(watch, drops):
    for n in range(300):
        write_lines(drops / f"{n}.json", [b'{"n": %d}' % n])
    flags = ["--parse", "json", "--partition", "n={n}", "--ready", "age=0s", *OFTEN]
    site = Site(watch(*flags, "--http", "0"))
    site.wait_for_metric("outfall_published_files_total", 300)
    site.wait_for_metric("outfall_lag_records files", 0)
    assert len(site.metrics()) < 50
    assert len(site.status()["files"]) == 20


def test_alert_rules():
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", ROOT / "tests" / "e2e" / "alerts_test.yml")


def test_silence_is_healthy(outfall, topic):
    topic.fill(log_lines(3))
    site = Site(outfall.start("land", topic, "lake", *OFTEN, "--http", "0", "--stall-after", "2s"))
    site.wait_for_metric("outfall_committed_records_total", 3)
    site.run.wait_for(lambda: site.metrics()["outfall_commit_age_seconds"] > 8, "long silence")
    site.wait_for_health(200, "^ok$")
    assert site.metrics()["outfall_committed_records_total"] == 3


def test_a_locked_database_stalls_commits(outfall, sqlite, drops):
    writer = {"type": "sql", "input": "lines", "url": sqlite.url, "table": "lines"}
    spout = {"type": "files", "url": drops, "watch": True, "ready": {"age": "0s"}}
    topology = outfall.topology(
        state="state",
        commit_every="100ms",
        http=0,
        stall_after="1s",
        spouts={"lines": spout},
        bolts={"table": writer},
    )
    site = Site(outfall.start("run", topology))
    drop(drops, "first", log_lines(5))
    site.wait_for_metric("outfall_committed_records_total", 5)
    with closing(sqlite.connect()) as holder:
        holder.execute("BEGIN IMMEDIATE")
        drop(drops, "second", log_lines(5))
        site.wait_for_health(503, "a commit has been under way")
        assert site.metrics()["outfall_healthy"] == 0
        site.run.wait_for(lambda: site.status()["verdict"]["bottleneck"] == "table", "the blame")
    site.wait_for_metric("outfall_committed_records_total", 10)
    site.wait_for_health(200)


@pytest.mark.parametrize("source", ["silent", "busy"])
def test_health_follows_an_outage_of_hdfs(outfall, topic, hdfs_lake, source):
    with Link(urlsplit(hdfs_lake.url).port) as link:
        url = f"hdfs://localhost:{link.port}{hdfs_lake.path}"
        records = topic.fill(log_lines(10, "before"))
        site = Site(outfall.start("land", topic, url, *OFTEN, *IMPATIENT))
        site.wait_for_metric("outfall_committed_records_total", 10)
        site.wait_for_metric("outfall_lag_records kafka", 0)
        link.cut()
        if source == "busy":
            records += topic.fill(log_lines(20, "during"))
            site.wait_for_metric("outfall_lag_records kafka", 20)
        site.wait_for_health(503)
        site.run.wait_for(lambda: str(link.port) in str(site.status()["errors"]), "the cause")
        link.restore()
        hdfs_lake.wait_for(site.run, len(records))
        site.wait_for_health(200)
        site.run.stop()
    hdfs_lake.assert_landed(records)


def flood(outfall, env=None, bolts=None, **sink):
    """Random records, as fast as they are taken."""
    bolts = bolts or {}
    lake = {"type": "files", "input": next(iter(bolts), "words"), "url": "lake", **sink}
    topology = outfall.topology(
        memory="32MB", spouts={"words": {"type": "random"}}, bolts={**bolts, "lake": lake}
    )
    return Site(outfall.start("run", topology, "--http", "0", env=env))


def test_the_verdict_names_a_slow_disk(outfall, disk_fault):
    site = flood(outfall, env=disk_fault("write", "*/.outfall-staging/*", -1))
    site.wait_for_verdict("'lake' spends .* waiting for writes to .*/lake")
    site.run.wait_for(lambda: site.status()["components"][0]["shares"]["held_up"] > 0.5, "pressure")


def test_the_verdict_names_slow_compression(outfall):
    flood(outfall, codec="bzip2").wait_for_verdict("'lake' spends .* waiting for compression")


def test_the_verdict_names_a_slow_child_process(outfall):
    command = [sys.executable, "-c", SLOW_BOLT]
    slow = {"type": "shell", "input": "words", "command": command, "output": ["word"]}
    site = flood(outfall, bolts={"slow": slow})
    site.wait_for_verdict("'slow' spends .* waiting for a server, a child process or acks")


def test_a_bare_port_is_on_loopback_and_refuses_foreign_hosts(watch):
    site = Site(watch("--http", "0"))
    assert site.url == f"http://127.0.0.1:{site.port}/"
    for host in ("localhost", "LOCALHOST:8000", f"127.0.0.1:{site.port}", "[::1]:9400"):
        assert site.get("/healthz", Host=host)[0] == 200
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", "["):
        assert site.get("/status.json", Host=host)[0] == 403
    assert site.get("/", "POST")[0] == 405
    assert site.get("/healthz", "HEAD") == (200, "")
    assert site.get("/../page.js")[0] == 404


def test_slow_and_oversized_requests_hold_up_nothing(watch):
    site = Site(watch("--http", "0"))
    with ExitStack() as held:

        def send(request):
            address = ("127.0.0.1", site.port)
            client = held.enter_context(socket.create_connection(address, PATIENCE_SECONDS))
            with suppress(ConnectionError):
                client.sendall(request)
            return client

        def answer(request):
            with suppress(ConnectionError):  # A refusal may reset what is still being sent.
                return send(request).recv(12)[9:]
            return b""

        slow = [send(b"GET /metrics HTTP/1.1\r\nHo") for _ in range(100)]
        assert answer(b"GET /" + b"a" * (8 << 20)) in (b"414", b"")
        assert answer(b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * (1 << 20)) in (b"431", b"")
        body = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n"
        assert answer(body) == b"405"
        assert answer(b"GET /healthz HTTP/1.0\r\n\r\n") == b"200"
        assert slow[0].recv(1) == b""
        send(b"GET")
        site.run.stop()


def test_copies_on_one_host_need_a_range(watch, tmp_path):
    port = Site(watch("--http", "0")).port
    error = watch("--http", port, lake="second").finish(1).error
    assert f"port {port} of 127.0.0.1 is in use" in error
    assert "range" in error
    assert not (tmp_path / "second").exists()
    second = Site(watch("--http", f"localhost:{port}-{min(port + 200, 65535)}", lake="second"))
    assert second.port > port
    assert second.get("/healthz")[0] == 200


def test_the_flag_overrides_the_topology_and_check_takes_no_port(outfall, dead_address):
    topology = outfall.topology(
        http=dead_address,
        spouts={"words": {"type": "random", "count": 1}},
        bolts={"lake": {"type": "files", "input": "words", "url": "lake"}},
    )
    outfall.run("check", topology)
    assert "is in use" in outfall.run("run", topology, expect=1).error
    assert "status page" not in outfall.run("run", topology, "--http", "off").stderr


@pytest.mark.parametrize("address", ["on", "70000", "9-1", "0-9", "::1:80", "http://localhost:80"])
def test_a_bad_address_is_a_usage_error(watch, address):
    assert f"--http: '{address}' is not a port" in watch("--http", address).finish(2).error


def test_no_secret_is_served(outfall, ftp_folder):
    password = urlsplit(ftp_folder.url).password
    ftp_folder.put("a.json", b"x" * 495 + password.encode() + b"\n" + password.encode() + b"\n")
    flags = ["--watch", "--ready", "age=0s", "--parse", "json", *OFTEN, "--http", "0"]
    site = Site(outfall.start("land", ftp_folder.url, "lake", *flags))
    site.wait_for_metric("outfall_rejected_records_total", 2)
    assert [reject["record"] for reject in site.status()["rejects"]] == ["***", "x" * 495 + "***"]
    for path in ("/status.json", "/metrics", "/healthz"):
        assert password not in site.get(path)[1]


def logged(run):
    lines = [json.loads(line) for line in run.stderr.splitlines()]
    assert all(list(line) == ["time", "level", "message"] for line in lines)
    assert all(datetime.fromisoformat(line["time"]).tzinfo == UTC for line in lines)
    return [(line["level"], line["message"]) for line in lines]


def test_json_logs_hold_warnings_the_summary_and_errors(outfall, drops):
    (drops / os.fsdecode(b'"odd"\n\xff.gz')).write_bytes(gzip.compress(b"cut\n" * 99)[:-9])
    write_lines(drops / "good", log_lines(2))
    lines = logged(outfall.run("land", drops, "lake", "--log-format", "json", expect=1))
    assert any(level == "warning" and '"odd"' in message for level, message in lines)
    assert any(level == "info" and message.startswith("Landed") for level, message in lines)

    [(level, message)] = logged(outfall.run("run", "no.yaml", "--log-format", "json", expect=2))
    assert level == "error"
    assert "no.yaml" in message
