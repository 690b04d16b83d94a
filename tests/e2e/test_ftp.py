"""FTP, FTPS and SFTP servers as the source."""

import ftplib
import gzip
import os
import signal
import socket
import time
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from devtools.daemon import USER, free_port
from devtools.ftp import PureFtpd, Vsftpd
from devtools.sftp import Sftp
from support.folders import Folder
from support.link import Link
from support.local_output import lines_in
from support.records import as_lines, log_lines
from support.waiting import wait_until

WATCH = ["--watch", "--poll", "100ms", "--rotate", "every=100ms"]
ODD_NAMES = [
    "a b.log",
    " lead.log",
    "-rf",
    "话单 100%20.log",
    "a#b?c;type=a",
    "[x]*{1,2}",
    "say \"hi\" 'there'",
    "Jan 1 2020 x -> y",
    "~root",
    "-a [dir]*/深/%2F.log",
]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def pure_folder(tmp_path):
    with PureFtpd(tmp_path / "pure") as server:
        yield Folder(server.url, server.root)


@pytest.fixture(params=["ftp", "pure", "sftp"])
def folder(request):
    return request.getfixturevalue(f"{request.param}_folder")


@pytest.fixture
def vsftpd(tmp_path):
    with Vsftpd(tmp_path / "ftp") as server:
        yield server


def source(folder):
    """The arguments that name it."""
    ssh = folder.options.get("ssh")
    flags = ["--ssh", f"key={ssh['key']},known_hosts={ssh['known_hosts']}"] if ssh else []
    return [*flags, folder.url]


class Tap(Link):
    """Keeps the commands that go by. One that starts with `lost` ends its connection instead."""

    def __init__(self, port):
        super().__init__(port)
        self.commands, self.lost, self.may_answer = [], None, self._see

    def count(self, *verbs):
        return sum(command.split()[0] in verbs for command in self.commands)

    def _see(self, request):
        self.commands.append(request.decode())
        if self.lost and request.startswith(self.lost):
            raise ConnectionResetError
        return True


@contextmanager
def tapped(server):
    with Tap(server.port) as tap:
        yield tap, Folder(server.url.replace(f":{server.port}", f":{tap.port}"), server.root)


@contextmanager
def uploading(server, name):
    """A real upload's data connection."""
    with ftplib.FTP() as client:
        client.connect("127.0.0.1", server.port)
        client.login(USER, server.password)
        client.voidcmd("TYPE I")
        with client.transfercmd(f"STOR {name}") as data:
            yield data
        client.voidresp()


def append(path, data):
    """Leaves the file looking old, so that no run waits to see whether it is an upload."""
    then = path.stat().st_mtime + 2 * 86400
    with path.open("ab") as file:
        file.write(data)
    os.utime(path, (then, then))


def test_odd_names_land_once_and_are_moved(outfall, folder, out):
    for name in ODD_NAMES:
        folder.put(name, f"{name}\n".encode())
    folder.put("deep/er/x.gz", gzip.compress(b"packed\n"))
    folder.put("empty", b"")
    folder.put(".hidden", b"hidden\n")
    expected = sorted([b"packed", *(name.encode() for name in ODD_NAMES)])
    outfall.run("land", *source(folder), out, "--parallelism", 3)
    assert lines_in(out) == expected
    assert sorted(outfall.run("cat", *source(folder)).stdout.splitlines()) == expected

    folder.put("done/-rf", b"in the way\n")
    outfall.run("land", *source(folder), out, "--after", f"move={folder.url}/done")
    assert lines_in(out) == expected
    assert all((folder.path / "done" / name).exists() for name in ODD_NAMES)
    assert not any((folder.path / name).exists() for name in ODD_NAMES)
    assert (folder.path / "done/-rf").read_bytes() == b"in the way\n"


def test_what_counts_as_new(outfall, folder, out):
    def land():
        before = lines_in(out)
        outfall.run("land", *source(folder), out)
        after = lines_in(out)
        for line in before:
            after.remove(line)
        return after

    files = {
        name: folder.put(name, f"{name}\n".encode()) for name in ("aa", "bb", "cc", "dd", "ee")
    }
    packed = folder.put("ff.gz", gzip.compress(b"ff\n"))
    assert len(land()) == 6
    append(files["aa"], b"grown\n")
    append(files["bb"], b"")
    files["cc"].rename(folder.path / "renamed")
    packed.rename(folder.path / "renamed.gz")
    append(folder.put("dd", b"DD\n"), b"")
    files["ee"].unlink()
    folder.put("same size and time", b"EE\n")
    folder.put("copy", b"bb\n")
    assert land() == [b"DD", b"EE", b"bb", b"grown"]
    assert land() == []


def test_links_neither_loop_nor_double(outfall, folder, out):
    folder.put("in/app.log", b"log\n")
    folder.put("elsewhere/file", b"outside\n")
    for name, target in {
        "a": "app.log",
        "loop": ".",
        "far": "../elsewhere",
        "lost": "nothing",
    }.items():
        (folder.path / "in" / name).symlink_to(target)
    outfall.run("land", *source(Folder(f"{folder.url}/in", folder.path, folder.options)), out)
    assert lines_in(out) == [b"log", b"outside"]


def test_a_replacement_that_a_listing_hides_lands(outfall, ftp_folder, out):
    ftp_folder.put(".ok", b"")
    # The first run has to read it within the minute that the listing shows, and vsftpd lists a time
    # that is still to come by its day alone.
    wait_until(lambda: 3 < time.time() % 60 < 40, "the first part of a minute")
    minute = time.time() // 60 * 60
    for second, text in enumerate([b"old\n", b"new\n"]):
        os.utime(ftp_folder.put("data", text), (minute + second, minute + second))
        outfall.run("land", ftp_folder, out, "--ready", "marker=.ok")
    assert lines_in(out) == [b"new", b"old"]


def test_fresh_files_land_and_paused_uploads_only_once_whole(outfall, vsftpd, out):
    lines = [log_lines(500, tag) for tag in "abc"]
    (vsftpd.root / "whole.gz").write_bytes(gzip.compress(as_lines(lines[0])))
    packed, plain = gzip.compress(as_lines(lines[1])), as_lines(lines[2])
    with uploading(vsftpd, "slow.gz") as one, uploading(vsftpd, "slow.log") as other:
        one.sendall(packed[:5000])
        other.sendall(plain[:5050])
        flags = ["--rotate", "every=100ms", "--timeout", "1s", "--parallelism", 3]
        run = outfall.start("land", vsftpd.url, out, *flags)
        run.wait_for(lambda: lines_in(out), "the file that is whole")
        time.sleep(3)
        assert lines_in(out) == sorted(lines[0])
        one.sendall(packed[5000:])
        other.sendall(plain[5050:])
    run.finish()
    assert lines_in(out) == sorted(line for each in lines for line in each)


def test_a_long_pause_in_mid_line_neither_cuts_nor_deletes(outfall, ftp_folder, out):
    paused = ftp_folder.put("a.log", b"one\ntw")
    paused.touch()
    rested = ftp_folder.put("b.log", b"no line break")
    os.utime(rested, (time.time() - 600,) * 2)
    run = outfall.start("land", ftp_folder, out, "--after", "delete", "--rotate", "every=100ms")
    run.wait_for(lambda: lines_in(out) and not rested.exists(), "the file that has rested")
    assert lines_in(out) == [b"no line break"]

    with paused.open("ab") as upload:
        upload.write(b"o\n")
    run.wait_for(lambda: len(lines_in(out)) == 3, "the rest")
    run.stop()
    assert lines_in(out) == [b"no line break", b"one", b"two"]
    assert paused.exists()


def test_turning_tls_on_lands_only_what_is_new(outfall, vsftpd, out):
    folder = Folder(vsftpd.url, vsftpd.root)
    folder.put("a.log", b"one\n")
    outfall.run("land", folder, out)
    folder.put("a.log", b"one\ntwo\n")
    secure = vsftpd.url.replace("ftp://", "ftpes://")
    outfall.run("land", secure, out, "--tls", f"ca={vsftpd.certificates.authority}")
    assert lines_in(out) == [b"one", b"two"]
    outfall.run("verify", out)


def test_an_upload_that_broke_off_waits_for_its_final_name(outfall, ftp_folder, out):
    upload = ftp_folder.put("a.log.filepart", b"one\ntw")
    command = ["land", ftp_folder, out, "--after", "delete"]
    assert "not ready: 1" in outfall.run(*command).stderr
    assert (lines_in(out), upload.exists()) == ([], True)
    outfall.run(*command, "--match", "*.filepart")
    assert lines_in(out) == [b"one", b"tw"]


def test_a_paused_upload_is_neither_cut_nor_deleted(outfall, sftp_folder, out):
    files = {name: sftp_folder.path / name for name in ("in a line", "at a break", "x.gz")}
    packed = gzip.compress(b"packed\n")
    for file, start in zip(files.values(), [b"one\ntw", b"three\n", packed[:15]], strict=True):
        file.write_bytes(start)
    flags = ["--after", "delete", "--rotate", "every=100ms"]
    run = outfall.start("land", *source(sftp_folder), out, *flags)
    run.wait_for(lambda: lines_in(out), "the file that looks whole")
    time.sleep(2)
    assert lines_in(out) == [b"three"]
    assert all(file.exists() for file in files.values())
    for file, rest in zip(files.values(), [b"o", b"four\n", packed[15:]], strict=True):
        with file.open("ab") as upload:
            upload.write(rest)
        os.utime(file, (time.time() - 600,) * 2)  # As `put -p` ends.
    run.finish()
    assert lines_in(out) == [b"four", b"one", b"packed", b"three", b"two"]
    assert not any(sftp_folder.path.iterdir())


@pytest.mark.parametrize("kind", [Vsftpd, PureFtpd])
def test_polls_and_a_restart_cost_only_listings(outfall, tmp_path, out, kind):
    options = {"read_only": True} if kind is Vsftpd else {}
    with kind(tmp_path / "ftp", **options) as server, tapped(server) as (tap, folder):
        lines = log_lines(30)
        for number, line in enumerate(lines):
            folder.put(f"in/{number}", line + b"\n")
        for _ in range(2):
            run = outfall.start("land", folder, out, *WATCH)
            run.wait_for(lambda: len(lines_in(out)) >= 30, "all files")
            listings = tap.count("LIST", "MLSD")
            run.wait_for(lambda: tap.count("LIST", "MLSD") > listings + 10, "five polls")  # noqa: B023
            run.stop()
            assert (tap.count("RETR"), tap.count("SIZE")) == (30, 60)
        assert lines_in(out) == sorted(lines)
        assert tap.count("PASS") == 2


def test_a_delete_that_the_link_loses_is_repeated(outfall, vsftpd, out):
    with tapped(vsftpd) as (tap, folder):
        file = folder.put("drop", b"line\n")
        tap.lost = b"DELE"
        run = outfall.start("land", folder, out, "--after", "delete")
        run.wait_for(lambda: tap.count("DELE") >= 2, "a second try")
        assert outfall.committed(out) == 1
        run.kill()
        tap.lost = None
        outfall.run("land", folder, out, "--after", "delete")
        assert (lines_in(out), file.exists(), tap.count("RETR")) == ([b"line"], False, 1)

        append(folder.put("drop", b"line\n"), b"")
        outfall.run("land", folder, out, "--after", "delete")
        assert lines_in(out) == [b"line", b"line"]


def test_a_file_that_cannot_be_deleted_lands_once(outfall, tmp_path, out):
    with Vsftpd(tmp_path / "ftp", read_only=True) as server:
        file = Folder(server.url, server.root).put("drop", b"one\n")
        for more in (b"two\n", b""):
            run = outfall.run("land", server.url, out, "--after", "delete", expect=1)
            assert "is still there" in run.stderr
            append(file, more)
    assert lines_in(out) == [b"one", b"two"]


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL])
def test_a_transfer_that_stalls_or_ends_early_goes_on(outfall, tmp_path, out, fault):
    with Vsftpd(tmp_path / "ftp", settings={"local_max_rate": "1000000"}) as server:
        lines = log_lines(40_000)
        Folder(server.url, server.root).put("big", as_lines(lines))
        run = outfall.start("land", server.url, out, "--timeout", "2s", "--rotate", "every=50ms")
        run.wait_for(lambda: lines_in(out), "the first lines")
        for session in server.daemon.processes[1:]:
            os.kill(session, fault)
        run.finish()
        assert "going on from byte" in run.stderr
        assert lines_in(out) == sorted(lines)


def test_a_stalled_server_holds_up_no_stop(outfall, tmp_path, out):
    with Vsftpd(tmp_path / "ftp", settings={"local_max_rate": "1000000"}) as server:
        lines = log_lines(30_000)
        Folder(server.url, server.root).put("big", as_lines(lines))
        run = outfall.start("land", server.url, out, "--timeout", "1h", "--rotate", "every=50ms")
        run.wait_for(lambda: lines_in(out), "the first lines")
        server.daemon.send(signal.SIGSTOP)
        time.sleep(0.5)
        run.stop()
        assert 0 < len(lines_in(out)) < len(lines)
        server.daemon.send(signal.SIGCONT)
        outfall.run("land", server.url, out)
        assert lines_in(out) == sorted(lines)


def test_an_outage_of_sftp_is_waited_out(outfall, tmp_path, out):
    with Sftp(tmp_path / "sftp") as server, Link(server.port) as link:
        hosts = tmp_path / "hosts"
        hosts.write_text(server.known_hosts.read_text().replace(str(server.port), str(link.port)))
        url = f"sftp://{USER}:{server.password}@127.0.0.1:{link.port}/~/"
        folder = Folder(url, server.root)
        folder.put("first", b"one\n")
        run = outfall.start("land", url, out, "--ssh", f"known_hosts={hosts}", *WATCH)
        run.wait_for(lambda: lines_in(out), "the first file")
        link.cut()
        run.wait_for_log("; waiting")
        folder.put("second", b"two\n")
        link.restore()
        run.wait_for(lambda: len(lines_in(out)) > 1, "the second file")
        run.stop()
    assert lines_in(out) == [b"one", b"two"]


def test_a_log_that_grows_and_is_rotated(outfall, folder, out):
    def expect(*lines):
        outfall.run("land", *source(folder), out, "--watch", "--drain", "--match", "*.log")
        assert lines_in(out) == sorted(lines)

    log = folder.put("app.log", b"one\n")
    expect(b"one")
    append(log, b"two\n")
    log.rename(folder.path / "app.log.1")
    append(log := folder.put("app.log", b"three\n"), b"and longer\n")
    expect(b"one", b"two", b"three", b"and longer")
    append(log, b"four\n")
    (folder.path / "app.log.1").rename(folder.path / "app.log.2")
    append(folder.put("app.log.1.gz", gzip.compress(log.read_bytes())), b"")
    append(folder.path / "app.log.1.gz", b"")
    log.unlink()
    expect(b"one", b"two", b"three", b"and longer", b"four")


def test_half_a_line_of_a_watched_log_waits_for_its_end(outfall, ftp_folder, out):
    log = ftp_folder.path / "app.log"
    log.write_bytes(b"one\ntw")
    run = outfall.start("land", ftp_folder, out, *WATCH)
    run.wait_for(lambda: lines_in(out), "the whole line")
    with log.open("ab") as file:
        file.write(b"o\n")
    log.rename(ftp_folder.path / "app.log.1")
    log.write_bytes(b"three\n")
    run.wait_for(lambda: len(lines_in(out)) >= 3, "the rest")
    run.stop()
    assert lines_in(out) == [b"one", b"three", b"two"]


def test_a_truncated_archive_is_named_and_stays(outfall, ftp_folder, out):
    packed = gzip.compress(as_lines(log_lines(1000)))
    ftp_folder.put("a.gz", gzip.compress(b"a\n"))
    ftp_folder.put("bad.gz", packed[:-10])
    ftp_folder.put("c.gz", gzip.compress(b"c\n"))
    run = outfall.run("land", ftp_folder, out, "--after", "delete", expect=1)
    assert "bad.gz has not landed" in run.stderr
    assert lines_in(out) == [b"a", b"c"]
    assert os.listdir(ftp_folder.path) == ["bad.gz"]
    ftp_folder.put("bad.gz", packed)
    outfall.run("land", ftp_folder, out)
    assert len(lines_in(out)) == 1002


def test_a_name_with_a_line_break_sends_no_command(outfall, vsftpd, out):
    with tapped(vsftpd) as (tap, folder):
        victim = folder.put("victim", b"line\n")
        folder.put("in/x\r\nDELE victim", b"odd\n")
        folder.put("in/y\rDELE victim", b"odd\n")
        folder.put("in/good", b"good\n")
        run = outfall.run("land", f"{folder}/in", out, "--after", "delete", expect=1)
        assert "has not landed" in run.stderr
        assert (
            "control character" in outfall.run("cat", f"{folder}/x\r\nDELE victim", expect=1).stderr
        )
        assert [each for each in tap.commands if "victim" in each] == []
    assert (lines_in(out), victim.exists()) == ([b"good"], True)


def test_a_listing_that_the_server_cuts_short_is_refused(outfall, tmp_path, out):
    with PureFtpd(tmp_path / "ftp", options=["--limitrecursion=5:5"]) as server:
        for number in range(10):
            Folder(server.url, server.root).put(str(number), b"line\n")
        assert "LimitRecursion" in outfall.run("land", server.url, out, expect=1).error


def test_a_passive_reply_cannot_name_another_host(outfall, tmp_path, out):
    port = free_port()
    settings = {"cmds_denied": "EPSV", "pasv_address": "127.0.0.2"}
    settings |= {"pasv_min_port": port, "pasv_max_port": port}
    with (
        socket.create_server(("127.0.0.2", port)) as other,
        Vsftpd(tmp_path / "ftp", settings=settings) as server,
    ):
        Folder(server.url, server.root).put("file", b"line\n")
        assert outfall.run("cat", f"{server.url}/file").stdout == b"line\n"
        assert "(127,0,0,2," in server.transcript.read_text()
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


@pytest.mark.parametrize(
    ("scheme", "implicit"), [("ftps", True), ("ftps", False), ("ftpes", False)]
)
def test_certificates_are_checked(outfall, tmp_path, out, scheme, implicit):
    only_tls = {"force_local_logins_ssl": "YES", "force_local_data_ssl": "YES"}
    with Vsftpd(tmp_path / "ftp", implicit_tls=implicit, settings=only_tls) as server:
        url = f"{scheme}:{server.url.partition(':')[2]}"
        lines = log_lines(5000)
        Folder(url, server.root).put("file", as_lines(lines))
        assert "tls: {ca: FILE}" in outfall.run("land", url, out, expect=1).error
        assert '"PASS' not in server.transcript.read_text()
        outfall.run("land", url, out, "--tls", f"ca={server.certificates.authority}")
    assert lines_in(out) == sorted(lines)


def test_a_server_without_tls_gets_no_password(outfall, tmp_path, out):
    with Vsftpd(tmp_path / "ftp", settings={"ssl_enable": "NO"}) as server:
        url = server.url.replace("ftp:", "ftps:")
        assert "offers no TLS" in outfall.run("land", url, out, expect=1).error
        assert '"PASS' not in server.transcript.read_text()


def test_host_keys_are_checked(outfall, tmp_path, out):
    with Sftp(tmp_path / "sftp") as server:
        Folder(server.url, server.root).put("file", b"line\n")
        home = {"HOME": str(tmp_path)}
        (keys := tmp_path / ".ssh").mkdir()
        (keys / "id_ed25519").write_bytes(server.key.read_bytes())
        assert "ssh-keyscan" in outfall.run("land", server.url, out, expect=1, env=home).error
        other = server.key.with_suffix(".pub").read_text()
        (keys / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {other}")
        assert "is not the one" in outfall.run("land", server.url, out, expect=1, env=home).error
        (keys / "known_hosts").write_text(server.known_hosts.read_text())
        outfall.run("land", server.url, out, env=home)
    assert lines_in(out) == [b"line"]


def test_a_password_appears_nowhere(outfall, tmp_path, out):
    (tmp_path / "ftp").mkdir()
    (tmp_path / "ftp/password").write_text("s3cret@/:%#word")
    with Vsftpd(tmp_path / "ftp") as server:
        url = f"ftp://{USER}:{quote(server.password, safe='')}@{server.address}"
        folder = Folder(url, server.root)
        folder.put("good", b"one\ntwo\n")
        folder.put("bad.gz", b"no gzip")
        format_ = {"type": "delimited", "fields": ["path", "value"]}
        topology = outfall.topology(
            spouts={"in": {"type": "files", "url": url}},
            bolts={"lake": {"type": "files", "input": "in", "url": out, "format": format_}},
        )
        runs = [
            outfall.run("check", topology),
            outfall.run("run", topology, expect=1),
            outfall.run("seek", topology, f"{url}/good", "--to", 4),
            outfall.run("status", topology),
            outfall.run("status", out),
            outfall.run("run", topology, expect=1),
            outfall.run("cat", f"{url}/missing", expect=1),
            outfall.run("land", url.replace("word@", "@"), tmp_path / "other", expect=1),
        ]
    assert b"needs a password" in runs[4].stdout
    assert "login was refused" in runs[-1].error
    assert [line[-3:] for line in lines_in(out)] == [b"one", b"two", b"two"]
    written = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    assert b"s3cret" not in b"".join(
        [*written, *(run.stdout + run.stderr.encode() for run in runs)]
    )


def test_status_gives_the_lag_of_each_file(outfall, sftp_folder, out):
    grown = sftp_folder.put("grown", b"line\n")
    sftp_folder.put("landed", b"line\n")
    outfall.run("land", *source(sftp_folder), out)
    append(grown, b"line\n" * 7)
    sftp_folder.put("new", b"x\n")
    splits = outfall.status(out)["spouts"][0]["splits"]
    lags = {split["name"].rpartition("/")[2]: split["lag"]["records"] for split in splits}
    assert lags == {"grown": 7, "landed": 0, "new": 1}


def test_bad_places_are_refused(outfall, ftp_folder, out, tmp_path, dead_address):
    for arguments in ([tmp_path, ftp_folder], [ftp_folder, out, "--state", ftp_folder]):
        assert "can only be a source" in outfall.run("land", *arguments, expect=2).error
    assert "does not exist" in outfall.run("land", f"{ftp_folder}/missing", out, expect=1).error
    assert dead_address in outfall.run("land", f"ftp://{dead_address}/", out, expect=1).error
    assert not out.exists()
    assert not any(ftp_folder.path.iterdir())
