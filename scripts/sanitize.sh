#!/usr/bin/env bash
# Runs the engine's tests under ThreadSanitizer, and under AddressSanitizer with UBSan.
set -euo pipefail
source scripts/install.sh

need_build_tools
need_test_libraries
(($#)) || set -- thread address
for sanitizer; do
  flags=-fsanitize=$sanitizer
  [[ $sanitizer == address ]] && flags+=",undefined -fno-sanitize-recover=all"
  cmake -B "build/$sanitizer" -G Ninja -DCMAKE_BUILD_TYPE=None --log-level=WARNING -DOUTFALL_TESTS=ON \
    -DCMAKE_CXX_FLAGS="$flags -g1"
  cmake --build "build/$sanitizer" --parallel "$(nproc)" --target engine_test components_test
  # Older sanitizer runtimes cannot cope with the wide address randomisation of newer kernels.
  setarch --addr-no-randomize ctest --test-dir "build/$sanitizer" --parallel "$(nproc)" --output-on-failure \
    --no-tests=error --tests-regex '^(engine|components)$'
done
