"""Compressed files and archives as the source."""

import bz2
import gzip
import io
import lzma
import re
import signal
import stat
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from devtools.ftp import Vsftpd
from support.folders import Folder
from support.local_output import landed, lines_in
from support.records import as_lines, log_lines


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tar_of(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            member = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def zstd(data, *options):
    command = ["zstd", "-c", *options]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


ARCHIVES = {
    "a.zip": zip_of,
    "stored.ZIP": lambda members: zip_of(members, zipfile.ZIP_STORED),
    "lzma.zip": lambda members: zip_of(members, zipfile.ZIP_LZMA),
    "a.zip.gz": lambda members: gzip.compress(zip_of(members), 1),
    "a.tar": tar_of,
    "a.tgz": lambda members: gzip.compress(tar_of(members), 1),
    "a.tar.bz2": lambda members: bz2.compress(tar_of(members), 1),
    "a.tar.xz": lambda members: lzma.compress(tar_of(members), preset=0),
    "a.tar.zst": lambda members: zstd(tar_of(members)),
}


@pytest.fixture
def drops(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.mark.parametrize("name", ARCHIVES)
def test_each_member_is_a_file_of_its_own(outfall, drops, local_lake, name):
    members = {
        "./one.csv": b"a,b\n1,2",
        "empty.csv": b"",
        "北京 1/two.csv.gz": gzip.compress(b"\xef\xbb\xbfb;a\r\n4;3\r\nshort\r\n"),
        "three.csv.xz": lzma.compress(b"a,b\n") + lzma.compress(b"5,6\n"),
        "inner.zip": zip_of({"four.csv": b"b,a\r8,7\r"}),
        "__MACOSX/._one.csv": b"\0\5\x16\7",
        "dir/.DS_Store": b"x,y\n0,0\n",
    }
    (drops / name).write_bytes(ARCHIVES[name](members))

    outfall.run("land", drops, local_lake, "--parse", "csv", expect=3)
    outfall.run("land", drops, local_lake, "--parse", "csv", "--after", "delete")

    assert landed(local_lake.url) == [{"a": str(n), "b": str(n + 1)} for n in (1, 3, 5, 7)]
    [letter] = local_lake.rejected()
    assert letter["split"] == f"file://{drops / name}!/北京 1/two.csv.gz"
    assert (letter["position"], letter["value"]) == (3, "short")
    assert list(drops.iterdir()) == []


def test_folders_and_links_are_skipped(outfall, drops, local_lake):
    link = zipfile.ZipInfo("link.gz")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    (drops / "a.zip").write_bytes(zip_of({"dir/": b"", link: b"dir/x", "dir/x": b"zip\n"}))
    others = {}
    for kind in (tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE):
        member = tarfile.TarInfo(f"{kind.decode()}.zip")
        member.type, member.linkname = kind, "x"
        others[member] = b""
    (drops / "b.tar").write_bytes(tar_of({"x": b"tar\n", **others}))
    (drops / "c.zip").write_bytes(zip_of({}))
    (drops / "d.tar").write_bytes(tar_of({}))

    outfall.run("land", drops, local_lake)

    assert lines_in(local_lake.url) == [b"tar", b"zip"]


def test_nothing_lands_of_a_broken_archive(outfall, drops, local_lake):
    members = {"x": b"x\n" * 256, "y": as_lines(log_lines(100))}
    plain, tar, stored = members["y"], tar_of(members), zip_of(members, zipfile.ZIP_STORED)
    locked = bytearray(zip_of({"ok": b"ok\n", "secret.csv": b"x" * 40}))
    locked[locked.rindex(b"PK\3\4") + 6] |= 1
    locked[locked.rindex(b"PK\1\2") + 8] |= 1
    workbook = zip_of({"[Content_Types].xml": b"<Types/>", "xl/workbook.xml": b"<workbook/>"})
    nested = plain
    for _ in range(7):
        nested = tar_of({"n.tar" if nested is not plain else "n": nested})
    header = lzma.compress(plain, preset=0)
    block = header[12:16] + bytes([36]) + header[17:20]  # Asks for a dictionary of 1 GB.
    broken = {
        "between-members.tar": (tar[:1024], "cut off"),
        "in-member.tar": (tar[:2000], "cut off"),
        "header.tar": (flipped(tar, 1030), "damaged"),
        "checksum.tgz": (flipped(gzip.compress(tar), -6), "checksum"),
        "end.tgz": (gzip.compress(tar)[:-4], "cut off"),
        "end.zip": (stored[:-10], "cut off"),
        "between-members.zip": (stored[: stored.rindex(b"PK\3\4")], "cut off"),
        "nothing.zip": (b"", "cut off"),
        "content.zip": (flipped(stored, 1000), "member y: its zip data is damaged"),
        "signature.zip": (flipped(stored, stored.rindex(b"PK\3\4")), "damaged"),
        "inner.zip": (zip_of({"x": plain, "y.gz": gzip.compress(plain)[:-9]}), "y.gz: its gzip"),
        "end.xz": (lzma.compress(plain)[:-1], "cut off"),
        "content.xz": (flipped(lzma.compress(plain), 200), "damaged"),
        "locked.zip": (locked, "secret.csv: it is protected by a password"),
        "book.xlsx": (workbook, "save it as CSV"),
        "book.zip": (workbook, "save it as CSV"),
        "nested.tar": (nested, "more than 6 times over"),
        "huge.xz": (
            header[:12] + block + struct.pack("<I", zlib.crc32(block)) + header[24:],
            "dictionary is over the limit",
        ),
        "huge.zst": (zstd(plain, "--long=30"), "window is over the limit"),
    }
    for name, (data, _) in broken.items():
        (drops / name).write_bytes(data)
    (drops / "good.xz").write_bytes(lzma.compress(b"good\n"))

    for _ in range(2):
        log = outfall.run("land", drops, local_lake, "--after", "delete", expect=1).stderr
        for name, (_, cause) in broken.items():
            [line] = [line for line in log.splitlines() if f"/{name} has not landed" in line]
            assert cause in line

    assert lines_in(local_lake.url) == [b"good"]
    assert {path.name for path in drops.iterdir()} == set(broken)


# With the shorter time, a batch ends before the reading has come to the damage.
@pytest.mark.parametrize("every", ["1ms", "5m"])
@pytest.mark.parametrize("damage", ["checksum.gz", "end.gz", "last-member.zip"])
def test_nothing_lands_of_a_large_file_that_was_read_on_trust(
    outfall, ftp_folder, local_lake, damage, every
):
    before, lost, after = (log_lines(20_000, tag) for tag in ("before", "lost", "after"))
    packed = gzip.compress(as_lines(lost), 1)
    broken = {
        "checksum.gz": flipped(packed, -6),
        "end.gz": packed[:-4],
        "last-member.zip": zip_of({"whole.gz": packed, "cut.gz": packed[:100]}),
    }
    ftp_folder.put("a.gz", gzip.compress(as_lines(before), 1))
    ftp_folder.put(damage, broken[damage])
    ftp_folder.put("z.gz", gzip.compress(as_lines(after), 1))

    run = outfall.run("land", ftp_folder, local_lake, "--rotate", f"every={every}", expect=1)

    assert run.stderr.count("the batch is dropped") == 1
    assert run.stderr.count(f"{damage} has not landed") == 1
    assert lines_in(local_lake.url) == sorted(before + after)


def test_an_archive_that_expands_without_end_is_refused(outfall, drops, local_lake):
    frame = zstd(b"x\n" * (8 << 20))
    (drops / "flat.zst").write_bytes(frame * 1000)
    (drops / "nested.zip").write_bytes(zip_of({f"{n}.zst": frame * 8 for n in range(200)}))

    run = outfall.run("land", drops, local_lake, expect=1)

    assert run.stderr.count("more than 512 MB and 200 times its size") == 2
    assert run.peak_memory < 256 << 20
    assert lines_in(local_lake.url) == []


# Neither the stored bytes nor the text fit the task's share of the smaller budget.
@pytest.mark.parametrize(("name", "memory"), [("stored.ZIP", "32MB"), ("a.tgz", "64MB")])
def test_kills_in_mid_archive(outfall, drops, local_lake, disk_fault, name, memory):
    rows = [b"%d,%s" % (n, b"x" * 150) for n in range(60_000)]
    members = {
        f"{start}.csv": b"\n".join([b"n,text", *rows[start : start + 7000]])
        for start in range(0, len(rows), 7000)
    }
    (drops / name).write_bytes(ARCHIVES[name](members))
    options = ["--parse", "csv", "--rotate", "every=1ms"]
    committed = set()
    for syncs in range(4, 400, 2):
        kill = disk_fault("sync", f"{local_lake.path}*", 0, after=syncs)
        run = outfall.start("land", drops, local_lake, *options, "--memory", memory, env=kill)
        if run.wait() == 0:
            break
        assert run.wait() == -signal.SIGKILL
        committed.add(outfall.committed(local_lake))

    assert sorted(int(row["n"]) for row in landed(local_lake.url)) == list(range(len(rows)))
    assert committed - {0, len(rows) + len(members)}, "a kill fell in the middle of the archive"


def test_an_archive_that_gains_members_lands_only_those(outfall, drops, local_lake):
    members = {"a": b"1\n2", "b": b"3\n"}
    for more in ({}, {"c": b"4"}, {"d": b"", "e": b"5\n"}):
        members |= more
        (drops / "a.tar").write_bytes(tar_of(members))
        outfall.run("land", drops, local_lake)
    assert lines_in(local_lake.url) == [b"1", b"2", b"3", b"4", b"5"]

    outfall.run("seek", local_lake, f"file://{drops}/a.tar", "--to", 3)
    outfall.run("land", drops, local_lake)
    assert lines_in(local_lake.url) == [b"1", b"2", b"3", b"3", b"4", b"4", b"5", b"5"]


def test_a_remote_archive_that_fits_in_memory_is_fetched_once(outfall, tmp_path, local_lake):
    large = [b"%09d" % n * 100 for n in range(10_000)]
    with Vsftpd(tmp_path / "ftp") as server:
        folder = Folder(server.url, server.root)
        folder.put("small.zip", zip_of({"a": b"1\n", "b": b"2\n"}))
        folder.put("small.tgz", gzip.compress(tar_of({"c": b"3\n"})))
        folder.put("large.zip", zip_of({"d": as_lines(large), "e": b"4"}, zipfile.ZIP_STORED))

        outfall.run("land", folder, local_lake, "--memory", "32MB")

        commands = re.findall(r'command: .*"(\w+) \S*small\.', server.transcript.read_text())
    assert lines_in(local_lake.url) == sorted([b"1", b"2", b"3", b"4", *large])
    assert commands.count("RETR") == 2
