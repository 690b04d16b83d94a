#!/usr/bin/env bash
# Runs each fuzz target for SECONDS (60). A target is a file src/**/NAME_fuzz.cc, and the CMake target
# NAME_fuzz, which exists if OUTFALL_FUZZ is on. It writes its own seeds into the directory $FUZZ_SEEDS.
set -euo pipefail
source scripts/install.sh

need_build_tools
need_clang_tidy
version=${CLANG_TIDY#clang-tidy}
need_packages "clang$version" "libclang-rt$version-dev"
cmake -B build/fuzz -G Ninja -DCMAKE_BUILD_TYPE=None --log-level=WARNING -DOUTFALL_FUZZ=ON -DOUTFALL_PARQUET=OFF \
  -DCMAKE_CXX_COMPILER="clang++$version" -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$PWD/build/fuzz/bin" \
  -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"

for source in $(find src -name '*_fuzz.cc' | sort); do
  target=$(basename "$source" .cc)
  corpus=build/fuzz/corpus/$target
  cmake --build build/fuzz --parallel "$(nproc)" --target "$target"
  mkdir -p "$corpus"
  # Older sanitizer runtimes cannot cope with the wide address randomisation of newer kernels.
  FUZZ_SEEDS=$corpus setarch --addr-no-randomize "build/fuzz/bin/$target" -max_total_time="${1:-60}" -timeout=10 \
    -artifact_prefix="build/fuzz/$target-" -verbosity=0 -print_funcs=0 -print_final_stats=1 "$corpus"
done
