"""Hadoop's own client, in one long-lived JVM."""

import json
import os
import subprocess

from devtools.daemon import QUICK_JVM
from devtools.hdfs import Hdfs
from devtools.maven import class_path
from devtools.paths import JAVA_MODULES


class HadoopClient:
    """Acts as the superuser. HadoopClient.java lists the operations."""

    def __init__(self, cluster: Hdfs | None = None) -> None:
        """A cluster is needed only if its URL does not say enough."""
        jars = class_path(JAVA_MODULES / "reader")
        java = cluster.java() if cluster else ["java", *QUICK_JVM]
        jars = f"{cluster.conf_dir}:{jars}" if cluster else jars
        self._jvm = subprocess.Popen(
            [*java, "-Xmx1g", "-cp", jars, "HadoopClient"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "LC_ALL": "C.UTF-8"},
        )

    def __call__(self, operation: str, url: str, *arguments: object) -> bytes:
        requests, replies = self._jvm.stdin, self._jvm.stdout
        assert requests
        assert replies
        requests.write(json.dumps([operation, url, *map(str, arguments)]).encode() + b"\n")
        requests.flush()
        header = replies.readline().split()
        assert header, f"Hadoop's JVM died in: {operation} {url}"
        body = replies.read(int(header[1]))
        if header[0] != b"ok":
            raise OSError(f"{operation} {url}: {body.decode()}")
        return body

    def close(self) -> None:
        self._jvm.communicate()
