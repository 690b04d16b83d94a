# shellcheck shell=bash
# Functions that install what is missing, and nothing else. They print only to standard error.

need_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '<${db:Status-Status}>' "$package" 2>/dev/null) == *'<installed>'* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  "${apt[@]}" update >&2
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_tools() {
  need_packages g++ cmake ninja-build ccache pkg-config tzdata \
    librdkafka-dev libmimalloc-dev libprotobuf-dev protobuf-compiler \
    libisal-dev libdeflate-dev libzstd-dev libsnappy-dev liblz4-dev libbz2-dev liblzo2-dev \
    libyaml-cpp-dev libpugixml-dev libre2-dev libcctz-dev libcli11-dev libspdlog-dev libfmt-dev \
    nlohmann-json3-dev libsimdjson-dev libxxhash-dev libssl-dev \
    libcurl4-openssl-dev libarchive-dev liblzma-dev libicu-dev libhiredis-dev libmariadb-dev libpq-dev libsqlite3-dev
}

need_test_libraries() {
  need_packages libgtest-dev libgmock-dev librapidcheck-dev zlib1g-dev
}

# Sets CLANG_TIDY. Debian 12's default, version 14, cannot read the C++20 standard library.
need_clang_tidy() {
  CLANG_TIDY=clang-tidy
  if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then CLANG_TIDY=clang-tidy-16; fi
  need_packages "$CLANG_TIDY"
}

need_java() {
  local packages=()
  command -v javac >/dev/null || packages+=(default-jdk-headless)
  command -v mvn >/dev/null || packages+=(maven)
  command -v python3 >/dev/null || packages+=(python3)
  need_packages "${packages[@]}"
}

# Puts build/venv on PATH, holding the packages of scripts/requirements/NAME.txt.
need_python() {
  local wanted=scripts/requirements/$1.txt installed=build/venv/$1.txt
  if [[ ! -x build/venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv build/venv
  fi
  if ! cmp -s "$wanted" "$installed"; then
    build/venv/bin/pip install --quiet --requirement "$wanted" >&2
    cp "$wanted" "$installed"
  fi
  export PATH=$PWD/build/venv/bin:$PATH
}
