"""A throw-away certificate authority, and a server's certificate signed by it."""

from pathlib import Path

from .daemon import run_step


class Certificates:
    """Clients trust `authority`. `certificate` and `key` are for a server at `names`."""

    def __init__(self, directory: Path, names: str = "IP:127.0.0.1,DNS:localhost") -> None:
        self.authority = directory / "ca.pem"
        self.certificate = directory / "server.pem"
        self.key = directory / "server.key"
        self._names = names

    def make(self) -> None:
        """Keeps those that exist."""
        if self.certificate.exists():
            return
        self.authority.parent.mkdir(parents=True, exist_ok=True)
        authority_key = self.authority.with_suffix(".key")
        _issue("Test authority", self.authority, authority_key, "-addext", "keyUsage=keyCertSign")
        _issue(
            *("Test server", self.certificate, self.key),
            *("-CA", self.authority, "-CAkey", authority_key),
            *("-addext", f"subjectAltName={self._names}", "-addext", "basicConstraints=CA:FALSE"),
        )


def _issue(name: str, certificate: Path, key: Path, *options: str | Path) -> None:
    request = ["openssl", "req", "-x509", "-noenc", "-days", "3650", "-subj", f"/CN={name}"]
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    run_step([*request, *new_key, "-keyout", key, "-out", certificate, *options])
