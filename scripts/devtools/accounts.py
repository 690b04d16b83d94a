"""Whom servers run as and whom they let in, with no change to the system's users."""

import os
from pathlib import Path

from .daemon import USER, run_step

_NOBODY = 65534

# The owner of what `unprivileged` commands make.
UID, GID = (os.getuid(), os.getgid()) if os.getuid() else (_NOBODY, _NOBODY)


def unprivileged(*command: str | Path) -> list[str]:
    """Root runs the command as nobody, who still reaches a checkout that only root may enter."""
    drop = [
        *("setpriv", f"--reuid={UID}", f"--regid={GID}", "--clear-groups"),
        *("--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
        "--securebits=+no_setuid_fixup",  # Or access(2) would ignore the capability.
    ]
    return [*([] if os.getuid() else drop), *map(str, command)]


def with_login(
    directory: Path, password: str, home: Path, ids: tuple[int, int], *libraries: str | Path
) -> list[str]:
    """Begins a command that sees a user database of its own, and preloads these libraries."""
    hashed = run_step(["openssl", "passwd", "-5", password]).strip()
    users, groups = directory / "users", directory / "groups"
    users.write_text(
        f"{USER}:{hashed}:{ids[0]}:{ids[1]}::{home}:/bin/sh\n"
        f"nobody:*:{_NOBODY}:{_NOBODY}::/:/bin/false\n"
    )
    groups.write_text(f"{USER}:*:{ids[1]}:\n")
    preload = ":".join(map(str, ["libnss_wrapper.so", *libraries]))
    return [
        *("env", f"LD_PRELOAD={preload}"),
        *(f"NSS_WRAPPER_PASSWD={users}", f"NSS_WRAPPER_GROUP={groups}"),
    ]
