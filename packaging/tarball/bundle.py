"""Makes the tarballs of a build that used toolchain.cmake.

usage: bundle.py BUILD_DIRECTORY OUTPUT_DIRECTORY CONDA_PREFIX LZO_CONDA_PREFIX
"""

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PRIVATE = Path("lib/outfall")
LICENSES = Path("share/doc/outfall/licenses")
NEWEST_GLIBC = (2, 28)
GLIBC = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\.so\.\d+")

# What the libraries load when it is first needed, by its folder under PRIVATE.
LOADED_LATER = {
    "sasl2": ["sasl2/libdigestmd5.so", "sasl2/libgssapiv2.so"],
    "mariadb": [
        f"mariadb/plugin/{name}.so"
        for name in (
            "auth_gssapi_client",
            "caching_sha2_password",
            "client_ed25519",
            "dialog",
            "mysql_clear_password",
            "parsec",
            "sha256_password",
        )
    ],
    "krb5/preauth": ["krb5/plugins/preauth/pkinit.so", "krb5/plugins/preauth/spake.so"],
    "krb5/tls": ["krb5/plugins/tls/k5tls.so"],
}

# What becomes of the paths under conda's prefix in the libraries. The first that fits counts.
PLACES = {
    # OpenSSL tries both: Red Hat has the file, and the others have the folder.
    "/ssl/cert.pem": "/etc/pki/tls/cert.pem",
    "/ssl/certs": "/etc/ssl/certs",
    # dlopen expands $ORIGIN.
    "/lib/mariadb/plugin": "$ORIGIN/mariadb",
    "/lib/krb5/plugins/": "/nonexistent/",
    "/lib/krb5/plugins": "$ORIGIN/krb5",
    # Not /etc: the host's settings of OpenSSL and GSSAPI name modules made for its libraries.
    "": "/nonexistent",
}


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def elf_files(tree: Path) -> Iterator[Path]:
    for path in sorted(tree.rglob("*")):
        if path.is_file():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    info: Path
    files: frozenset[Path]

    def is_only_gpl(self) -> bool:
        choices = self.license.split(" OR ")
        return all(re.search(r"\bA?GPL", one) and "GCC-exception" not in one for one in choices)

    def copy_license(self, folder: Path) -> None:
        if (self.info / "licenses").is_dir():
            shutil.copytree(self.info / "licenses", folder)
        folder.mkdir(parents=True, exist_ok=True)
        for file in self.files:
            if "licenses" in file.parts:
                shutil.copy(file, folder)
        # The runtime exception and the LGPL 3 only add to its text.
        if "GPL-3.0" in self.license:
            shutil.copy("/usr/share/common-licenses/GPL-3", folder)

    def home(self) -> str:
        return str(json.loads((self.info / "about.json").read_text()).get("home", ""))


class Conda:
    """An environment, from which libraries are taken."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.absolute()
        self.packages: dict[str, Package] = {}
        for record in (prefix / "conda-meta").glob("*.json"):
            meta = json.loads(record.read_text())
            self.packages[meta["name"]] = Package(
                meta["name"],
                f"{meta['version']} {meta['build']}",
                meta["license"],
                Path(meta["extracted_package_dir"], "info"),
                frozenset(self.prefix / file for file in meta["files"]),
            )

    def library(self, name: str) -> Path:
        for folder in ("lib", "lib/mariadb"):
            if (path := self.prefix / folder / name).exists():
                return path
        sys.exit(f"{name} is needed, but is not in {self.prefix}")

    def owner(self, file: Path) -> Package:
        return next(package for package in self.packages.values() if file in package.files)

    def without_prefix(self, content: bytes) -> bytes:
        """Rewrites each C string that holds the prefix, and keeps its length."""

        def rewrite(found: re.Match[bytes]) -> bytes:
            text = found[0]
            for below, place in PLACES.items():
                text = text.replace(f"{self.prefix}{below}".encode(), place.encode())
            # conda left room, by building under a very long prefix.
            return text.rstrip(b"\0").ljust(len(found[0]), b"\0")

        return re.sub(re.escape(bytes(self.prefix)) + rb"[^\0]*\0+", rewrite, content)


class Tarball:
    def __init__(self, tree: Path, conda: Conda, tools: Path) -> None:
        self.tree = tree
        self.conda = conda
        self.tools = tools
        self.packages: set[Package] = set()

    def take(self, file: Path, folder: str = "") -> None:
        copy = self.tree / PRIVATE / folder / file.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(self.conda.without_prefix(file.read_bytes()))
        self.packages.add(self.conda.owner(file))

    def take_needed(self, provided: Iterable[Path] = ()) -> None:
        """Adds what the files link, what that links, and so on."""
        done: set[Path] = set()
        while waiting := set(elf_files(self.tree)) - done:
            done |= waiting
            present = {file.name for file in [*done, *provided]}
            needed = output_of(self.tools / "patchelf", "--print-needed", *waiting).split()
            for name in set(needed) - present:
                if not GLIBC.fullmatch(name):
                    self.take(self.conda.library(name))

    def make_relocatable(self) -> None:
        for file in elf_files(self.tree):
            output_of(*self.tools.glob("*-conda-*-strip"), "--strip-unneeded", file)
            up = "/.." * len(file.parent.relative_to(self.tree).parts)
            # A RUNPATH would give way to the LD_LIBRARY_PATH that Hadoop hosts often have.
            rpath = f"$ORIGIN{up}/{PRIVATE}"
            output_of(self.tools / "patchelf", "--force-rpath", "--set-rpath", rpath, file)
            versions = output_of("readelf", "--version-info", "--wide", file)
            for version in re.findall(r"Name: GLIBC_(\S+)", versions):
                if tuple(map(int, re.findall(r"\d+", version) or ["99"])) > NEWEST_GLIBC:
                    sys.exit(f"{file.name} needs GLIBC_{version}")

    def state_licenses(self, list_name: str, *more_rows: str) -> None:
        rows = list(more_rows)
        for package in self.packages:
            package.copy_license(self.tree / LICENSES / package.name)
            cells = [package.name, package.version, package.license, package.home()]
            rows.append(f"| {' | '.join(cells)} |\n")
        (self.tree / LICENSES / list_name).write_text(
            "# Bundled libraries\n\n"
            "The texts are in the folders beside this file. Where there is a choice, the LGPL is\n"
            "taken. The builds are conda-forge's, stripped and with their search paths changed.\n\n"
            "| Package | Version | Licence | Source |\n|---|---|---|---|\n" + "".join(sorted(rows))
        )

    def pack(self, file: Path) -> None:
        owner = ["--owner=0", "--group=0", "--numeric-owner", "--mode=go-w,a+rX", "--sort=name"]
        output_of("tar", "-czf", file, *owner, "-C", self.tree.parent, self.tree.name)


def compiled_against() -> list[str]:
    """The packages whose headers the program was compiled with."""
    rows = [line.split() for line in (ROOT / "cmake/libraries.txt").read_text().splitlines()]
    return [re.split("[<>=]", row[2])[0] for row in rows if len(row) == 3 and row[0] != "#"]


def main(build: Path, output: Path, prefix: Path, lzo_prefix: Path) -> None:
    version = output_of(build / "outfall", "--version").split()[-1]
    conda = Conda(prefix)
    output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        # Both unpack into the same folder.
        program = Tarball(Path(work, "program", f"outfall-{version}"), conda, prefix / "bin")
        lzo = Tarball(Path(work, "lzo", f"outfall-{version}"), Conda(lzo_prefix), prefix / "bin")
        for tarball, component in [(program, "program"), (program, "headers"), (lzo, "lzo")]:
            install = ["--prefix", tarball.tree, "--component", component]
            output_of("cmake", "--install", build, *install)

        for folder, names in LOADED_LATER.items():
            for name in names:
                program.take(conda.library(name), folder)
        program.take_needed()
        lzo.take_needed(provided=list(elf_files(program.tree)))
        program.packages |= {conda.packages[name] for name in compiled_against()}
        for package in program.packages:
            if package.is_only_gpl():
                sys.exit(f"{package.name} is under {package.license}, and cannot be bundled")

        wheel = (ROOT / "scripts/requirements/arrow.txt").read_text().strip()
        program.state_licenses(
            "README.md", f"| arrow | {wheel} | Apache-2.0 | https://arrow.apache.org |\n"
        )
        lzo.state_licenses("README-lzo.md")
        for tarball, name in [(program, "outfall"), (lzo, "outfall-lzo")]:
            tarball.make_relocatable()
            tarball.pack(output / f"{name}-{version}-linux-{platform.machine()}.tar.gz")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
