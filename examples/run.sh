#!/bin/sh
# Builds and runs the examples in C and C++. Needs cc and c++.
# DSLC may name a `dslc` program that is already built.
set -eu
cd "$(dirname "$0")"
examples=$PWD
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

dslc() {
    if [ -n "${DSLC:-}" ]; then "$DSLC" "$@"; else cargo run --quiet -p dslc-cli -- "$@"; fi
}

for product in header:blas.h staticlib:libblas.a; do
    dslc build c/blas.dsl --emit "${product%:*}" -o "$out/${product#*:}"
done

cd "$out"
set -- -Wall -Wextra -Wpedantic -Werror -I.
cc -std=c99 "$@" "$examples/c/main.c" libblas.a -lm -o from_c
./from_c
c++ -std=c++17 "$@" -x c++ "$examples/c/main.c" -x none libblas.a -o from_cxx
./from_cxx
