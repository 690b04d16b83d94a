"""submit, list and kill on a real Storm cluster."""

import contextlib
import gzip
import json
import os
import random
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

import pyarrow.parquet
import pytest

from devtools.ftp import Vsftpd
from devtools.kerberos import REALM, Kdc
from devtools.paths import ROOT
from devtools.storm import Storm
from support.folders import Folder
from support.records import log_lines, write_lines
from support.topics import unique_name
from support.waiting import wait_until

AUTH = "org.apache.storm.security.auth"
SECRET = "s3cret-of-the-job"


@pytest.fixture(scope="module")
def slow_ftp(tmp_path_factory):
    """Each file takes two seconds, so that a fault finds the workers in the middle of theirs."""
    with Vsftpd(tmp_path_factory.mktemp("ftp"), settings={"local_max_rate": "70000"}) as ftp:
        yield ftp


@pytest.fixture(scope="module")
def storm(tmp_path_factory, slow_ftp):
    with Storm(
        tmp_path_factory.mktemp("storm"),
        variables={"FTP_URL": slow_ftp.url, "ON_THE_WORKER": "there"},
        settings={"nimbus.slots.perTopology": 3},
    ) as cluster:
        yield cluster


class Cluster:
    """The cluster as a user sees it."""

    def __init__(self, outfall, storm):
        self.outfall, self.storm = outfall, storm

    def do(self, *arguments, **options):
        return self.outfall.run(*arguments, "--storm", self.storm.address, **options)

    def listed(self):
        return {one["name"]: one for one in json.loads(self.do("list", "--json").stdout)}

    def errors(self, name):
        return [error["message"] for error in self.listed()[name]["errors"]]

    def processes(self, program="outfall"):
        return {pid for pid, name in self.storm.worker_processes().items() if name == program}

    def wait_for_workers(self, count, without=()):
        wait_until(lambda: len(self.processes() - set(without)) == count, f"{count} workers")
        return sorted(self.processes() - set(without))

    def wait_for_end(self, name):
        wait_until(lambda: self.listed()[name]["status"] == "ended", f"the end of {name}")

    def kill_jvm_of(self, worker):
        os.kill(int(Path(f"/proc/{worker}/stat").read_text().split()[3]), signal.SIGKILL)

    def kill_supervisor(self):
        """Leaves its workers running."""
        os.kill(self.storm.supervisor.pid, signal.SIGKILL)
        wait_until(lambda: not self.storm.supervisor.pid, "the supervisor's death")

    def log(self, name):
        logs = self.storm.directory.glob(f"logs/workers-artifacts/{name}-*/*/worker.log")
        return "".join(log.read_text(errors="replace") for log in logs)

    def assert_hidden(self, name, secret):
        texts = [self.storm.client("conf", name), self.do("list").stdout.decode(), self.log(name)]
        texts += [daemon.log.read_text(errors="replace") for daemon in self.storm.daemons]
        for pid in self.storm.worker_processes():
            with contextlib.suppress(OSError):
                texts.append(Path(f"/proc/{pid}/cmdline").read_text())
        assert '"topology.workers"' in texts[0]
        assert not any(secret in text for text in texts)


@pytest.fixture
def cluster(outfall, storm):
    cluster = Cluster(outfall, storm)
    yield cluster
    storm.start()
    for name in cluster.listed():
        cluster.do("kill", name, "--wait", "0s")
    cluster.wait_for_workers(0)


def few_records(outfall, name="few", **sink):
    bolt = {"type": "files", "input": "in", "url": "hdfs://namenode/lake", **sink}
    return outfall.topology(
        name, spouts={"in": {"type": "random", "count": 5}}, bolts={"out": bolt}
    )


def test_kafka_to_hdfs_is_exact_through_deaths(outfall, cluster, kafka, hdfs_lake):
    topic, group, records = kafka.topic(partitions=6), unique_name(), []
    quick = {"session.timeout.ms": 6000, "heartbeat.interval.ms": 300}
    sink = {"type": "files", "input": "logs", "url": hdfs_lake, "user": "flume"}
    topology = outfall.topology(
        "access.logs",
        commit_every="1s",
        spouts={"logs": topic.spout(group=group, properties=quick, parallelism=1)},
        bolts={"lake": {**sink, "rotate": {"every": "1h"}}},
    )
    state = hdfs_lake / ".outfall/access.logs"

    def send():
        records.extend(topic.fill(log_lines(6000, f"from{len(records)}")))

    def wait_for_commit():
        wait_until(lambda: outfall.committed(state) == len(records), "a commit of all")

    def has_only_live_runs():
        return [worker["alive"] for worker in outfall.status(state)["workers"]] == [True] * 3

    send()
    cluster.do("submit", topology, "--workers", 3)
    wait_until(lambda: len(kafka.busy_members(group)) == 3, "three workers with partitions")
    first, second, _ = cluster.wait_for_workers(3)
    assert cluster.listed()["access_logs"]["workers"] == 3
    assert "already in use" in cluster.do("submit", topology, expect=1).error

    send()
    os.kill(first, signal.SIGKILL)
    cluster.kill_jvm_of(second)
    send()
    cluster.wait_for_workers(3, without=[first, second])
    assert "the process ended, and Storm restarts it" in cluster.errors("access_logs")
    wait_until(has_only_live_runs, "the end of the dead runs")
    cluster.kill_supervisor()
    send()
    wait_for_commit()
    cluster.storm.supervisor.start()

    assert cluster.do("kill", "access.logs").stderr == "Killed access.logs\n"
    assert cluster.listed() == {}
    assert sorted(hdfs_lake.records()) == sorted(records)
    outfall.run("verify", state)


def test_the_ftp_topology_counts_exactly_through_deaths(
    outfall, cluster, slow_ftp, postgres, hdfs_lake
):
    choose, wanted = random.Random(8).randrange, Counter()
    for number in range(72):
        imsis = [f"0460{choose(2000):011}" for _ in range(500)]
        wanted.update(imsis)
        lines = "".join(f"1|2|3|4|{imsi}|135|6|7|8|22|10|{0:0250}\n" for imsi in imsis)
        stored = gzip.compress(lines.encode(), compresslevel=0)
        Folder(slow_ftp.url, slow_ftp.root).put(f"oslo/20260301/{number}.txt.gz", stored)
    name = "subscribers-oslo-20260301"
    values = {"city": "oslo", "date": "20260301", "state": hdfs_lake, "database": postgres.url}
    settings = [word for k, v in values.items() for word in ("--set", f"{k}={v}")]

    def totals():
        made = "imsi_counts" in postgres.tables()
        return dict(postgres.query("SELECT imsi, count FROM imsi_counts")) if made else {}

    # This FTP_URL, which is not the workers', has no such files.
    topology = ROOT / "examples/subscribers.yaml"
    cluster.do("submit", topology, "--workers", 3, *settings, env={"FTP_URL": "ftp://elsewhere"})
    first, second, _ = cluster.wait_for_workers(3)
    wait_until(lambda: b'"RETR ' in slow_ftp.transcript.read_bytes(), "a transfer")
    cluster.kill_supervisor()
    os.kill(first, signal.SIGKILL)
    wait_until(totals, "the first counts")
    cluster.kill_jvm_of(second)
    cluster.storm.supervisor.start()

    cluster.wait_for_end(name)
    assert totals() == wanted
    assert outfall.committed(hdfs_lake) == wanted.total()
    cluster.assert_hidden(name, postgres.password)
    cluster.assert_hidden(name, slow_ftp.password)
    cluster.do("kill", name)


SCRIPT = """
import os, sys
from pystorm import Bolt
from helpers.marks import MARK

class Mark(Bolt):
    def process(self, tup):
        assert "outfall" not in os.environ["LD_LIBRARY_PATH"]
        self.emit([" ".join([tup.values[1], MARK, open("extra.txt").read(), sys.argv[1]])])

Mark().run()
"""


def test_all_is_shipped_and_what_has_ended_is_not_run_again(outfall, cluster, tmp_path):
    logs, lake, project = tmp_path / "logs", tmp_path / "lake", tmp_path / "项目"
    write_lines(logs / "a.log", [b"one", b"two"])
    write_lines(project / "helpers/marks.py", [b"MARK = 'marked'"])
    (project / "helpers/__init__.py").touch()
    (project / "mark.py").write_text(SCRIPT)
    (project / "extra.txt").write_text("extra")
    for file in ("outfall", "outfall-parquet.so", "examples/plugin.so"):
        shutil.copy(outfall.binary.parent / file, project)
    command = [sys.executable, "mark.py", "${env:ON_THE_WORKER}"]
    topology = outfall.topology(
        "shipped",
        plugins=[project / "plugin.so"],
        config={"password": "${password}"},
        spouts={"in": {"type": "files", "url": logs}},
        bolts={
            "measure": {"type": "measure", "input": "in"},
            "mark": {"type": "shell", "input": "measure", "command": command, "output": ["text"]},
            "out": {"type": "files", "input": "mark", "url": lake, "format": "parquet"},
        },
    ).rename(project / "shipped.yaml")

    def landed():
        tables = map(pyarrow.parquet.read_table, lake.glob("*.parquet"))
        return sorted(text for table in tables for text in table["text"].to_pylist())

    # Nothing that was submitted, the program included, is there when the worker starts.
    cluster.kill_supervisor()
    built, outfall.binary = outfall.binary, project / "outfall"
    cluster.do("submit", topology, "--ship", project / "extra.txt", "--set", f"password={SECRET}")
    outfall.binary = built
    shutil.rmtree(project)
    cluster.storm.supervisor.start()

    cluster.wait_for_end("shipped")
    assert landed() == ["one marked extra there", "two marked extra there"]
    assert cluster.errors("shipped") == []
    cluster.assert_hidden("shipped", SECRET)
    (worker,) = cluster.processes()
    mapped = Path(f"/proc/{worker}/maps").read_text().split()
    for library in ("librdkafka", "libarrow"):
        assert {"/resources" in path for path in mapped if library in path} == {True}

    write_lines(logs / "b.log", [b"late"])
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: "is not run again" in cluster.log("shipped"), "the restart")
    assert len(landed()) == 2


def test_errors_show_and_a_stop_commits_first(outfall, cluster, tmp_path, local_lake):
    place = tmp_path / "place"
    logs = write_lines(tmp_path / "logs/a.log", first := log_lines(100)).parent
    topology = outfall.topology(
        "watcher",
        spouts={"in": {"type": "files", "url": logs, "watch": True, "ready": {"age": "0s"}}},
        bolts={
            "out": {
                "type": "files",
                "input": "in",
                "url": f"{local_lake}",
                "user": f"${{file:{place}}}",
                "rotate": {"every": "1h"},
                "sync": {"every": "100ms"},
            }
        },
        commit_every="1h",
    )
    state = local_lake / ".outfall/watcher"

    cluster.do("submit", topology)
    wait_until(lambda: cluster.errors("watcher"), "an error")
    place.write_text("me")
    assert f"cannot read {place}: No such file" in cluster.do("list").stdout.decode()
    assert f"cannot read {place}" in cluster.storm.client("errors", "watcher")

    wait_until(lambda: local_lake.count() == 100, "the first records")
    assert outfall.committed(state) == 0
    cluster.storm.client("deactivate", "watcher")
    wait_until(lambda: outfall.committed(state) == 100, "a commit")
    write_lines(logs / "b.log", second := log_lines(50, "more"))
    cluster.storm.client("activate", "watcher")
    wait_until(lambda: local_lake.count() == 150, "the later records")

    assert cluster.do("kill", "watcher").stderr == "Killed watcher\n"
    assert outfall.committed(state) == 150
    assert sorted(local_lake.records()) == sorted(first + second)


def test_each_refusal_has_its_own_message(outfall, cluster, dead_address):
    def refusal(*arguments, expect=2):
        return cluster.do(*arguments, expect=expect).error

    assert "did you mean 'codec'?" in refusal("submit", few_records(outfall, codex="zstd"))
    assert "nowhere" in refusal("submit", few_records(outfall, input="nowhere"))
    assert "which Storm deletes" in refusal("submit", few_records(outfall, url="./lake"))
    assert "is no file or directory" in refusal("submit", few_records(outfall), "--ship", "gone")
    too_many = refusal("submit", few_records(outfall), "--workers", 4)
    assert "finds the topology invalid" in too_many
    assert "more than 3 workers" in too_many
    counts = ("submit", ROOT / "examples/multilang/word-count.yaml", "--workers", 2)
    assert "shuffle" in refusal(*counts, "--set", "source=/logs", "--set", "dest=/lake")
    assert "no topology named 'few'" in refusal("kill", "few", expect=1)
    assert cluster.do("list").stdout == b"NAME  STATUS       WORKERS  UPTIME\n"

    assert "cannot be reached" in outfall.run("list", "--storm", dead_address, expect=1).error
    outfall.run("list", env={"STORM_NIMBUS": f"{dead_address},{cluster.storm.address}"})
    unasked = outfall.run("list", "--storm", f"me:{SECRET}@{cluster.storm.address}", expect=1)
    assert "check that Nimbus takes DIGEST-MD5 logins" in unasked.error


def secured(storm, directory, plugin, jaas, **options):
    """A further Nimbus, on which only `ana` may submit."""
    directory.mkdir(exist_ok=True)
    (directory / "jaas.conf").write_text(f"StormServer {{ {jaas}; }};")
    settings = {
        "storm.thrift.transport": f"{AUTH}.{plugin}",
        "java.security.auth.login.config": str(directory / "jaas.conf"),
        "storm.principal.tolocal": f"{AUTH}.KerberosPrincipalToLocal",
        "nimbus.authorizer": f"{AUTH}.authorizer.SimpleACLAuthorizer",
        "nimbus.users": ["ana"],
    }
    return Storm(
        directory / "storm", slots=0, zookeeper=storm.zookeeper, settings=settings, **options
    )


def test_a_digest_login_and_a_stand_by(outfall, storm, tmp_path):
    jaas = (
        "org.apache.storm.shade.org.apache.zookeeper.server.auth.DigestLoginModule required "
        f'user_ana="{SECRET}" user_bo="{SECRET}"'
    )
    plugin = "digest.DigestSaslTransportPlugin"
    with (
        secured(storm, tmp_path / "leader", plugin, jaas) as leader,
        secured(storm, tmp_path / "stand-by", plugin, jaas, leader=leader) as nimbus,
    ):

        def do(user, *arguments, password=SECRET, expect=0):
            variables = {"STORM_NIMBUS": f"{user}{nimbus.address}", "STORM_PASSWORD": password}
            return outfall.run(*arguments, env=variables, expect=expect)

        topology = few_records(outfall)
        assert "asks for a login" in do("", "list", expect=1).error
        assert "refused the login of ana" in do("ana@", "list", password="wrong", expect=1).error
        assert "refused this login the right" in do("bo@", "submit", topology, expect=1).error
        assert "0 free slots" in do("ana@", "submit", topology).stderr
        assert b"\nfew " in do("ana@", "list").stdout
        do("ana@", "kill", "few")


def test_a_kerberos_login(outfall, storm, tmp_path):
    with Kdc(tmp_path / "kdc") as kdc:
        jaas = (
            "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true "
            f'keyTab="{kdc.keytab("nimbus/localhost")}" principal="nimbus/localhost@{REALM}"'
        )
        java = [f"-Djava.security.krb5.conf={kdc.configuration}"]
        plugin = "kerberos.KerberosSaslTransportPlugin"
        with secured(storm, tmp_path, plugin, jaas, jvm_options=java) as nimbus:
            outfall.env = {**nimbus.environment, **kdc.kinit("ana", tmp_path / "tickets")}
            keytab = f"principal=bo,keytab={kdc.keytab('bo')}"

            assert outfall.run("list", "--kerberos", "service=nimbus").stdout.startswith(b"NAME")
            assert "asks for a login" in outfall.run("list", expect=1).error
            wrong = outfall.run("list", "--kerberos", "service=other", expect=1)
            assert f"the login of ana@{REALM} failed" in wrong.error
            login = ("--kerberos", f"service=nimbus,{keytab}")
            refused = outfall.run("submit", few_records(outfall), *login, expect=1)
            assert "refused this login the right" in refused.error
