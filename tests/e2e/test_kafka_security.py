"""TLS, SASL and Kerberos to a real broker. Topics are filled and read at its open listener."""

import json
import subprocess
import time
from contextlib import closing
from pathlib import Path

import confluent_kafka
import pytest

from devtools.certificates import Certificates
from devtools.daemon import USER
from devtools.kafka_secure import SESSION_SECONDS, SecureKafka
from support.records import assert_same_records, log_lines
from support.topics import Broker, unique_name

pytestmark = pytest.mark.xdist_group("kafka_security")

WRONG = "not-the-s3cret"
TICKET_SECONDS = 12
# Confluent's Python client brings a recent librdkafka, which can stand in for the system's.
RECENT = next(Path(confluent_kafka.__file__).parents[1].glob("confluent_kafka.libs/librdkafka*"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with SecureKafka(tmp_path_factory.mktemp("secure_kafka")) as started:
        yield started


@pytest.fixture
def kafka(server, outfall, tmp_path):
    outfall.env |= {**server.kdc.environment, "KRB5CCNAME": f"FILE:{tmp_path}/tickets"}
    with closing(Broker(server.brokers)) as broker:
        yield broker


def tls(server, more=None):
    trust = {"security.protocol": "ssl", "ssl.ca.location": server.certificates.authority}
    return trust | (more or {})


def client_certificate(server, own):
    return tls(server, {"ssl.certificate.location": own.certificate, "ssl.key.location": own.key})


def password(server, mechanism, text=None):
    login = {"sasl.username": USER, "sasl.password": text or server.password}
    return tls(server, {"security.protocol": "sasl_ssl", "sasl.mechanism": mechanism, **login})


def keytab(principal, file):
    return {"sasl.kerberos.principal": principal, "sasl.kerberos.keytab": file}


def kerberos(server, more=None):
    return tls(server, {"security.protocol": "sasl_ssl", **(more or {})})


class Copy:
    """A topology from one topic to another, with `spout` and `bolt` as the options to connect."""

    def __init__(self, outfall, tmp_path, kafka, spout, bolt=None):
        self.source, self.target = kafka.topic(), kafka.topic()
        out = {"type": "kafka", "input": "in", "topic": self.target.name, **(bolt or spout)}
        self.state = tmp_path / "state"
        self.topology = outfall.topology(
            unique_name(),
            state=self.state,
            spouts={"in": self.source.spout(**spout)},
            bolts={"out": out},
        )


@pytest.fixture
def copies(outfall, tmp_path, server, kafka):
    def assert_copies(listener, properties):
        options = {"brokers": server.listeners[listener], "properties": properties}
        copy = Copy(outfall, tmp_path, kafka, options)
        records = copy.source.fill(log_lines(200))
        runs = [outfall.run("check", copy.topology), outfall.run("run", copy.topology, "--drain")]
        assert_same_records(copy.target.values(), records)

        copy.source.fill([b"late"] * 3)
        runs.append(outfall.run("status", copy.topology, "--json"))
        assert json.loads(runs[-1].stdout)["spouts"][0]["lag"]["records"] == 3
        runs.append(outfall.run("status", copy.state))
        stored = [file.read_bytes() for file in copy.state.rglob("*") if file.is_file()]
        shown = [run.stdout + run.stderr.encode() for run in runs]
        assert server.password.encode() not in b"".join(stored + shown)

    return assert_copies


@pytest.fixture
def refusal(outfall, tmp_path, server, kafka):
    def errors_of(listener, properties):
        """What the spout and the bolt say, in `check` and in `run`."""
        options = {"brokers": server.listeners.get(listener, listener), "properties": properties}
        errors = []
        for ends in [(options, {"brokers": server.brokers}), ({}, options)]:
            topology = Copy(outfall, tmp_path, kafka, *ends).topology
            for command in ("check", "run"):
                run = outfall.run(command, topology, expect=1)
                assert WRONG not in run.stderr
                assert server.password not in run.stderr
                errors.append(run.error)
        return errors

    return errors_of


def all_say(errors, *parts):
    return all(part in error for error in errors for part in parts)


def test_tls(copies, server):
    copies("tls", tls(server))


def test_a_client_certificate(copies, server):
    copies("mutual", client_certificate(server, server.client_certificates))


def test_plain(copies, server):
    copies("sasl", password(server, "PLAIN"))


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram_with_a_recent_librdkafka(copies, outfall, server, mechanism):
    outfall.env["LD_PRELOAD"] = str(RECENT)
    copies("sasl", password(server, mechanism))


def test_scram_works_or_blames_the_systems_librdkafka(copies, refusal, server, outfall):
    recent = subprocess.run(["pkg-config", "--exists", "rdkafka >= 2.6.1"], check=False)
    bundled = any(outfall.binary.parents[1].glob("lib/outfall/librdkafka*"))
    if recent.returncode == 0 or bundled:
        copies("sasl", password(server, "SCRAM-SHA-256"))
    else:
        assert all_say(refusal("sasl", password(server, "SCRAM-SHA-256")), "too old", "2.6.1")


def test_a_keytab_needs_no_shell_and_no_ticket_cache(copies, server, tmp_path):
    odd = tmp_path / 'a "$(touch ran)" `touch ran`.keytab'
    odd.write_bytes(server.kdc.keytab("flume").read_bytes())
    copies("sasl", kerberos(server, keytab("flume", odd)))
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "tickets").exists()


def test_a_ticket_cache(copies, server, tmp_path):
    server.kdc.kinit("flume", tmp_path / "tickets")
    copies("sasl", kerberos(server))


@pytest.mark.parametrize("source", ["keytab", "cache"])
def test_kerberos_outlives_tickets_and_sessions(outfall, tmp_path, server, kafka, source):
    file = server.kdc.keytab("brief", "-maxlife", f"{TICKET_SECONDS}s", "-maxrenewlife", "1h")
    properties = {"security.protocol": "sasl_plaintext"}
    properties |= keytab("brief", file) if source == "keytab" else {}
    options = {"brokers": server.listeners["brief"], "properties": properties}
    copy = Copy(outfall, tmp_path, kafka, options)
    if source == "cache":
        server.kdc.kinit("brief", tmp_path / "tickets")
    run = outfall.start("run", copy.topology)
    records = copy.source.fill([b"early"])
    outfall.wait_for_commit(run, copy.state, 1)
    time.sleep(TICKET_SECONDS + 2 * SESSION_SECONDS)
    records += copy.source.fill([b"late"])
    run.wait_for(lambda: len(copy.target.values()) >= 2, "the late record")
    run.stop()
    assert copy.target.values() == records


def test_a_wrong_password(refusal, server):
    errors = refusal("sasl", password(server, "PLAIN", WRONG))
    assert all_say(errors, "Invalid username or password")
    assert "too old" not in "".join(errors)


def test_an_untrusted_broker(refusal, server):
    other = {"ssl.ca.location": server.client_certificates.authority}
    assert all_say(refusal("tls", tls(server, other)), "ssl.ca.location")


def test_a_certificate_for_another_host(refusal, server):
    address = server.listeners["tls"].replace("localhost", "127.0.0.1")
    assert all_say(refusal(address, tls(server)), "certificate verify failed")


def test_an_untrusted_client(refusal, server, tmp_path):
    stranger = Certificates(tmp_path / "stranger")
    stranger.make()
    assert all_say(refusal("mutual", client_certificate(server, stranger)), "certificate")


def test_no_ticket(refusal, server):
    errors = refusal("sasl", kerberos(server))
    assert all_say(errors, "no valid Kerberos ticket", "sasl.kerberos.keytab")


def test_another_principals_keytab(refusal, server):
    file = server.kdc.keytab("flume")
    assert all_say(
        refusal("sasl", kerberos(server, keytab("nobody", file))), str(file), "has the keys"
    )


def test_no_login_where_one_is_needed(refusal, server):
    assert all_say(refusal("sasl", tls(server)), "security.protocol")


def test_no_tls_where_it_is_needed(refusal):
    assert all_say(refusal("tls", {}), "security.protocol")
