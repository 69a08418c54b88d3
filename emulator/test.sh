#!/bin/sh
# Runs the machine code of the avx512 tier: on this CPU if it has every extension, else in Bochs.
set -eu
cd "$(dirname "$0")/.."

features='avx512_vnni|avx512vbmi|avx512_vbmi2|avx512_vpopcntdq|avx512_bitalg'
if [ "$(grep -m 1 '^flags' /proc/cpuinfo | grep -owE "$features" | wc -l)" = 5 ]; then
    AVX512_RUNNER=$(command -v env)
else
    echo "This CPU lacks AVX-512 or an extension of it, so these tests run in Bochs."
    cargo test --locked -p dslc-emulator -- --ignored
    AVX512_RUNNER=$(realpath "${CARGO_TARGET_DIR:-target}/debug/dslc-emulator")
fi
export AVX512_RUNNER

cargo test --locked -p dslc --test operations avx512 -- --ignored --skip avx_vnni
ONLY='sums of' cargo test --locked -p dslc --test operations avx_vnni -- --ignored
cargo run --locked -p dslc-fuzz -- --native --tiers avx512 --kernels 12 --first

# The emulator has no threads, and starts no processes.
for hidden in '' avx512vnni; do
    DSLC_ISA=avx512 DSLC_DISABLE=$hidden CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$AVX512_RUNNER \
        cargo test --locked -p dslc-kernels --test library -- --test-threads=1
done
DSLC_ISA=avx512 CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$AVX512_RUNNER \
    cargo test --locked -p dslc-math-measure --test sample same_bits -- --test-threads=1
