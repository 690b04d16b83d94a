"""The hardware and the versions behind the figures."""

import datetime
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from devtools.paths import JAVA_MODULES, ROOT

from .measure import GB


def describe() -> dict[str, Any]:
    processor = re.search(r"Model name:\s*(.*)", _output("lscpu"))
    poms = [*JAVA_MODULES.glob("*/pom.xml"), *ROOT.glob("bench/peers/*/pom.xml")]
    return {
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "hardware": {
            "processor": processor and processor[1],
            "cores": len(os.sched_getaffinity(0)),
            "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / GB, 1),
        },
        "versions": {
            "checkout": _output("git", "-C", str(ROOT), "describe", "--always", "--dirty"),
            "system": platform.freedesktop_os_release()["PRETTY_NAME"],
            "kernel": platform.release(),
            "java": _output("java", "--version").splitlines()[0],
            **{str(pom.parent.relative_to(ROOT)): _dependencies(pom) for pom in sorted(poms)},
        },
    }


def _dependencies(pom: Path) -> dict[str, str]:
    return {
        entry.findtext("{*}artifactId", ""): entry.findtext("{*}version", "")
        for entry in ElementTree.parse(pom).iterfind("{*}dependencies/{*}dependency")
    }


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
