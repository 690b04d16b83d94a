"""An HDFS under Kerberos, with its own KDC, SASL at the DataNodes and TLS on its web ports."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .certificates import Certificates
from .daemon import Daemon, run_step
from .hdfs import Hdfs, write_site
from .kerberos import REALM, Kdc

SUPERUSER = "hdfs/localhost"
WEB = "HTTP/localhost"


class SecureHdfs(Hdfs):
    """It takes every level of protection, so a client's configuration chooses.

    The principal `agent` may impersonate `flume`.
    """

    def __init__(self, directory: Path, kdc_port: int | None = None, **options: Any) -> None:
        super().__init__(directory, **options)
        self.kdc = Kdc(self.directory / "kdc", kdc_port)
        self.certificates = Certificates(self.directory / "tls")
        self._superuser_cache = self.directory / "superuser.tickets"

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [*super().daemons, self.kdc.daemon]

    @property
    def environment(self) -> dict[str, str]:
        web = {"WEBHDFS_URL": f"swebhdfs://localhost:{self.http_port}"}
        login = {"FLUME_KEYTAB": str(self.kdc.keytab("flume"))}
        return {**super().environment, **self.kdc.environment, **web, **login}

    def java(self) -> list[str]:
        """Tools run as the superuser."""
        return [
            *("env", f"KRB5CCNAME=FILE:{self._superuser_cache}", *super().java()),
            f"-Djava.security.krb5.conf={self.kdc.configuration}",
        ]

    def start(self) -> None:
        self.kdc.start()
        self.kdc.kinit(SUPERUSER, self._superuser_cache)
        super().start()

    def _configure(self) -> None:
        super()._configure()
        self.certificates.make()
        keystore = self.directory / "tls" / "server.p12"
        pair = ("-in", self.certificates.certificate, "-inkey", self.certificates.key)
        password = self.kdc.password
        run_step(
            [
                "openssl",
                "pkcs12",
                "-export",
                *pair,
                "-out",
                keystore,
                "-passout",
                f"pass:{password}",
            ]
        )
        write_site(
            self.conf_dir / "ssl-server.xml",
            {
                "ssl.server.keystore.location": str(keystore),
                "ssl.server.keystore.type": "pkcs12",
                "ssl.server.keystore.password": password,
            },
        )

    def _properties(self) -> dict[str, str]:
        levels = "authentication,integrity,privacy"
        keytab, web_keytab = str(self.kdc.keytab(SUPERUSER)), str(self.kdc.keytab(WEB))
        signing_secret = self.kdc.directory / "password"
        return super()._properties() | {
            "hadoop.security.authentication": "kerberos",
            "hadoop.rpc.protection": levels,
            "hadoop.proxyuser.agent.hosts": "127.0.0.1",
            "hadoop.proxyuser.agent.users": "flume",
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.kerberos.principal": f"{WEB}@{REALM}",
            "hadoop.http.authentication.kerberos.keytab": web_keytab,
            "hadoop.http.authentication.signature.secret.file": str(signing_secret),
            "dfs.web.authentication.kerberos.principal": f"{WEB}@{REALM}",
            "dfs.web.authentication.kerberos.keytab": web_keytab,
            "dfs.namenode.kerberos.principal": f"{SUPERUSER}@{REALM}",
            "dfs.namenode.keytab.file": keytab,
            "dfs.datanode.kerberos.principal": f"{SUPERUSER}@{REALM}",
            "dfs.datanode.keytab.file": keytab,
            "dfs.block.access.token.enable": "true",
            "dfs.data.transfer.protection": levels,
            "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
            "dfs.http.policy": "HTTPS_ONLY",
            "dfs.namenode.https-address": f"localhost:{self.http_port}",
            "dfs.datanode.https.address": "127.0.0.1:0",
        }

    def _http(self, method: str, port: int, target: str) -> bytes:
        login = (f"KRB5_CONFIG={self.kdc.configuration}", f"KRB5CCNAME={self._superuser_cache}")
        curl = ("curl", "-sSf", "--noproxy", "*", "--negotiate", "-u", ":", "-X", method)
        server = ("--cacert", str(self.certificates.authority), f"https://localhost:{port}{target}")
        reply = subprocess.run(["env", *login, *curl, *server], capture_output=True, check=False)
        if reply.returncode != 0:
            raise ConnectionError(reply.stderr)
        return reply.stdout

    def _put(self, path: str, **parameters: str) -> None:
        # The first call may wait for the server for longer than its authenticator is good.
        def put() -> bool:
            Hdfs._put(self, path, **{**parameters, "user.name": "hdfs"})
            return True

        self.namenode.wait_until(put)
