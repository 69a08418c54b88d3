#!/bin/bash
# `run.sh profiles` gives each kernel's time in each cargo profile, over its time in a release build.
# `run.sh wasm` gives the time of plain Rust over the kernel's, under Node.
set -euo pipefail
cd "$(dirname "$0")/../.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/portability
host=$(rustc --print host-tuple)

# Builds the program as NAME, in the release profile with some changes: build NAME TARGET KEY=VALUE..
# The compiler's own settings are pinned, so that it is built once.
build() {
    local name=$1 target=$2 setting options=()
    shift 2
    for setting in "$@" build-override.{debug-assertions,overflow-checks,incremental}=false; do
        options+=(--config "profile.release.$setting")
    done
    cargo build --quiet --release --locked -p dslc-portability --target "$target" "${options[@]}"
    cp "$CARGO_TARGET_DIR/$target/release/dslc-portability${suffix:-}" "$CARGO_TARGET_DIR/$name"
    names+=("$name")
}

checked=(debug-assertions=true overflow-checks=true)
names=()
case ${1:-} in
profiles)
    runner='command'
    build release "$host"
    build dev-0 "$host" opt-level=0 "${checked[@]}" incremental=true
    build z-lto "$host" 'opt-level="z"' lto=true
    build dev-3 "$host" opt-level=3 "${checked[@]}" incremental=true
    build s "$host" 'opt-level="s"'
    build dev-1 "$host" opt-level=1 "${checked[@]}" incremental=true
    build overflow "$host" overflow-checks=true
    ;;
wasm)
    runner=tools/wasm/run.sh suffix=.wasm
    RUSTFLAGS=-Ctarget-feature=-simd128 build scalar wasm32-unknown-unknown
    RUSTFLAGS=-Ctarget-feature=+simd128 build simd128 wasm32-unknown-unknown
    ;;
*)
    echo "usage: $0 profiles|wasm" >&2
    exit 2
    ;;
esac

# The builds take turns, so that a busy spell harms them alike, and each keeps its best times.
for _ in 1 2 3 4 5; do
    for name in "${names[@]}"; do
        $runner "$CARGO_TARGET_DIR/$name" | sed "s/^/$name /"
    done
done | awk -v names="${names[*]}" '
    !($2 in seen) { seen[$2]; kernels[++count] = $2 }
    !(($1, $2) in own) || $3 < own[$1, $2] { own[$1, $2] = $3 }
    NF > 3 && (!(($1, $2) in peer) || $4 < peer[$1, $2]) { peer[$1, $2] = $4 }
    END {
        builds = split(names, build)
        printf "%-28s", ""
        for (b = 1; b <= builds; b++) printf "%9s", build[b]
        for (k = 1; k <= count; k++) {
            printf "\n%-28s", kernels[k]
            for (b = 1; b <= builds; b++) {
                key = build[b] SUBSEP kernels[k]
                printf "%9.2f", key in peer ? peer[key] / own[key] : own[key] / own[build[1], kernels[k]]
            }
        }
        print ""
    }'
