"""The Debian packages in build/dist, installed by dpkg over a throw-away layer on this system."""

import os
from pathlib import Path

from devtools.paths import BUILD
from support.installed import assert_table_landed, output_of, table_topology

DEBS = sorted((BUILD / "dist").glob("*.deb"))


def test_lintian_finds_nothing():
    assert len(DEBS) == 3
    output_of("lintian", "--fail-on", "error,warning", *DEBS)


def test_install_land_as_the_service_would_and_purge(topic, hdfs_lake, tmp_path):
    topology, scratch = tmp_path / "table.yaml", tmp_path / "scratch"
    topology.write_text(table_topology(topic, hdfs_lake))
    scratch.mkdir()
    as_root = ["sudo"] if os.geteuid() else []
    script = Path(__file__).with_name("install_deb.sh")
    examples = "/usr/share/doc/outfall/examples"
    said = output_of(*as_root, "unshare", "--mount", script, scratch, topology, examples, *DEBS)
    # No complaint of systemd's, the example's count, and of all files only the user's own left.
    assert said == "river 2\ntable.yaml\n"
    assert_table_landed(hdfs_lake)
