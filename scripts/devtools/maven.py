"""Builds Maven modules, with all output under build/."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

from .paths import BUILD, ROOT

RESOLVE = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"


def class_path(module: Path) -> str:
    """Returns the class path of the module in this directory, building it if it has changed.

    Maven fetches the dependencies of pom.xml; javac compiles every .java file below the
    directory. src/main/resources is on the class path too.
    """
    module = module.resolve()
    output = BUILD / "java" / "-".join(module.relative_to(ROOT).parts)
    output.mkdir(parents=True, exist_ok=True)
    pom, sources = module / "pom.xml", sorted(module.rglob("*.java"))
    jars, classes = output / "jars", output / "classes"
    with (output / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        maven = ["mvn", "-B", "-q", "-f", str(pom), f"-Dmaven.repo.local={BUILD / 'maven'}"]
        resolve = [RESOLVE, f"-Dmdep.outputFile={jars}", "-DincludeScope=runtime"]
        _run_if_changed(output / "resolved", [pom], maven + resolve)
        if sources:
            javac = ["javac", "-proc:none", "-encoding", "UTF-8", "-d", str(classes)]
            inputs = ["-cp", jars.read_text(), *map(str, sources)]
            _run_if_changed(output / "compiled", [pom, *sources], javac + inputs)
    return f"{classes}:{module / 'src/main/resources'}:{jars.read_text()}"


def _run_if_changed(stamp: Path, inputs: list[Path], command: list[str]) -> None:
    digest = hashlib.sha256(repr(command).encode() + b"".join(map(Path.read_bytes, inputs)))
    if stamp.exists() and stamp.read_text() == digest.hexdigest():
        return
    print(f"{command[0]}: {inputs[0].parent.relative_to(ROOT)}", file=sys.stderr)
    subprocess.run(command, check=True, stdout=2)
    stamp.write_text(digest.hexdigest())
