# shellcheck shell=bash
# Functions that install what is missing, and nothing else. They print only to standard error.

system_apt() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

need_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '<${db:Status-Status}>' "$package" 2>/dev/null) == *'<installed>'* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  system_apt update >&2
  system_apt install --no-install-recommends "${missing[@]}" >/dev/null
}

# Unpacks packages under build/packages, and installs only the libraries that they load.
# Installing a server's package would start a service that listens on every interface.
need_unpacked() {
  local package missing=() libraries=() needs=build/packages/needs
  for package; do [[ -f $needs/$package ]] || missing+=("$package"); done
  if ((${#missing[@]})); then
    echo "Unpacking ${missing[*]}" >&2
    system_apt update >&2
    mkdir -p $needs
  fi
  for package in "${missing[@]}"; do
    local download real=$package
    # PostgreSQL's packages have the version in their names.
    [[ $package != postgresql* ]] ||
      real=$(apt-cache depends "$package" | grep -om1 "$package-[0-9]\+")
    download=$(mktemp -d)
    (cd "$download" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$real" >&2)
    dpkg-deb --fsys-tarfile "$download"/*.deb | tar -x -C build/packages/
    # LLVM is large, and serves only PostgreSQL's compiler of queries; libjs serves only web pages.
    dpkg-deb --field "$download"/*.deb Depends | tr , '\n' |
      awk '$1 ~ /^lib/ && $1 !~ /^libllvm|^libjs-|-perl$/ { print $1 }' >"$needs/$package"
    rm -r "$download"
  done
  for package; do mapfile -t -O ${#libraries[@]} libraries <"$needs/$package"; done
  need_packages "${libraries[@]}"
}

# A column of cmake/libraries.txt.
libraries_in() {
  awk -v column="$1" '/^[^#]/ && $column != "" { print $column }' cmake/libraries.txt
}

need_build_tools() {
  local libraries
  mapfile -t libraries < <(libraries_in 2)
  need_packages g++ cmake ninja-build ccache pkg-config tzdata libsasl2-modules libsasl2-modules-gssapi-mit \
    "${libraries[@]}"
  need_arrow
}

# Debian has no Arrow, so its libraries and headers come from Apache's own wheel. See cmake/Arrow.cmake.
need_arrow() {
  local wanted=scripts/requirements/arrow.txt folder=build/cache/arrow
  if pkg-config --exists 'parquet >= 22' || cmp -s "$wanted" "$folder/fetched.txt"; then return; fi
  need_packages unzip
  need_pip
  echo "Fetching Arrow" >&2
  rm -rf "$folder"
  build/venv/bin/pip download --quiet --no-deps --only-binary :all: --dest "$folder" --requirement "$wanted" >&2
  unzip -q -d "$folder" "$folder"/*.whl 'pyarrow/include/*' 'pyarrow/libarrow.so.*' 'pyarrow/libparquet.so.*' \
    'pyarrow-*.dist-info/licenses/*'
  rm "$folder"/*.whl
  cp "$wanted" "$folder/fetched.txt"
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

# On Ubuntu the package brings Chromium's snap, so it needs snapd.
need_browser() {
  command -v chromedriver >/dev/null && return
  if grep -qx ID=ubuntu /etc/os-release; then
    need_packages chromium-chromedriver
  else
    need_packages chromium chromium-driver
  fi
}

# In Debian 12 it is part of the server's package.
need_promtool() {
  if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then need_unpacked prometheus; else need_unpacked promtool; fi
}

need_java() {
  local packages=()
  command -v javac >/dev/null || packages+=(default-jdk-headless)
  command -v mvn >/dev/null || packages+=(maven)
  need_packages "${packages[@]}"
}

# need_conda NAME PACKAGE... installs what Debian lacks under build/NAME, from conda-forge.
need_conda() {
  local prefix=$PWD/build/$1
  [[ $(cat "$prefix/wanted.txt" 2>/dev/null) == "${*:2}" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "./dev: $2 comes from conda-forge, through micromamba, which is not on PATH; install it first" >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >&2
  echo "${*:2}" >"$prefix/wanted.txt"
}

need_system_python() {
  command -v python3 >/dev/null || need_packages python3
}

# What these servers of `./dev up` run on.
need_servers() {
  local server unpacked=()
  need_system_python
  for server; do
    case $server in
      hdfs | hdfs-ha | kafka) need_java ;;
      storm)
        need_java
        need_packages gcc libc6-dev
        ;;
      hdfs-secure)
        need_java
        need_packages curl openssl
        unpacked+=(krb5-kdc krb5-admin-server krb5-user)
        ;;
      mariadb) unpacked+=(mariadb-server-core mariadb-client-core) ;;
      postgres) unpacked+=(postgresql postgresql-client) ;;
      redis) unpacked+=(redis-server redis-tools) ;;
      ftp)
        need_packages gcc libc6-dev openssl libnss-wrapper libfakechroot
        unpacked+=(vsftpd pure-ftpd)
        ;;
      sftp)
        need_packages openssh-client openssl libnss-wrapper
        unpacked+=(openssh-server)
        ;;
    esac
  done
  need_unpacked "${unpacked[@]}"
}

need_pip() {
  [[ -x build/venv/bin/pip ]] && return
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
  python3 -m venv build/venv
}

# Puts build/venv on PATH, holding the packages of scripts/requirements/NAME.txt.
need_python() {
  local wanted=scripts/requirements/$1.txt installed=build/venv/$1.txt
  need_pip
  if ! cmp -s "$wanted" "$installed"; then
    build/venv/bin/pip install --quiet --requirement "$wanted" >&2
    cp "$wanted" "$installed"
  fi
  export PATH=$PWD/build/venv/bin:$PATH
}
