//! glibc's vector functions for AVX2, where the system has them.

pub use system::VectorFunction;

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod system {
    use std::arch::asm;
    use std::arch::x86_64::{_mm256_loadu_ps, _mm256_storeu_ps};

    use dslc_runtime::Isa;
    use libloading::Library;

    use crate::Float;

    pub struct VectorFunction {
        address: unsafe extern "C" fn(),
        _library: Library,
    }

    impl VectorFunction {
        pub fn find<T: Float>(c_name: &str) -> Option<Self> {
            if !Isa::Avx2.is_available() {
                return None;
            }
            let (lanes, suffix) = (256 / T::BITS, if T::BITS == 32 { "f" } else { "" });
            // SAFETY: this is part of the C library, and loading it has no other effect.
            let library = unsafe { Library::new("libmvec.so.1") }.ok()?;
            let address = ["v", "vv"].iter().find_map(|parameters| {
                let symbol = format!("_ZGVdN{lanes}{parameters}_{c_name}{suffix}");
                // SAFETY: the symbol is a function. Only `apply` calls it, by its true convention.
                unsafe { library.get(symbol.as_str()) }.ok().map(|symbol| *symbol)
            })?;
            Some(Self { address, _library: library })
        }

        /// Leaves out a last, partial vector.
        pub fn run<T: Float>(&self, x: &[T], y: &[T], out: &mut [T]) {
            // SAFETY: `find` saw that the CPU has AVX2.
            unsafe { self.apply(x, y, out) }
        }

        #[target_feature(enable = "avx2")]
        fn apply<T: Float>(&self, x: &[T], y: &[T], out: &mut [T]) {
            let lanes = 32 / size_of::<T>();
            let arguments = x.chunks_exact(lanes).zip(y.chunks_exact(lanes));
            for (out, (x, y)) in out.chunks_exact_mut(lanes).zip(arguments) {
                // SAFETY: each chunk has 32 bytes. The function takes ymm0 and perhaps ymm1, gives
                // ymm0, and otherwise follows the C convention, which stable Rust cannot declare
                // for vectors. Its library is still loaded.
                unsafe {
                    let mut vector = _mm256_loadu_ps(x.as_ptr().cast());
                    asm!(
                        "call {function}",
                        function = in(reg) self.address,
                        inout("ymm0") vector,
                        in("ymm1") _mm256_loadu_ps(y.as_ptr().cast()),
                        clobber_abi("C"),
                    );
                    _mm256_storeu_ps(out.as_mut_ptr().cast(), vector);
                }
            }
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
mod system {
    use crate::Float;

    pub enum VectorFunction {}

    impl VectorFunction {
        pub fn find<T: Float>(_c_name: &str) -> Option<Self> {
            None
        }

        pub fn run<T: Float>(&self, _x: &[T], _y: &[T], _out: &mut [T]) {
            match *self {}
        }
    }
}
