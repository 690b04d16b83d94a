"""Hadoop's HttpFS gateway, in front of a cluster."""

import getpass
from collections.abc import Mapping
from pathlib import Path

from .daemon import SingleServer
from .hdfs import Hdfs, write_site
from .maven import class_path
from .paths import JAVA_MODULES

MAIN = "org.apache.hadoop.fs.http.server.HttpFSServerWebServer"


def cluster_settings(gateway_user: str = getpass.getuser()) -> dict[str, str]:
    """What a cluster needs, so that a gateway can act for others and write durably."""
    return {
        f"hadoop.proxyuser.{gateway_user}.hosts": "127.0.0.1",
        f"hadoop.proxyuser.{gateway_user}.users": "*",
        "dfs.datanode.synconclose": "true",
    }


class HttpFs(SingleServer):
    """The cluster must have `cluster_settings`. `settings` go in httpfs-site.xml."""

    def __init__(
        self, directory: Path, cluster: Hdfs, settings: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(directory, None)
        self._cluster = cluster
        self._settings = settings or {}
        scheme = "swebhdfs" if self._settings.get("httpfs.ssl.enabled") == "true" else "webhdfs"
        self.url = f"{scheme}://localhost:{self.port}"

    @property
    def environment(self) -> dict[str, str]:
        return {"WEBHDFS_URL": self.url, "HADOOP_CONF_DIR": str(self._cluster.conf_dir)}

    def prepare(self) -> list[str]:
        own = {
            "httpfs.http.hostname": "127.0.0.1",
            "httpfs.http.port": str(self.port),
            "httpfs.hadoop.config.dir": str(self._cluster.conf_dir),
            "hadoop.http.temp.dir": str(self.directory / "web"),
        }
        write_site(self.directory / "httpfs-site.xml", {**own, **self._settings})
        places = [f"-Dhttpfs.{x}.dir={self.directory}" for x in ("home", "config", "log", "temp")]
        # The cluster's directory has web pages of its own, which must not hide the gateway's.
        jars = f"{self.directory}:{class_path(JAVA_MODULES / 'httpfs')}:{self._cluster.conf_dir}"
        opens = "--add-opens=java.base/java.lang=ALL-UNNAMED"
        return [*self._cluster.java(), opens, *places, "-cp", jars, MAIN]
