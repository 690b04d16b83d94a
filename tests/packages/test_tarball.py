"""The tarballs in build/dist, on a host that has glibc 2.28 and no other library."""

import re
import shlex
import shutil
from contextlib import closing

import pytest

from devtools.daemon import USER
from devtools.ftp import Vsftpd
from devtools.kafka_secure import SecureKafka
from devtools.mysql import MySql
from devtools.paths import BUILD
from support.installed import assert_lands_a_table, output_of
from support.records import log_lines
from support.topics import Broker


def unpack(pattern, folder):
    [tarball] = (BUILD / "dist").glob(pattern)
    folder.mkdir(parents=True, exist_ok=True)
    output_of("tar", "-xzf", tarball, "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return unpack("outfall-[0-9]*.tar.gz", tmp_path_factory.mktemp("tarball"))


@pytest.fixture
def etc(tree, outfall, tmp_path):
    """Has `outfall` run on that host, by a link from its PATH. This is the host's /etc."""
    etc = tmp_path / "etc"
    etc.mkdir()
    for name in ("hosts", "passwd"):
        shutil.copy(f"/etc/{name}", etc)
    (etc / "nsswitch.conf").write_text("hosts: files\npasswd: files\n")
    [glibc] = (BUILD / "conda").glob("*/sysroot/lib64")
    host = ["bwrap", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    host += ["--ro-bind", glibc, "/lib64", "--symlink", "lib64", "/lib", "--ro-bind", etc, "/etc"]
    host += ["--ro-bind", glibc.parent / "usr/lib/locale", "/usr/lib/locale"]
    host += ["--ro-bind", "/usr/share/zoneinfo", "/usr/share/zoneinfo"]
    host += ["--ro-bind", tree, "/opt/our tools", "--tmpfs", "/tmp", "--bind", tmp_path, tmp_path]
    host += ["--symlink", "/opt/our tools/bin/outfall", "/usr/local/bin/outfall"]
    host += ["--clearenv", "--setenv", "PATH", "/usr/local/bin", "outfall"]
    outfall.binary = tmp_path / "on-old-host"
    outfall.binary.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, host))} "$@"\n')
    outfall.binary.chmod(0o755)
    return etc


@pytest.fixture(scope="module")
def secure_kafka(tmp_path_factory):
    with SecureKafka(tmp_path_factory.mktemp("secure_kafka")) as started:
        yield started


def trust(etc, authority, way):
    if way == "red-hat":
        (etc / "pki/tls").mkdir(parents=True)
        shutil.copy(authority, etc / "pki/tls/cert.pem")
    else:
        (etc / "ssl/certs").mkdir(parents=True)
        shutil.copy(authority, etc / "ssl/certs/test.pem")
        output_of("openssl", "rehash", etc / "ssl/certs")


def binaries(tree):
    return [tree / "bin/outfall", *(tree / "lib").rglob("*.so*")]


def test_no_file_needs_more_than_glibc_2_28(tree):
    versions = output_of("objdump", "--private-headers", *binaries(tree))
    needed = {tuple(map(int, found.split("."))) for found in re.findall(r"GLIBC_(\S+)", versions)}
    assert (2, 17) <= max(needed) <= (2, 28)


def test_no_library_looks_where_it_was_built(tree):
    ours = ("outfall", "outfall-parquet.so")  # Their assertions name headers.
    others = [file for file in binaries(tree) if file.name not in ours]
    assert [file.name for file in others if bytes(BUILD) in file.read_bytes()] == []
    paths = re.findall(r"R(?:UN)?PATH +(.*)", output_of("objdump", "-p", *binaries(tree)))
    assert len(paths) == len(binaries(tree))
    assert all(re.fullmatch(r"\$ORIGIN[^:]*", path) for path in paths)


def test_librdkafka_allocates_through_mimalloc(tree, outfall):
    outfall.binary = tree / "bin/outfall"
    bindings = outfall.run("--version", env={"LD_DEBUG": "bindings", "LD_BIND_NOW": "1"}).stderr
    assert re.search(
        r"librdkafka\S+ \[0] to \S+/bin/outfall \[0]: normal symbol `malloc'", bindings
    )


def test_each_licence_is_stated_and_none_is_the_plain_gpl(tree):
    folder = tree / "share/doc/outfall/licenses"
    rows = [line.split(" | ") for line in (folder / "README.md").read_text().splitlines()]
    licences = {row[0][2:]: row[2] for row in rows if len(row) == 4 and row[0] != "| Package"}
    assert licences.keys() >= {"arrow", "librdkafka", "krb5", "libstdcxx", "libpsl", "cli11"}
    for text in licences.values():
        assert not re.search(r"\bGPL", text) or re.search("OR LGPL|WITH GCC-exception", text)
    # SQLite is in the public domain.
    assert [name for name in licences if not any((folder / name).iterdir())] == ["libsqlite"]
    assert [file for file in binaries(tree) if "lzo" in file.name] == []


def test_it_lands_kafka_in_hdfs_as_parquet(etc, outfall, topic, hdfs_lake, tmp_path):
    assert_lands_a_table(outfall, topic, hdfs_lake, tmp_path)


def test_it_decodes_text_and_starts_programs(etc, outfall, tmp_path):
    (tmp_path / "a.log").write_text("上海\n", encoding="gbk")
    action = "{command: [outfall, cat]}"
    run = outfall.run("land", "a.log", "lake", "--encoding", "GBK", "--on-rotate", action)
    assert [file.read_text() for file in (tmp_path / "lake").glob("[!.]*")] == ["上海\n"]
    assert "上海\n" in run.stderr


@pytest.mark.parametrize("way", ["red-hat", "debian"])
def test_curl_trusts_the_hosts_authorities(etc, outfall, tmp_path, way):
    with Vsftpd(tmp_path / "ftp", implicit_tls=True) as server:
        (server.root / "a.log").write_text("one\n")
        land = ["land", f"ftps:{server.url.partition(':')[2]}", "lake", "--ready", "age=0s"]
        assert "certificate" in outfall.run(*land, expect=1).error
        trust(etc, server.certificates.authority, way)
        outfall.run(*land)
    assert outfall.run("cat", "lake").stdout == b"one\n"


@pytest.mark.parametrize(("mechanism", "way"), [("SCRAM-SHA-512", "red-hat"), ("GSSAPI", "debian")])
def test_it_logs_in_to_kafka_4_with_the_hosts_settings(etc, outfall, secure_kafka, mechanism, way):
    trust(etc, secure_kafka.certificates.authority, way)
    shutil.copy(secure_kafka.kdc.configuration, etc / "krb5.conf")
    shutil.copy(secure_kafka.kdc.keytab("flume"), etc / "flume.keytab")
    properties = {"security.protocol": "sasl_ssl", "sasl.mechanism": mechanism}
    if mechanism == "GSSAPI":
        properties |= {"sasl.kerberos.principal": "flume"}
        properties |= {"sasl.kerberos.keytab": "/etc/flume.keytab"}
    else:
        properties |= {"sasl.username": USER, "sasl.password": secure_kafka.password}
    with closing(Broker(secure_kafka.brokers)) as broker:
        topic = broker.topic()
        records = topic.fill(log_lines(10))
        spout = topic.spout(brokers=secure_kafka.listeners["sasl"], properties=properties)
        sink = {"type": "files", "input": "in", "url": "lake"}
        outfall.run("run", outfall.topology(spouts={"in": spout}, bolts={"out": sink}), "--drain")
    assert outfall.run("cat", "lake").stdout.splitlines() == records


def test_it_finds_the_plug_in_for_mysqls_login(etc, outfall, tmp_path):
    with MySql(tmp_path / "mysql") as server:
        output_of(*server.client(USER, "-e", "CREATE TABLE t (n INT KEY); INSERT t VALUES (7)"))
        outfall.run("land", server.url, "lake", "--drain")
    assert b'"data":{"n":7}' in outfall.run("cat", "lake").stdout


def test_lzo_unpacks_over_it_and_the_hosts_library_path_does_not_matter(tree, outfall, tmp_path):
    moved = unpack("outfall-lzo-*.tar.gz", shutil.copytree(tree, tmp_path / "moved"))
    (tmp_path / "native").mkdir()
    (tmp_path / "native/libsnappy.so.1").write_text("Hadoop's own, and unfit")
    (tmp_path / "a.log").write_text("one\n")
    outfall.binary = moved / "bin/outfall"
    outfall.run("land", "a.log", "lake", "--codec", "lzop", env={"LD_LIBRARY_PATH": "native"})
    assert output_of("lzop", "-dc", *(tmp_path / "lake").glob("*.lzo")) == "one\n"
    assert "GPL" in (moved / "share/doc/outfall/licenses/README-lzo.md").read_text()
