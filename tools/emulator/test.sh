#!/bin/sh
# Runs the machine code of the avx512 tier: on this CPU if it has every extension, else in Bochs.
# Any arguments are options for cargo.
set -eu
cd "$(dirname "$0")/../.."

# With `-p`, each step's features would differ, and cargo would build the compiler again.
set -- "$@" --workspace --locked
cargo build "$@" --bin dslc-emulator --bin dslc-fuzz --test operations --test library --test sample
programs=$(realpath "${CARGO_TARGET_DIR:-target}/debug")

features='avx512_vnni|avx512vbmi|avx512_vbmi2|avx512_vpopcntdq|avx512_bitalg'
if [ "$(grep -m 1 '^flags' /proc/cpuinfo | grep -owE "$features" | wc -l)" = 5 ]; then
    AVX512_RUNNER=$(command -v env)
else
    echo "This CPU lacks AVX-512 or an extension of it, so these tests run in Bochs."
    cargo test "$@" --test faults -- --ignored
    AVX512_RUNNER=$programs/dslc-emulator
fi
export AVX512_RUNNER

cargo test "$@" --test operations avx512 -- --ignored --skip avx_vnni
ONLY='sums of' cargo test "$@" --test operations avx_vnni -- --ignored
"$programs/dslc-fuzz" --native --tiers avx512 --kernels 12 --first

# The emulator has no threads, and starts no processes.
for hidden in '' avx512vnni; do
    DSLC_ISA=avx512 DSLC_DISABLE=$hidden CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$AVX512_RUNNER \
        cargo test "$@" --test library -- --test-threads=1
done
DSLC_ISA=avx512 CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$AVX512_RUNNER \
    cargo test "$@" --test sample same_bits -- --test-threads=1
