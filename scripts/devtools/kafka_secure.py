"""A Kafka broker with a listener for each kind of security, and its own KDC."""

from collections.abc import Sequence
from pathlib import Path

from .certificates import Certificates
from .daemon import QUICK_JVM, USER, Daemon, free_port
from .kafka import Kafka
from .kerberos import REALM, Kdc

LISTENERS = {"tls": "SSL", "mutual": "SSL", "sasl": "SASL_SSL", "brief": "SASL_PLAINTEXT"}
SESSION_SECONDS = 3
_MECHANISMS = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI"
_SERVICE = "kafka/localhost"


class SecureKafka(Kafka):
    """`brokers` is open to all, and `listeners` has the addresses of the others.

    "mutual" wants a client with `client_certificates`. "sasl" takes Kerberos, or USER and
    `password` by PLAIN and SCRAM. "brief" takes Kerberos, and ends each session after
    SESSION_SECONDS. The broker's certificate is for localhost, and not for 127.0.0.1.
    """

    def __init__(self, directory: Path) -> None:
        self.kdc = Kdc(directory / "kdc")
        realm = f"-Djava.security.krb5.conf={self.kdc.configuration}"
        super().__init__(directory, jvm_options=(*QUICK_JVM, "-Xmx512m", realm))
        self.certificates = Certificates(self.directory / "tls", "DNS:localhost")
        self.client_certificates = Certificates(self.directory / "clients", "DNS:client")
        self._ports = {name: free_port() for name in LISTENERS}
        self.listeners = {name: f"localhost:{port}" for name, port in self._ports.items()}

    @property
    def daemons(self) -> Sequence[Daemon]:
        return [*super().daemons, self.kdc.daemon]

    @property
    def environment(self) -> dict[str, str]:
        return {**super().environment, **self.kdc.environment}

    def start(self) -> None:
        self.kdc.start()
        super().start()

    def _format(self, *options: str) -> None:
        login = f"[name={USER},password={self.password}]"
        super()._format(*options, *(f"--add-scram=SCRAM-SHA-{n}={login}" for n in (256, 512)))

    def _server_properties(self) -> dict[str, str]:
        self.certificates.make()
        self.client_certificates.make()
        keystore = self.directory / "tls" / "keystore.pem"
        pair = (self.certificates.key, self.certificates.certificate)
        keystore.write_text("".join(file.read_text() for file in pair))
        kerberos = (
            "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true "
            f'isInitiator=false keyTab="{self.kdc.keytab(_SERVICE)}" '
            f'principal="{_SERVICE}@{REALM}";'
        )
        scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        properties = super()._server_properties() | {
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "num.network.threads": "1",
            "group.initial.rebalance.delay.ms": "0",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(keystore),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(self.client_certificates.authority),
            "sasl.kerberos.service.name": "kafka",
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.sasl.sasl.enabled.mechanisms": _MECHANISMS,
            "listener.name.sasl.plain.sasl.jaas.config": (
                "org.apache.kafka.common.security.plain.PlainLoginModule required "
                f'user_{USER}="{self.password}";'
            ),
            "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
            "listener.name.sasl.gssapi.sasl.jaas.config": kerberos,
            "listener.name.brief.gssapi.sasl.jaas.config": kerberos,
            "listener.name.brief.gssapi.connections.max.reauth.ms": str(1000 * SESSION_SECONDS),
        }
        for name, port in self._ports.items():
            properties["listeners"] += f",{name}://127.0.0.1:{port}"
            properties["advertised.listeners"] += f",{name}://{self.listeners[name]}"
            properties["listener.security.protocol.map"] += f",{name}:{LISTENERS[name]}"
        return properties
