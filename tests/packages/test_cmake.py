"""Builds of the last commit from its git URL, with no ./dev; unoptimised, to save time."""

import os
import subprocess
from pathlib import Path

import pyarrow
import pytest

from support.installed import ROOT, assert_lands_a_table, output_of

pytestmark = pytest.mark.timeout(3600)

URL = ROOT.as_uri()
JOBS = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count())
UNOPTIMISED = "-DCMAKE_BUILD_TYPE=None"
ARROW = f"-DOUTFALL_ARROW_WHEEL={Path(pyarrow.__file__).parent}"

PROGRAM = """
#include <outfall/outfall.h>

int main(int, char** argv) {
  outfall::TopologyBuilder topology("mine");
  topology.spout("in", "files", {{"url", argv[1]}});
  topology.bolt("out", "files", {{"url", argv[2]}, {"codec", "lzop"}}).shuffle("in");
  outfall::LocalCluster(topology).wait();
}
"""


@pytest.fixture
def clone(tmp_path):
    output_of("git", "clone", "--quiet", URL, tmp_path / "clone")
    return tmp_path / "clone"


def assert_a_project_lands_a_file(folder, getting_outfall, *options):
    folder.mkdir()
    (folder / "mine.cc").write_text(PROGRAM)
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(Mine CXX)\n"
        f"{getting_outfall}\n"
        "add_executable(mine mine.cc)\ntarget_link_libraries(mine PRIVATE Outfall::outfall)\n"
    )
    output_of("cmake", "-S", folder, "-B", folder / "build", *options)
    output_of("cmake", "--build", folder / "build", "--parallel", JOBS, "--target", "mine")
    (folder / "a.log").write_text("one\n")
    output_of(folder / "build/mine", folder / "a.log", folder / "lake")
    assert output_of("lzop", "-dc", *(folder / "lake").glob("*.lzo")) == "one\n"


def test_all_that_is_missing_is_named_at_once(clone, tmp_path):
    hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "-DPKG_CONFIG_USE_CMAKE_PREFIX_PATH=OFF"]
    env = {**os.environ, "PKG_CONFIG_LIBDIR": str(tmp_path)}
    configure = ["cmake", "-S", clone, "-B", tmp_path / "build", *hidden]
    done = subprocess.run(configure, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    [remedy] = [line.split() for line in done.stderr.splitlines() if "apt-get install" in line]
    assert {"libfmt-dev", "librdkafka-dev", "libpq-dev"} < set(remedy)
    assert "libsimdjson-dev" not in remedy
    assert "-DOUTFALL_ARROW_WHEEL" in done.stderr
    assert done.stderr.count("CMake Error") == 2


def test_plain_cmake_and_find_package(clone, outfall, topic, hdfs_lake, tmp_path):
    prefix = tmp_path / "prefix"
    output_of("cmake", "-S", clone, "-B", clone / "build", UNOPTIMISED, ARROW)
    output_of("cmake", "--build", clone / "build", "--parallel", JOBS)
    output_of("cmake", "--install", clone / "build", "--prefix", prefix)
    clone.rename(tmp_path / "gone")

    outfall.binary = prefix / "bin/outfall"
    assert_lands_a_table(outfall, topic, hdfs_lake, tmp_path)
    finding = "find_package(Outfall REQUIRED)"
    assert_a_project_lands_a_file(tmp_path / "mine", finding, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content(tmp_path):
    commit = output_of("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    fetching = (
        "include(FetchContent)\n"
        f'FetchContent_Declare(Outfall GIT_REPOSITORY "{URL}" GIT_TAG {commit})\n'
        "FetchContent_MakeAvailable(Outfall)"
    )
    assert_a_project_lands_a_file(tmp_path / "mine", fetching, "-DOUTFALL_PARQUET=OFF")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "mine/build/CMakeCache.txt").read_text()
