#!/usr/bin/env bash
# usage: scripts/package.sh [deb] [tarball]
# Leaves the packages in build/dist.
set -euo pipefail
source scripts/install.sh

deb() {
  need_packages debhelper
  scripts/build.sh outfall_printed
  scripts/build.sh liboutfall.so # To Ninja, `outfall` is the program.
  rm -f build/dist/*.deb
  packaging/deb.sh build build/dist
}

tarball() {
  local libraries
  mapfile -t libraries < <(libraries_in 3)
  # The sysroot decides the oldest glibc that the tarball runs on. Debian 12's pkg-config takes minutes over Abseil.
  need_conda conda sysroot_linux-64=2.28 gxx_linux-64=14 patchelf pkg-config "${libraries[@]}"
  need_conda conda-lzo lzo
  need_system_python
  BUILD_DIRECTORY=build/tarball scripts/build.sh outfall_printed --toolchain packaging/tarball/toolchain.cmake
  rm -f build/dist/*.tar.gz
  python3 packaging/tarball/bundle.py build/tarball build/dist build/conda build/conda-lzo
}

(($#)) || set -- deb tarball
for kind; do
  if [[ $kind != deb && $kind != tarball ]]; then
    echo "usage: ./dev package [deb] [tarball]" >&2
    exit 2
  elif [[ $kind == tarball ]] && ! command -v micromamba >/dev/null; then
    echo "./dev: the tarball is built with conda-forge's compiler and libraries, through micromamba, which is not" \
      "on PATH; install it, or make only the Debian packages: ./dev package deb" >&2
    exit 1
  fi
done
for kind; do "$kind"; done
ls -1 build/dist/*
