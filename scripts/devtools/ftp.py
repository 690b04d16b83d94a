"""Two FTP servers: vsftpd, which lacks MLSD, and Pure-FTPd, which has it."""

import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from .accounts import with_login
from .certificates import Certificates
from .daemon import USER, SingleServer, run_step
from .paths import PACKAGES

_LOGIN_IDS = (1000, 1000)  # Only pretended.


class Ftp(SingleServer):
    """Serves the directory `root` as / to the login in `url`, and offers explicit TLS.

    Clients trust `certificates.authority`. `transcript` is the server's own log.
    """

    scheme = "ftp"

    def __init__(self, directory: Path, port: int | None) -> None:
        super().__init__(directory, port)
        self.root = self.directory / "root"
        self.transcript = self.directory / "transcript.log"
        self.certificates = Certificates(self.directory)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{USER}:{self.password}@{self.address}"

    @property
    def environment(self) -> dict[str, str]:
        return {
            "FTP_URL": self.url,
            "FTP_ROOT": str(self.root),
            "FTP_CA_FILE": str(self.certificates.authority),
        }

    def _pretending_root(self, program: str, *arguments: str) -> list[str]:
        self.root.mkdir(exist_ok=True)
        self.certificates.make()
        library = self.directory / "pretend_root.so"
        if not library.exists():
            source = Path(__file__).with_name("pretend_root.c")
            run_step(["gcc", "-shared", "-fPIC", "-o", library, source])
        chroot = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/fakechroot/libfakechroot.so"
        return [
            *("env", "-C", str(self.directory), f"FTP_PASSWORD={self.password}"),
            *with_login(
                self.directory, self.password, self.root, _LOGIN_IDS, f"./{library.name}", chroot
            ),
            *(str(PACKAGES / "usr/sbin" / program), *arguments),
        ]


class Vsftpd(Ftp):
    """`transcript` holds every command. `settings` override those of vsftpd.conf."""

    def __init__(
        self,
        directory: Path,
        *,
        port: int | None = None,
        implicit_tls: bool = False,
        read_only: bool = False,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(directory, port)
        self.scheme = "ftps" if implicit_tls else "ftp"
        self.settings = {  # May be changed before the next start.
            "implicit_ssl": "YES" if implicit_tls else "NO",
            "write_enable": "NO" if read_only else "YES",
            **(settings or {}),
        }

    def prepare(self) -> list[str]:
        on = "listen local_enable chroot_local_user allow_writeable_chroot ssl_enable"
        logs = "xferlog_enable log_ftp_protocol"
        off = "anonymous_enable force_local_logins_ssl force_local_data_ssl"
        needing_root = "seccomp_sandbox isolate isolate_network"
        settings = {
            **dict.fromkeys(f"{on} {logs}".split(), "YES"),
            **dict.fromkeys(f"{off} {needing_root}".split(), "NO"),
            "listen_address": "127.0.0.1",
            "listen_port": self.port,
            "max_per_ip": 0,
            "local_umask": "022",
            "secure_chroot_dir": "/proc/sys",  # Any that even root cannot write to.
            "rsa_cert_file": self.certificates.certificate,
            "rsa_private_key_file": self.certificates.key,
            "vsftpd_log_file": self.transcript,
            **self.settings,
        }
        # In place of /etc/vsftpd.conf it takes only a file of root's. This one's size is 0.
        options = ("/proc/version", *(f"-o{name}={value}" for name, value in settings.items()))
        return self._pretending_root("vsftpd", *options)


class PureFtpd(Ftp):
    """`transcript` holds every transfer. `options` are the server's, and override ours."""

    def __init__(
        self, directory: Path, *, port: int | None = None, options: Sequence[str] = ()
    ) -> None:
        super().__init__(directory, port)
        self._options = options

    def prepare(self) -> list[str]:
        return self._pretending_root(
            *("pure-ftpd", f"--bind=127.0.0.1,{self.port}", "--login=pam", "--noanonymous"),
            *("--chrooteveryone", "--dontresolve", "--maxclientsnumber=200"),
            *("--tls=1", f"--certfile={self.certificates.certificate},{self.certificates.key}"),
            *("--syslogfacility=none", f"--altlog=clf:{self.transcript}"),
            f"--pidfile={self.directory / 'own.pid'}",
            "--limitrecursion=1000000:5",  # By default it cuts listings at 10,000 names.
            *self._options,
        )
