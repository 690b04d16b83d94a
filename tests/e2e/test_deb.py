"""The Debian packages of this build, unpacked outside the checkout. See also tests/packages."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from devtools.paths import BUILD
from support.installed import ROOT, assert_lands_a_table, output_of

pytestmark = [pytest.mark.xdist_group("deb"), pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debs")
    build = Path(os.environ.get("OUTFALL_BIN", BUILD / "outfall")).parent
    output_of("env", "DPKG_DEB_COMPRESSOR_TYPE=none", ROOT / "packaging/deb.sh", build, folder)
    return {file.name.partition("_")[0]: file for file in folder.iterdir()}


@pytest.fixture
def usr(debs, outfall, tmp_path):
    output_of("dpkg-deb", "--extract", debs["outfall"], tmp_path / "root")
    outfall.binary = tmp_path / "root/usr/bin/outfall"
    return tmp_path / "root/usr"


def flags_by_command(outfall):
    """As help shows them."""
    commands = re.findall(r"^  (\w+) .*  [A-Z]", outfall.run().stdout.decode(), re.MULTILINE)
    assert {"land", "run"} < set(commands)
    helps = {name: outfall.run(name, "--help").stdout.decode() for name in commands}
    flag = re.compile(r"^ {2,10}(?:-h, *)?(--[\w-]+)(?=  |$| [A-Z])", re.MULTILINE)
    return {name: set(flag.findall(text.split("Examples:")[0])) for name, text in helps.items()}


def test_it_lands_kafka_in_hdfs_as_parquet(usr, outfall, topic, hdfs_lake, tmp_path):
    assert_lands_a_table(outfall, topic, hdfs_lake, tmp_path)
    loaded = output_of("ldd", outfall.binary, usr / "lib/outfall/outfall-parquet.so")
    assert f"{usr}/lib/outfall/libarrow" in loaded
    assert str(ROOT / "build/cache") not in loaded


def test_lzo_comes_only_with_its_own_package(debs, usr, outfall, tmp_path):
    (tmp_path / "a.log").write_text("one\n")
    land = ["land", "a.log", "lake", "--codec", "lzop"]
    assert "outfall-lzo" in outfall.run(*land, expect=2).error
    assert outfall.run("cat", "a.log").stdout == b"one\n"
    output_of("dpkg-deb", "--extract", debs["outfall-lzo"], usr.parent)
    outfall.run(*land)
    assert output_of("lzop", "-dc", *(tmp_path / "lake").glob("*.lzo")) == "one\n"


def test_it_states_what_it_needs_and_what_it_bundles(debs, usr):
    depends = {
        name: output_of("dpkg-deb", "--field", file, "Depends") for name, file in debs.items()
    }
    for name in ("librdkafka1", "libsasl2-modules-gssapi-mit", "tzdata", "ca-certificates"):
        assert name in depends["outfall"]
    assert [name for name, needs in depends.items() if "liblzo" in needs] == ["outfall-lzo"]
    documents = usr / "share/doc/outfall"
    assert "Apache Arrow" in (documents / "licenses/arrow/NOTICE.txt").read_text()
    assert "Apache License" in (documents / "licenses/arrow/LICENSE.txt").read_text()
    assert (documents / "NOTICE").read_text() == (ROOT / "NOTICE").read_text()
    assert "outfall run /etc/outfall/%i.yaml" in next(usr.rglob("outfall@.service")).read_text()


def test_the_man_page_has_every_command_and_flag(usr, outfall):
    man = ["man", "--warnings", "--local-file", usr / "share/man/man1/outfall.1.gz"]
    env = {**os.environ, "MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    shown = subprocess.run(man, capture_output=True, text=True, env=env, check=True)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   outfall (\w+)(.*?)Examples:", shown.stdout, re.M | re.S))
    found = {name: set(re.findall(r"^ +(--[\w-]+)", text, re.M)) for name, text in sections.items()}
    assert {name: flags | {"--help"} for name, flags in found.items()} == flags_by_command(outfall)
    assert "--on-rotate '{command: [./notify, new]}'" in shown.stdout


def test_bash_completes_commands_flags_and_codecs(usr, outfall):
    def offered(*words):
        script = """source "$0"; COMP_WORDS=(outfall "$@"); COMP_CWORD=$#
            _outfall outfall "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        file = usr / "share/bash-completion/completions/outfall"
        return set(output_of("bash", "-c", script, file, *words).split())

    flags = flags_by_command(outfall)
    assert offered("") == set(flags)
    assert {name: offered(name, "--") for name in flags} == flags
    assert offered("land", "a", "b", "--codec", "z") == {"zstd"}
    assert offered("land", "") == set()


def test_zsh_is_told_every_flag(usr, outfall):
    script = '_arguments() { print -rl -- "$@" }; words=(outfall $1 -); CURRENT=3; source "$0"'
    file = usr / "share/zsh/vendor-completions/_outfall"
    for name, flags in flags_by_command(outfall).items():
        told = output_of("zsh", "-fc", script, file, name)
        assert set(re.findall(r"^\*?(--[\w-]+)=?\[", told, re.MULTILINE)) == flags
