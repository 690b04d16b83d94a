"""Several workers that share files out through Redis."""

import signal
import time

import pytest
from redis import Redis as Client

from devtools.ftp import Vsftpd
from devtools.redis import Redis
from support.folders import Folder
from support.local_output import lines_in
from support.records import as_lines, log_lines

FILES = 12


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def own_redis(tmp_path):
    with Redis(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def client(own_redis):
    with Client.from_url(own_redis.url) as connected:
        yield connected


@pytest.fixture
def lines():
    return log_lines(FILES * 3000)


@pytest.fixture
def server(tmp_path, lines):
    """Slow, so that workers are still at it when a test interferes."""
    with Vsftpd(tmp_path / "ftp", settings={"local_max_rate": "600000"}) as ftp:
        for number in range(FILES):
            Folder(ftp.url, ftp.root).put(f"{number:02}", as_lines(lines[number::FILES]))
        yield ftp


def held_by(client, run):
    owners = {key: client.get(key) or b"" for key in client.keys("outfall:claim:*")}
    return [key for key, owner in owners.items() if f":{run.process.pid}:".encode() in owner]


def test_workers_read_each_file_once(outfall, server, own_redis, client, out, lines):
    runs = [outfall.start("land", server.url, out, "--claims", own_redis.url) for _ in range(3)]
    for run in runs:
        run.finish()
        assert outfall.committed(out) == len(lines)
    assert lines_in(out) == sorted(lines)
    assert server.transcript.read_text().count('"RETR ') == FILES
    assert client.keys() == []


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_the_files_of_a_lost_worker_are_taken_over(
    outfall, server, own_redis, client, out, lines, fault
):
    command = ["land", server.url, out, "--claims", own_redis.url]
    lost = outfall.start(*command)
    lost.wait_for(lambda: len(held_by(client, lost)) >= 2, "a file read and not committed")
    lost.process.send_signal(fault)
    assert all(0 < client.pttl(key) <= 10_000 for key in held_by(client, lost))
    for run in [outfall.start(*command) for _ in range(2)]:
        run.finish()
    assert lines_in(out) == sorted(lines)
    if fault == signal.SIGSTOP:
        lost.stop(signal.SIGCONT)
        assert lines_in(out) == sorted(lines)


def test_a_claim_lasts_until_the_commit_and_only_its_owner_ends_it(
    outfall, own_redis, client, tmp_path, out
):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / "in" / name).write_text(f"{name}\n")
    run = outfall.start("land", tmp_path / "in", out, "--watch", "--claims", own_redis.url)
    run.wait_for(lambda: len(held_by(client, run)) == 2, "both claims")
    renewed, stolen = held_by(client, run)
    client.set(stolen, "another")
    client.delete(renewed)
    run.wait_for(lambda: held_by(client, run) == [renewed], "a renewal")

    # Another ledger has claims of its own.
    outfall.run("land", tmp_path / "in", tmp_path / "other", "--claims", own_redis.url)
    run.stop()
    assert (client.keys(), client.get(stolen)) == ([stolen], b"another")
    assert lines_in(out) == lines_in(tmp_path / "other") == [b"a", b"b"]


@pytest.mark.parametrize("fault", ["flush", "restart", "freeze"])
def test_trouble_in_redis_costs_only_work(outfall, server, own_redis, client, out, lines, fault):
    flags = ["--claims", own_redis.url, "--rotate", "every=300ms"]
    runs = [outfall.start("land", server.url, out, *flags) for _ in range(3)]
    runs[0].wait_for(lambda: len(client.keys()) >= 2, "claims")
    if fault == "flush":
        for _ in range(20):
            client.flushall()
            time.sleep(0.05)
    elif fault == "restart":
        own_redis.stop()
        own_redis.start()
    else:
        own_redis.daemon.send(signal.SIGSTOP)
    for run in runs:
        run.finish()
    assert lines_in(out) == sorted(lines)


def test_workers_are_exact_with_no_redis(outfall, ftp_folder, dead_address, out):
    lines = log_lines(40)
    for number, line in enumerate(lines):
        ftp_folder.put(str(number), line + b"\n")
    flags = [[], ["--claims", ""], ["--claims", f"redis://{dead_address}"]]
    runs = [outfall.start("land", ftp_folder, out, "--after", "delete", *each) for each in flags]
    for run in runs:
        run.finish()
    assert "going on without claims" in runs[2].stderr
    assert lines_in(out) == sorted(lines)
    assert not any(ftp_folder.path.iterdir())


def test_a_wrong_redis_url_stops_the_start(outfall, own_redis, tmp_path, out):
    def refusal(url, status):
        return outfall.run("land", tmp_path / "redis", out, "--claims", url, expect=status).error

    assert "TLS" in refusal(f"rediss://{own_redis.address}", 2)
    assert "number" in refusal(f"{own_redis.url}/first", 2)
    wrong = refusal(f"redis://:n0t%20it@{own_redis.address}/2", 1)
    assert "WRONGPASS" in wrong
    assert "n0t" not in wrong
