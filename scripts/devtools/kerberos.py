"""MIT Kerberos's KDC, for a throw-away realm."""

from pathlib import Path

from .daemon import SingleServer, run_step
from .paths import BUILD

REALM = "OUTFALL.TEST"
PROGRAMS = BUILD / "packages" / "usr"


class Kdc(SingleServer):
    def __init__(self, directory: Path, port: int | None = None) -> None:
        super().__init__(directory, port)
        self.configuration = self.directory / "krb5.conf"

    @property
    def environment(self) -> dict[str, str]:
        return {"KRB5_CONFIG": str(self.configuration)}

    def keytab(self, principal: str, *limits: str) -> Path:
        """Adds the principal if it is new. `limits` are kadmin's, such as -maxlife 5s."""
        keytab = self.directory / f"{principal.replace('/', '-')}.keytab"
        if not keytab.exists():
            run_step(self._command("sbin/kadmin.local", "addprinc", "-randkey", *limits, principal))
            run_step(self._command("sbin/kadmin.local", "ktadd", "-k", str(keytab), principal))
        return keytab

    def kinit(self, principal: str, cache: Path) -> dict[str, str]:
        """Fills a ticket cache, and returns the environment that uses it."""
        login = ("-r", "1h", "-c", str(cache), "-kt", str(self.keytab(principal)), principal)
        run_step(self._command("bin/kinit", *login))
        return {**self.environment, "KRB5CCNAME": f"FILE:{cache}"}

    def prepare(self) -> list[str]:
        plugins = next(PROGRAMS.glob("lib/*/krb5/plugins/kdb"))
        self.configuration.write_text(f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
udp_preference_limit = 1
clockskew = 10
[kdcdefaults]
kdc_listen = {self.address}
kdc_tcp_listen = {self.address}
[realms]
{REALM} = {{
  kdc = {self.address}
  database_name = {self.directory}/principals
  key_stash_file = {self.directory}/stash
  max_renewable_life = 1d
}}
[dbmodules]
db_module_dir = {plugins}
[logging]
default = STDERR
""")
        if not (self.directory / "stash").exists():
            run_step(self._command("sbin/kdb5_util", "create", "-s", "-P", self.password))
        return self._command("sbin/krb5kdc", "-n")

    def _command(self, program: str, *arguments: str) -> list[str]:
        profiles = [f"{name}={self.configuration}" for name in ("KRB5_CONFIG", "KRB5_KDC_PROFILE")]
        return ["env", *profiles, str(PROGRAMS / program), *arguments]
