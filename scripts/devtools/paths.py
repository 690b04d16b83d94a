"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PACKAGES = BUILD / "packages"  # Debian's, unpacked by scripts/install.sh.
JAVA_MODULES = ROOT / "tests" / "java"
