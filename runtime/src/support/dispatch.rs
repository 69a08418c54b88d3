//! From a kernel's name to its code for this CPU.

use super::{Isa, cpu};

/// Whether dispatch may choose code for this tier that also needs these features.
pub fn can_run(isa: Isa, extensions: &[&str]) -> bool {
    isa <= Isa::current() && isa.is_available() && cpu::has(extensions)
}

/// Whether SVE should run a kernel that NEON does better on vectors of the same length: only if
/// its vectors are longer, or `DSLC_ISA` asks for it.
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub fn prefers_sve() -> bool {
    #[target_feature(enable = "sve")]
    fn vector_bytes() -> usize {
        let bytes;
        // SAFETY: the instruction only reads the vector length.
        unsafe { core::arch::asm!("rdvl {}, #1", out(reg) bytes, options(nomem, nostack)) };
        bytes
    }

    #[cfg(feature = "std")]
    if super::environment::requested_isa() == Some(Isa::Sve) {
        return Isa::Sve.is_available();
    }
    // SAFETY: the CPU has SVE.
    Isa::Sve.is_available() && unsafe { vector_bytes() } > 16
}

/// The tier that dispatch chooses in a file that has these, the preferred first.
pub fn tier_among(compiled: &[Isa]) -> Isa {
    compiled.iter().copied().find(|&isa| can_run(isa, &[])).unwrap_or(Isa::Scalar)
}

/// Defines a function that jumps to the first of its candidates that can run.
///
/// The jump goes through a slot, which first holds a function that chooses, so no later call tests
/// anything. Each candidate has the function's own contract, and needs no CPU feature beyond those
/// of its tier and the extensions listed with it. One with an `if` is passed over unless that holds.
#[doc(hidden)]
#[macro_export]
macro_rules! dispatch {
    (
        $(#[$attribute:meta])*
        $visibility:vis unsafe $(extern $abi:literal)? fn $name:ident(
            $($parameter:ident: $type:ty),* $(,)?
        ) -> $result:ty {
            $($(#[$cfg:meta])? $isa:ident $(+ $extension:literal)* $(if $pays:expr)? => $candidate:path,)*
            _ => $fallback:path,
        }
    ) => {
        $(#[$attribute])*
        $visibility unsafe $(extern $abi)? fn $name($($parameter: $type),*) -> $result {
            use ::core::sync::atomic::{AtomicPtr, Ordering};

            type Entry = unsafe $(extern $abi)? fn($($type),*) -> $result;
            static DSLC_SLOT: AtomicPtr<()> = AtomicPtr::new(choose_and_call as *mut ());

            #[cold]
            unsafe $(extern $abi)? fn choose_and_call($($parameter: $type),*) -> $result {
                #[allow(unused_labels)]
                let entry: Entry = 'chosen: {
                    $($(#[$cfg])?
                    if ::dslc_runtime::support::can_run(::dslc_runtime::Isa::$isa, &[$($extension),*])
                        $(&& $pays)?
                    {
                        break 'chosen $candidate;
                    })*
                    $fallback
                };
                DSLC_SLOT.store(entry as *mut (), Ordering::Relaxed);
                // SAFETY: the CPU has the candidate's features; the caller vouches for the rest.
                unsafe { entry($($parameter),*) }
            }

            // SAFETY: the slot only ever holds an `Entry` that this CPU can run; the caller
            // vouches for the arguments.
            unsafe {
                let entry = DSLC_SLOT.load(Ordering::Relaxed);
                ::core::mem::transmute::<*mut (), Entry>(entry)($($parameter),*)
            }
        }
    };
}

// A copy of this module exports no macro, and reaches this one by its path.
#[allow(unused_imports)]
pub(crate) use dispatch;
