//! The tiers.

use core::ffi::CStr;
use core::fmt;
use core::str::FromStr;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::cpu;

/// A tier: a set of CPU features for which every kernel is compiled. Of two tiers that one CPU
/// has, the greater is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Isa {
    /// One element at a time.
    Scalar,
    /// The vectors that the `wide` crate finds in the build's own features: SSE2, NEON or
    /// WebAssembly's `simd128`.
    Portable,
    /// AArch64's 128-bit vectors.
    Neon,
    /// AArch64's scalable vectors, at any length.
    Sve,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

#[rustfmt::skip]
const X86_64_V4: &[&str] = &[
    "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl",
    // From here on, x86-64-v3.
    "avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave",
    "cmpxchg16b", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3",
];
const X86_64_V3: &[&str] = X86_64_V4.split_at(5).1;

impl Isa {
    /// Every tier, the preferred first.
    pub const ALL: &[Self] =
        &[Self::Avx512, Self::Avx2, Self::Sve, Self::Neon, Self::Portable, Self::Scalar];

    /// The tier that kernels run on: the one that `DSLC_ISA` names if the CPU has it, and else the
    /// best that it has. The choice is made once.
    pub fn current() -> Self {
        static POSITION: AtomicU8 = AtomicU8::new(u8::MAX);
        if let Some(&isa) = Self::ALL.get(usize::from(POSITION.load(Relaxed))) {
            return isa;
        }
        #[cfg(feature = "std")]
        let requested = super::environment::requested_isa().filter(|isa| isa.is_available());
        #[cfg(not(feature = "std"))]
        let requested = None::<Self>;
        let fits = |&isa: &Self| requested.map_or(isa.is_available(), |wanted| wanted == isa);
        let position = Self::ALL.iter().position(fits).unwrap_or(Self::ALL.len() - 1);
        POSITION.store(position as u8, Relaxed);
        Self::ALL[position]
    }

    /// Whether this CPU has the tier's features, and `DSLC_DISABLE` hides none of them.
    pub fn is_available(self) -> bool {
        // Elsewhere `wide` works lane by lane, which is slower than scalar code.
        let has_vectors = cfg!(any(
            target_feature = "sse2",
            target_feature = "simd128",
            all(target_arch = "aarch64", target_feature = "neon")
        ));
        cpu::has(self.features()) && (self != Self::Portable || has_vectors)
    }

    /// The CPU features that the tier needs, as `#[target_feature]` spells them.
    pub const fn features(self) -> &'static [&'static str] {
        match self {
            Self::Scalar | Self::Portable => &[],
            Self::Neon => &["neon"],
            Self::Sve => &["neon", "sve"],
            Self::Avx2 => X86_64_V3,
            Self::Avx512 => X86_64_V4,
        }
    }

    /// The name that `DSLC_ISA` and `--isa` take.
    pub const fn name(self) -> &'static str {
        match self.c_name().to_str() {
            Ok(name) => name,
            Err(_) => unreachable!(),
        }
    }

    pub(super) const fn c_name(self) -> &'static CStr {
        match self {
            Self::Scalar => c"scalar",
            Self::Portable => c"portable",
            Self::Neon => c"neon",
            Self::Sve => c"sve",
            Self::Avx2 => c"avx2",
            Self::Avx512 => c"avx512",
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads a tier's name, in any letter case.
impl FromStr for Isa {
    type Err = UnknownIsa;

    fn from_str(name: &str) -> Result<Self, UnknownIsa> {
        Self::ALL
            .iter()
            .copied()
            .find(|isa| isa.name().eq_ignore_ascii_case(name))
            .ok_or(UnknownIsa)
    }
}

/// A name that no tier has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownIsa;

impl fmt::Display for UnknownIsa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the tiers are {}", Isa::ALL[0])?;
        Isa::ALL[1..].iter().try_for_each(|isa| write!(f, ", {isa}"))
    }
}

impl core::error::Error for UnknownIsa {}
