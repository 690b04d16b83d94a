"""webhdfs://, against NameNodes and through HttpFS. test_kerberos.py has TLS and SPNEGO."""

import json
import random
import signal
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from conftest import server_address
from devtools.certificates import Certificates
from devtools.hdfs import ENCRYPTION_KEY, ERASURE_POLICY
from devtools.hdfs_ha import SERVICE, HighlyAvailableHdfs
from devtools.httpfs import HttpFs, cluster_settings
from support.lake import Lake
from support.link import Link
from support.records import assert_same_records, log_lines, write_lines
from support.topics import unique_name
from test_crashes import crash_repeatedly

RECORDS = log_lines(30_000)
own_cluster = pytest.mark.xdist_group("httpfs")


@pytest.fixture
def source(tmp_path):
    return write_lines(tmp_path / "a.log", RECORDS)


@pytest.fixture
def web(hdfs_lake):
    """The URL of `hdfs_lake` over WebHDFS."""
    return server_address("WEBHDFS_URL") + hdfs_lake.path


def test_lands_as_its_user_and_the_commands_read_it(outfall, source, hdfs_lake, web):
    name = "é +%41;&=?#{x}"
    lake = hdfs_lake / name
    outfall.run("land", source, f"{web}/{name}", "--user", "flume", "--codec", "gzip")

    lake.assert_landed(RECORDS)
    assert {lake.stat(file)["owner"] for file in lake.files()} == {"flume"}
    assert outfall.run("cat", web).stdout.splitlines() == RECORDS
    assert outfall.committed(f"{web}/{name}") == len(RECORDS)
    outfall.run("verify", f"{web}/{name}")


def test_is_a_source_that_is_read_once(outfall, source, hdfs_lake, web, local_lake):
    (hdfs_lake / "in/a.log").do("upload", source)
    outfall.run("land", f"{web}/in", local_lake)
    outfall.run("land", f"{web}/in", local_lake, "--after", f"move={web}/done")

    local_lake.assert_landed(RECORDS)
    assert hdfs_lake.files() == ["done/a.log"]


def test_kills(outfall, kafka, hdfs_lake, web):
    options = ["--rotate", "never", "--commit-every", "30ms"]
    hdfs_lake.assert_landed(crash_repeatedly(outfall, kafka.topic(3), web, options, 4))


@pytest.mark.parametrize(
    ("operation", "argument"), [("encrypt", ENCRYPTION_KEY), ("erasure-code", ERASURE_POLICY)]
)
def test_goes_where_hdfs_urls_cannot(outfall, source, hdfs_lake, web, operation, argument):
    hdfs_lake.do("mkdir")
    hdfs_lake.do(operation, argument)
    outfall.run("land", source, web)

    hdfs_lake.assert_landed(RECORDS)
    assert "use webhdfs://" in outfall.run("cat", hdfs_lake, expect=1).stderr
    assert outfall.run("cat", web).stdout.splitlines() == RECORDS


def test_reads_a_file_that_is_still_open(outfall, topic, hdfs_lake, web):
    records = topic.fill(log_lines(100))
    run = outfall.start("land", topic, hdfs_lake, "--sync", "on")
    hdfs_lake.wait_for(run, len(records))
    assert outfall.run("cat", web).stdout.splitlines() == records


def test_lost_replies_and_a_cut_link(outfall, topic, hdfs_lake, web):
    renames = []

    def loses_some_renames(request):
        if b"op=RENAME" not in request or b"seen-" in request:
            return True
        renames.append(request)
        return len(renames) not in (4, 7, 8)

    with Link(urlsplit(web).port) as link:
        link.may_answer = loses_some_renames
        url = f"webhdfs://127.0.0.1:{link.port}{hdfs_lake.path}"
        run = outfall.start("land", topic, url, "--rotate", "every=50ms")
        records = []
        for turn in range(5):
            records += topic.fill(log_lines(200, f"turn{turn}"))
            hdfs_lake.wait_for(run, len(records))
        link.cut()
        records += topic.fill(log_lines(200, "cut"))
        run.wait_for_log("Failed to connect")
        link.restore()
        hdfs_lake.wait_for(run, len(records))
        run.stop()
        outfall.run("land", topic, url, "--drain")
    assert len(renames) > 8
    hdfs_lake.assert_landed(records)


def test_refusals_name_their_cause(outfall, source, hdfs_lake, web):
    assert "use hdfs://" in outfall.run("land", source, web, "--sync", "on", expect=2).error
    denied = outfall.run("land", source, web, "--user", "nobody", expect=1)
    assert "Permission denied" in denied.error
    assert "HOST:PORT" in outfall.run("cat", "webhdfs:///a", expect=2).error
    with_password = outfall.run("cat", "webhdfs://a:secret@localhost/", expect=2)
    assert "'user' option" in with_password.error
    assert "secret" not in with_password.stderr
    assert "without TLS" in outfall.run("cat", f"s{web}", expect=1).stderr
    assert hdfs_lake.entries() == []


@contextmanager
def fake_server(answer, certificates=None):
    """`answer` maps a request's target to a status, headers and JSON. Yields the port."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            if self.headers["Transfer-Encoding"]:
                while self.rfile.readline() not in (b"0\r\n", b""):
                    pass
                self.rfile.readline()
            status, headers, content = answer(self.path)
            self.send_response(status)
            body = json.dumps(content).encode()
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_DELETE = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificates:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificates.certificate, certificates.key)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def status_of(kind, length):
    status = {"pathSuffix": "", "type": kind, "length": length, "modificationTime": 1, "fileId": 1}
    return 200, {}, {"FileStatus": status}


def exception(status, name, message):
    return status, {}, {"RemoteException": {"javaClassName": name, "message": message}}


def test_a_redirect_never_leaves_tls_nor_shows_its_token(outfall, tmp_path):
    certificates = Certificates(tmp_path / "tls")
    certificates.make()
    reached = []

    def datanode(target):
        reached.append(target)
        return exception(400, "java.lang.IllegalArgumentException", f"Bad request {target}")

    def namenode(target):
        location = {"Location": f"http://127.0.0.1:{plain}/a?delegation=SECRET"}
        return (307, location, "") if "op=OPEN" in target else status_of("FILE", 5)

    with fake_server(datanode) as plain:
        with fake_server(namenode, certificates) as port:
            trust = ("--tls", f"ca={certificates.authority}")
            secure = outfall.run("cat", f"swebhdfs://127.0.0.1:{port}/a", *trust, expect=1)
        assert "without TLS" in secure.stderr
        assert reached == []
        with fake_server(namenode) as port:
            refused = outfall.run("cat", f"webhdfs://127.0.0.1:{port}/a", expect=1)
    assert "Bad request" in refused.stderr
    assert "SECRET" not in secure.stderr + refused.stderr


def test_a_bare_404_is_not_a_missing_file(outfall):
    with fake_server(lambda _: (404, {}, "")) as port:
        run = outfall.run("cat", f"webhdfs://127.0.0.1:{port}/a", expect=1)
    assert "check that it serves WebHDFS" in run.stderr


@pytest.mark.parametrize(("status", "cause"), [(201, "holds 3 bytes of the"), (200, "status 200")])
def test_an_upload_needs_its_201_and_its_length(outfall, source, tmp_path, status, cause):
    asked = set()

    def answer(target):
        path = urlsplit(target).path
        if path == "/data":
            return status, {}, ""
        if "op=CREATE" in target:
            asked.add(path)
            options = "namenoderpcaddress=a&createparent=false&createflag=SYNC_BLOCK"
            return 307, {"Location": f"http://127.0.0.1:{port}/data?{options}"}, ""
        if "op=DELETE" in target:
            return 200, {}, {"boolean": True}
        if path in asked:
            return status_of("FILE", 3)
        missing = exception(404, "java.io.FileNotFoundException", "")
        return missing if ".outfall" in path else status_of("DIRECTORY", 0)

    with fake_server(answer) as port:
        lake = {"type": "files", "input": "logs", "url": f"webhdfs://127.0.0.1:{port}/lake"}
        logs = {"type": "files", "url": source}
        job = outfall.topology(
            state=tmp_path / "state", spouts={"logs": logs}, bolts={"lake": lake}
        )
        assert cause in outfall.run("check", job, expect=1).error


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with HighlyAvailableHdfs(tmp_path_factory.mktemp("ha"), settings=cluster_settings()) as hdfs:
        yield hdfs


@pytest.fixture(scope="module")
def gateway(cluster, tmp_path_factory):
    impatient = {"hadoop.http.idle_timeout.ms": "2000"}
    with HttpFs(tmp_path_factory.mktemp("httpfs"), cluster, impatient) as httpfs:
        yield httpfs


@pytest.fixture
def lake(cluster, client, outfall):
    outfall.env.update(cluster.environment)
    return Lake(client, f"{cluster.url}/logs/{unique_name()}")


@own_cluster
def test_httpfs_takes_files_but_not_the_ledger(outfall, gateway, lake, source, tmp_path):
    name = "é +%41;&=?#{x}"
    url, state = f"{gateway.url}{lake.path}/{name}", tmp_path / "state"
    land = ("land", source, url, "--user", "flume")
    assert "set `state`" in outfall.run(*land, expect=1).error
    sink = {"type": "files", "input": "in", "url": url, "user": "flume"}
    job = outfall.topology(spouts={"in": {"type": "files", "url": source}}, bolts={"lake": sink})
    assert "set `state`" in outfall.run("check", job, expect=1).error
    unsynced = outfall.run(*land, "--state", state, expect=1, env={"HADOOP_CONF_DIR": ""})
    assert "dfs.datanode.synconclose" in unsynced.error
    assert lake.files() == []
    outfall.run(*land, "--state", state)

    assert_same_records(lake.records(), RECORDS)
    assert {lake.stat(file)["owner"] for file in lake.files()} == {"flume"}
    assert outfall.run("cat", gateway.url + lake.path).stdout.splitlines() == RECORDS
    outfall.run("verify", state)


@own_cluster
def test_httpfs_with_a_cut_off_upload_an_idle_file_and_kills(
    outfall, gateway, topic, lake, tmp_path
):
    state, was_cut = tmp_path / "state", threading.Event()

    def cuts_one_upload(request):
        if was_cut.is_set() or b"cutme" not in request:
            return True
        was_cut.set()
        return False

    with Link(gateway.port) as link:
        link.may_answer = cuts_one_upload
        land = ("land", topic, f"webhdfs://localhost:{link.port}{lake.path}", "--state", state)
        records = topic.fill(log_lines(20_000, "cutme"))
        run = outfall.start(*land, "--rotate", "every=3s")
        lake.wait_for(run, len(records))
        run.kill()
        assert was_cut.is_set()
        delays = random.Random(1)
        for turn in range(3):
            run = outfall.start(*land, "--rotate", "every=30ms")
            records += topic.fill(log_lines(1000, f"before{turn}"))
            lake.wait_for(run, len(records))
            records += topic.fill(log_lines(1000, f"during{turn}"))
            time.sleep(delays.uniform(0, 0.1))
            run.kill()
        outfall.run(*land, "--drain")
    assert_same_records(lake.records(), records)
    assert lake.staged() == []


@own_cluster
def test_a_name_service_outlives_its_namenode_and_a_datanode(outfall, cluster, topic, lake):
    url = f"webhdfs://{SERVICE}{lake.path}"
    run = outfall.start("land", topic, url, "--rotate", "every=2s")
    records = topic.fill(log_lines(1000, "first"))
    lake.wait_for(run, len(records))

    records += topic.fill(log_lines(1000, "uploading"))
    run.wait_for(lambda: lake.has_staged_file() or lake.count() == len(records), "an upload")
    cluster.datanodes[0].stop(signal.SIGKILL)
    cluster.namenode.stop(signal.SIGKILL)
    cluster.datanodes[0].start()
    cluster.fail_over()
    records += topic.fill(log_lines(1000, "last"))
    outfall.wait_for_commit(run, url, len(records))
    run.stop()
    cluster.start()  # The first that a new run asks is now a standby.
    outfall.run("land", topic, url, "--drain")
    lake.assert_landed(records)
