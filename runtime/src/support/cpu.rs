//! Which CPU features may be used.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Calls a macro with every feature that a tier or a variant may need: its name in Rust, and its
/// constant in the `target-features` crate.
macro_rules! with_feature_table {
    ($callback:ident) => {
        #[cfg(target_arch = "x86_64")]
        $callback! { x86_64, is_x86_feature_detected:
            "sse3" SSE3, "ssse3" SSSE3, "sse4.1" SSE4_1, "sse4.2" SSE4_2, "popcnt" POPCNT,
            "cmpxchg16b" CMPXCHG16B, "avx" AVX, "avx2" AVX2, "bmi1" BMI1, "bmi2" BMI2, "f16c" F16C,
            "fma" FMA, "lzcnt" LZCNT, "movbe" MOVBE, "xsave" XSAVE, "avxvnni" AVXVNNI, "gfni" GFNI,
            "avx512f" AVX512F, "avx512bw" AVX512BW, "avx512cd" AVX512CD, "avx512dq" AVX512DQ,
            "avx512vl" AVX512VL, "avx512vnni" AVX512VNNI, "avx512vbmi" AVX512VBMI,
            "avx512vbmi2" AVX512VBMI2, "avx512vpopcntdq" AVX512VPOPCNTDQ,
            "avx512bitalg" AVX512BITALG
        }
        #[cfg(target_arch = "aarch64")]
        $callback! { aarch64, is_aarch64_feature_detected:
            "neon" NEON, "dotprod" DOTPROD, "i8mm" I8MM, "sve" SVE, "sve2" SVE2
        }
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        $callback! { other, none: }
    };
}

struct Feature {
    name: &'static str,
    is_usable: fn() -> bool,
}

macro_rules! probe {
    ($arch:ident, $detect:ident: $($name:tt $constant:ident),*) => {
        const FEATURES: &[Feature] = &[$(Feature {
            name: $name,
            #[cfg(feature = "std")]
            is_usable: || std::arch::$detect!($name) && !super::environment::hides($name),
            #[cfg(not(feature = "std"))]
            is_usable: || crate::feature_sets::is_enabled($name),
        }),*];
    };
}
with_feature_table!(probe);

/// Whether the CPU has all of these features, and `DSLC_DISABLE` hides none.
pub fn has(names: &[&str]) -> bool {
    let usable = usable();
    let position = |name| FEATURES.iter().position(|feature| feature.name == name);
    names.iter().all(|&name| position(name).is_some_and(|bit| usable >> bit & 1 == 1))
}

/// A bit for each of `FEATURES`. Threads that come first together find the same answer.
fn usable() -> usize {
    const UNKNOWN: usize = usize::MAX;
    static USABLE: AtomicUsize = AtomicUsize::new(UNKNOWN);
    if USABLE.load(Relaxed) == UNKNOWN {
        let bits = FEATURES.iter().rev().map(|feature| usize::from((feature.is_usable)()));
        USABLE.store(bits.fold(0, |all, bit| all << 1 | bit), Relaxed);
    }
    USABLE.load(Relaxed)
}
