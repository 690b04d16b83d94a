#!/usr/bin/env bash
# Runs every check on the given files, or on all, and goes on after a failure.
set -euo pipefail
source scripts/install.sh

need_packages git shellcheck
need_python lint

if (($#)); then
  files=("$@")
else
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi

failed=()

# usage: check PATTERN EXCEPT COMMAND...
check() {
  local file chosen=()
  for file in "${files[@]}"; do
    if [[ -f $file && $file =~ $1 && ! $file =~ $2 ]]; then chosen+=("$file"); fi
  done
  ((${#chosen[@]})) || return 0
  echo "== ${*:3}"
  "${@:3}" "${chosen[@]}" || failed+=("${*:3}")
}

# Most of clang-tidy's time goes to the libraries' headers, so it reads each folder as the one unit
# that the build makes of it.
units_of() {
  local file
  for file; do
    grep -rlF --include='unity_*.cxx' "\"$PWD/$file\"" build/lint || echo "$file"
  done | sort -u
}

clang_tidy() {
  need_test_libraries
  need_clang_tidy
  # clang-tidy needs the compile commands of the tests too, and the generated headers. It cannot read
  # another compiler's precompiled ones.
  BUILD_DIRECTORY=build/lint scripts/build.sh generated_code -DOUTFALL_TESTS=ON \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON || return
  units_of "$@" | xargs -d '\n' -n 1 -P "$(nproc)" \
    "$CLANG_TIDY" -p build/lint --quiet --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-fno-caret-diagnostics
}

nothing='^$'
check '\.(cc|h)$' "$nothing" clang-format --dry-run --Werror
check '(^|/)(src|include)/.*\.(cc|h)$' "$nothing" python scripts/check_includes.py
check '\.py$' "$nothing" ruff check --quiet
check '\.py$' "$nothing" ruff format --quiet --diff
check '\.py$' '(^|/)(test_[^/]*|conftest)\.py$' mypy --no-error-summary
check '(\.sh|(^|/)dev|\.ci/run)$' "$nothing" shellcheck --external-sources
check '\.cc$' "$nothing" clang_tidy

if ((${#failed[@]})); then
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
