//! The loops of `loops.c`, built by each C compiler that is installed.

use std::path::Path;
use std::process::Command;

use dslc_benches::{C_COMPILERS, C_FLAGS};

/// Declares each function by its scalars, the arrays that it reads, and those that it writes.
macro_rules! functions {
    ($($name:ident(
        $($scalar:ident: $scalar_type:ty),*;
        $($input:ident: $input_type:ty),*;
        $($output:ident: $output_type:ty),*
    ) $(-> $result:ty)?;)*) => {
        pub struct Library {
            pub compiler: &'static str,
            $($name: unsafe extern "C" fn(
                $($scalar_type,)* $(*const $input_type, usize,)* $(*mut $output_type, usize,)*
            ) $(-> $result)?,)*
            _loaded: libloading::Library,
        }

        impl Library {
            fn load(compiler: &'static str, path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the library runs no code when it is loaded, its functions have these
                // types, and it stays loaded as long as the pointers to them live.
                unsafe {
                    let loaded = libloading::Library::new(path)?;
                    Ok(Self { compiler, $($name: *loaded.get(stringify!($name))?,)* _loaded: loaded })
                }
            }

            $(pub fn $name(
                &self,
                $($scalar: $scalar_type,)*
                $($input: &[$input_type],)*
                $($output: &mut [$output_type],)*
            ) $(-> $result)? {
                // SAFETY: each pointer and count is a slice's, and the function checks the counts.
                unsafe {
                    (self.$name)(
                        $($scalar,)*
                        $($input.as_ptr(), $input.len(),)*
                        $($output.as_mut_ptr(), $output.len(),)*
                    )
                }
            })*
        }
    };
}

functions! {
    axpy(a: f32; x: f32; y: f32);
    complex_multiply(; x: f32, y: f32; z: f32);
    quantize(scale: f32; x: f32; q: i8);
    softmax(; x: f32; y: f32);
    to_buckets(buckets: u32;; hashes: u32);
    dot(; x: f32, y: f32;) -> f32;
    cosine(; x: f32, y: f32;) -> f32;
    dot_i8(; x: i8, y: i8;) -> i32;
    hamming(; x: u8, y: u8;) -> u64;
    count(wanted: u8; x: u8;) -> usize;
    find(wanted: u8; x: u8;) -> usize;
    common_prefix(; x: u8, y: u8;) -> usize;
    argmax(; x: f32;) -> usize;
    filter_above(limit: f32; x: f32; kept: f32) -> usize;
    offsets(; lengths: u32; starts: u32) -> u32;
    smooth(weight: f32, level: f32; x: f32; y: f32) -> f32;
    histogram(; bytes: u8; counts: u32);
    blend(; top: u8, alpha: u8; bottom: u8);
    rgb_to_grey(; rgb: u8; grey: u8);
    apply_table(; table: u8; pixels: u8);
    fir(; taps: f32, x: f32; y: f32);
    matrix_product(n: usize; a: f32, b: f32; c: f32);
    min_plus_product(n: usize; a: f32, b: f32; c: f32);
    matrix_vector(; a: f32, x: f32; y: f32);
    transpose(n: usize; a: f32; b: f32);
}

impl Library {
    pub fn all() -> Vec<Self> {
        let (found, missing): (Vec<_>, Vec<_>) =
            C_COMPILERS.iter().partition(|compiler| dslc_benches::version(compiler).is_some());
        missing.iter().for_each(|compiler| eprintln!("{compiler} is not installed: left out."));
        found.into_iter().map(Self::build).collect()
    }

    fn build(compiler: &'static str) -> Self {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels/peers/loops.c");
        let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join(compiler).with_extension("o");
        let library = object.with_extension(std::env::consts::DLL_EXTENSION);
        let run = |command: &mut Command| {
            assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
        };
        let mut compile = Command::new(compiler);
        // GCC uses glibc's vector functions without being asked.
        if compiler == "clang" && cfg!(all(target_env = "gnu", target_arch = "x86_64")) {
            compile.arg("-fveclib=libmvec");
        }
        let flags = ["-Wall", "-Wextra", "-Werror", "-fPIC", "-c", source, "-o"];
        run(compile.args(C_FLAGS).args(flags).arg(&object));
        // Linking with `-ffast-math` would make the whole process flush tiny numbers to zero.
        run(Command::new(compiler).args(["-shared", "-o"]).args([&library, &object]).arg("-lm"));
        Self::load(compiler, &library).expect("the library has every function")
    }
}
