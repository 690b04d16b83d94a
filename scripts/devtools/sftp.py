"""OpenSSH's server, offering only SFTP."""

from pathlib import Path
from urllib.parse import quote

from .accounts import GID, UID, unprivileged, with_login
from .daemon import USER, SingleServer, run_step
from .paths import PACKAGES


class Sftp(SingleServer):
    """Lets `outfall` in with the private key `key`, or with `password`.

    `url` names the directory `root`, which is also the login's home. `known_hosts` holds the
    server's key.
    """

    def __init__(
        self, directory: Path, *, port: int | None = None, read_only: bool = False
    ) -> None:
        super().__init__(directory, port)
        self.root = self.directory / "root"
        self.key = self.directory / "client_key"
        self.known_hosts = self.directory / "known_hosts"
        self._read_only = read_only

    @property
    def url(self) -> str:
        return f"sftp://{USER}@{self.address}{quote(str(self.root))}"

    @property
    def environment(self) -> dict[str, str]:
        return {
            "SFTP_URL": self.url,
            "SFTP_ROOT": str(self.root),
            "SFTP_KEY": str(self.key),
            "SFTP_KNOWN_HOSTS": str(self.known_hosts),
        }

    def prepare(self) -> list[str]:
        self.root.mkdir(exist_ok=True)
        host_key = self.directory / "host_key"
        for key in (host_key, self.key):
            if not key.exists():
                run_step(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key])
        public = host_key.with_suffix(".pub").read_text().strip()
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {public}\n")
        settings = {
            "ListenAddress": self.address,
            "HostKey": f'"{host_key}"',
            "AuthorizedKeysFile": f'"{self.key}.pub"',
            "PidFile": "none",
            "StrictModes": "no",
            "MaxStartups": "200",
            "DisableForwarding": "yes",
            "Subsystem": "sftp internal-sftp",
            "ForceCommand": "internal-sftp -R" if self._read_only else "internal-sftp",
        }
        # Since OpenSSH 9.8, sshd is several programs, and shuns clients whose logins fail.
        for part in PACKAGES.glob("usr/lib/openssh/sshd-*"):
            settings[f"Sshd{part.name.removeprefix('sshd-')}Path"] = f'"{part}"'
            settings["PerSourcePenalties"] = "no"
        config = self.directory / "sshd_config"
        config.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        login = with_login(self.directory, self.password, self.root, (UID, GID))
        return unprivileged(*login, PACKAGES / "usr/sbin/sshd", "-D", "-e", "-f", config)
