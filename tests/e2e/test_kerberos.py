"""A cluster under Kerberos, at each level of protection."""

import re
import time
from contextlib import closing

import pytest

from conftest import server_address
from devtools.hdfs_secure import WEB, SecureHdfs
from devtools.httpfs import HttpFs, cluster_settings
from devtools.kerberos import REALM
from support.hadoop import HadoopClient
from support.lake import Lake
from support.records import log_lines, write_lines
from support.topics import unique_name
from support.waiting import wait_until

pytestmark = pytest.mark.xdist_group("secure_hdfs")

RECORDS = log_lines(30_000)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # So that each connection is soon a new login.
    settings = {
        "ipc.client.connection.maxidletime": "300",
        "ipc.client.connection.idle-scan-interval.ms": "200",
        "ipc.client.idlethreshold": "0",
        **cluster_settings(gateway_user="HTTP"),
    }
    with SecureHdfs(tmp_path_factory.mktemp("secure"), settings=settings) as hdfs:
        yield hdfs


@pytest.fixture
def lake(cluster, client, outfall, tmp_path):
    outfall.env.update(cluster.environment, KRB5CCNAME=f"FILE:{tmp_path}/tickets")
    return Lake(client, f"{cluster.url}/tmp/{unique_name()}")


@pytest.fixture
def source(tmp_path):
    return write_lines(tmp_path / "a.log", RECORDS)


def configured(cluster, tmp_path, changes):
    """The environment for the cluster's configuration, with other values for some properties."""
    conf = tmp_path / "conf"
    conf.mkdir()
    for name in ("core-site.xml", "hdfs-site.xml"):
        site = (cluster.conf_dir / name).read_text()
        for changed, value in changes.items():
            site = re.sub(f"(<name>{changed}</name><value>)[^<]*", rf"\g<1>{value}", site)
        (conf / name).write_text(site)
    return {"HADOOP_CONF_DIR": str(conf)}


def with_keytab(cluster, principal, *limits):
    return ["--kerberos", f"principal={principal},keytab={cluster.kdc.keytab(principal, *limits)}"]


def owners(lake):
    return {lake.stat(name)["owner"] for name in lake.files()}


@pytest.mark.parametrize("level", ["authentication", "integrity", "privacy"])
def test_lands_and_reads_at_each_level(outfall, cluster, lake, source, tmp_path, level):
    levels = dict.fromkeys(["hadoop.rpc.protection", "dfs.data.transfer.protection"], level)
    outfall.env.update(configured(cluster, tmp_path, levels))
    cluster.kdc.kinit("flume", tmp_path / "tickets")
    outfall.run("land", source, lake)

    lake.assert_landed(RECORDS)
    assert owners(lake) == {"flume"}
    assert outfall.run("cat", lake).stdout.splitlines() == RECORDS


def test_a_keytab_needs_no_ticket_cache_and_no_configuration(outfall, cluster, lake, source):
    login = with_keytab(cluster, "flume")
    outfall.env["HADOOP_CONF_DIR"] = ""
    outfall.run("land", source, lake, *login, "--user", "flume")
    lake.assert_landed(RECORDS)
    outfall.run("verify", lake, *login)


def test_impersonates_only_whom_the_cluster_allows(outfall, cluster, lake, source):
    login = with_keytab(cluster, "agent")
    refused = outfall.run("land", source, lake, *login, "--user", "hive", expect=1)
    assert "not allowed to impersonate hive" in refused.error
    outfall.run("land", source, lake, *login, "--user", "flume")
    assert owners(lake) == {"flume"}


def test_recovers_and_reads_an_open_file(outfall, cluster, topic, lake):
    land = ("land", topic, lake, *with_keytab(cluster, "flume"), "--sync", "on")
    records = topic.fill(log_lines(1000))
    run = outfall.start(*land)
    lake.wait_for(run, len(records))
    assert outfall.run("cat", lake, *with_keytab(cluster, "flume")).stdout.splitlines() == records
    run.kill()
    outfall.run(*land, "--drain")
    lake.assert_landed(records)


def test_runs_past_the_life_of_its_tickets(outfall, cluster, kafka, lake, tmp_path):
    # One gets new tickets from its keytab, and the other renews its cache's.
    by_keytab = with_keytab(cluster, "brief", "-maxlife", "10s", "-maxrenewlife", "10s")
    cluster.kdc.keytab("renewable", "-maxlife", "16s", "-maxrenewlife", "1h")
    cluster.kdc.kinit("renewable", tmp_path / "tickets")
    topic, often = kafka.topic(), ["--rotate", "every=200ms"]
    lake.do("mkdir")
    lake.do("chmod", "777")
    runs = {
        "keytab": outfall.start("land", topic, lake / "keytab", *often, *by_keytab),
        "cache": outfall.start("land", topic, lake / "cache", *often),
    }
    records = []
    for turn in range(10):
        records += topic.fill(log_lines(10, f"turn{turn}"))
        time.sleep(3)
    for name, run in runs.items():
        (lake / name).wait_for(run, len(records))
        assert "waiting" not in run.stop().stderr
        (lake / name).assert_landed(records)


def test_each_failure_names_its_cause(outfall, cluster, lake, source, tmp_path):
    def error(*options, **env):
        return outfall.run("land", source, lake, *options, expect=1, env=env).error

    assert "run kinit" in error()
    assert "demands Kerberos" in error(HADOOP_CONF_DIR="")
    wrong_keytab = f"principal=nobody,keytab={cluster.kdc.keytab('flume')}"
    assert "flume.keytab failed" in error("--kerberos", wrong_keytab)
    other = configured(cluster, tmp_path, {"dfs.namenode.kerberos.principal": "nn/_HOST@X"})
    assert "calls itself hdfs/localhost" in error(*with_keytab(cluster, "flume"), **other)


def test_never_falls_back_to_simple_authentication(outfall, cluster, hdfs_lake, source):
    login = with_keytab(cluster, "flume")
    run = outfall.run("land", source, hdfs_lake, *login, expect=1, env=cluster.kdc.environment)
    assert "never falls back" in run.error
    assert hdfs_lake.entries() == []


@pytest.mark.parametrize("suite", ["AES/CTR/NoPadding", ""])
def test_a_cluster_that_encrypts_all_transfers(outfall, source, tmp_path, suite):
    settings = {
        "dfs.encrypt.data.transfer": "true",
        "dfs.encrypt.data.transfer.cipher.suites": suite,
    }
    with (
        SecureHdfs(tmp_path / "hdfs", settings=settings) as hdfs,
        closing(HadoopClient(hdfs)) as client,
    ):
        lake = Lake(client, f"{hdfs.url}/logs/access")
        outfall.env.update(hdfs.kdc.kinit("flume", tmp_path / "tickets"), **hdfs.environment)
        outfall.run("land", source, lake)
        lake.assert_landed(RECORDS)
        assert outfall.run("cat", lake).stdout.splitlines() == RECORDS


def over_tls(cluster, lake, server=None):
    """The lake's swebhdfs:// URL, and the option that trusts its certificate."""
    server = server or cluster.environment["WEBHDFS_URL"]
    return server + lake.path, "--tls", f"ca={cluster.certificates.authority}"


def test_swebhdfs_from_a_keytab_and_from_the_ticket_cache(outfall, cluster, lake, source, tmp_path):
    web = over_tls(cluster, lake)
    outfall.run("land", source, *web, *with_keytab(cluster, "flume"), "--user", "flume")
    lake.assert_landed(RECORDS)
    assert owners(lake) == {"flume"}

    cluster.kdc.kinit("flume", tmp_path / "tickets")
    assert outfall.run("cat", *web).stdout.splitlines() == RECORDS
    outfall.run("verify", *web)
    outfall.run("land", web[0], tmp_path / "copy", *web[1:])
    assert outfall.run("cat", tmp_path / "copy").stdout.splitlines() == RECORDS
    outfall.run("status", tmp_path / "copy")


def test_swebhdfs_impersonates_only_whom_the_cluster_allows(outfall, cluster, lake, source):
    land = ("land", source, *over_tls(cluster, lake), *with_keytab(cluster, "agent"))
    assert "not allowed to impersonate hive" in outfall.run(*land, "--user", "hive", expect=1).error
    outfall.run(*land, "--user", "flume")
    assert owners(lake) == {"flume"}


def test_each_swebhdfs_failure_names_its_cause(outfall, cluster, lake, hdfs_lake, source):
    def error(*options, **env):
        return outfall.run("land", source, *options, expect=1, env=env).error

    web, login = over_tls(cluster, lake), with_keytab(cluster, "flume")
    assert "tls: {ca: FILE}" in error(web[0], *login)
    assert "run kinit" in error(*web)
    assert "demands Kerberos" in error(*web, HADOOP_CONF_DIR="")
    assert "never falls back" in error(server_address("WEBHDFS_URL") + hdfs_lake.path, *login)
    assert hdfs_lake.entries() == []


def test_httpfs_with_tls_and_spnego(outfall, cluster, lake, source, tmp_path):
    settings = {
        "httpfs.ssl.enabled": "true",
        "httpfs.proxyuser.agent.hosts": "*",
        "httpfs.proxyuser.agent.users": "flume",
    }
    # Towards its clients, and towards the cluster.
    for side in ("hadoop.http.authentication", "httpfs.hadoop.authentication"):
        settings[f"{side}.type"] = "kerberos"
        settings[f"{side}.kerberos.principal"] = f"{WEB}@{REALM}"
        settings[f"{side}.kerberos.keytab"] = str(cluster.kdc.keytab(WEB))
    with HttpFs(tmp_path / "httpfs", cluster, settings) as gateway:
        web = (*over_tls(cluster, lake, gateway.url), *with_keytab(cluster, "agent"))
        # Its first login can take longer than the few seconds for which this realm's are valid.
        listing = ("cat", f"{gateway.url}/logs", *web[1:], "--user", "flume")
        wait_until(lambda: outfall.start(*listing).wait() == 0, "a login to HttpFS")
        outfall.run("land", source, *web, "--user", "flume", "--state", tmp_path / "state")
        assert outfall.run("cat", *web, "--user", "flume").stdout.splitlines() == RECORDS
    assert lake.records() == RECORDS
    assert owners(lake) == {"flume"}
