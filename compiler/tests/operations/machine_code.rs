//! LLVM keeps the instructions that the compiler chose.
//!
//! Left to itself, LLVM undoes each choice below, and the emitted Rust has something to stop it, such
//! as an empty `asm!`. Results are mostly the same either way, so only the assembly shows whether
//! that still works with the `rustc` in use.

use std::sync::LazyLock;

use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Program};
use dslc::emit::interface::Interface;
use dslc::ir::FpFlags;

/// The assembly of some kernels for one tier.
struct Assembly {
    tier: &'static str,
    text: String,
}

/// Labels and instructions.
struct Code<'a>(Vec<&'a str>);

impl Assembly {
    fn new(tier: &'static str, triple: Option<&str>, source: &str) -> Self {
        let mut no_imports = |_: &str, _: &str| unreachable!("the kernels import nothing");
        let program =
            Program::parse("k.dsl", source, FpFlags::DEFAULT_MODE, &mut no_imports).unwrap();
        let compilation = program.compile(&tier.parse().unwrap(), Callers::Rust).unwrap();
        let root = Interface::new(&compilation).native_crate();
        let bytes = Rustc::new(triple).compile("k", &root, Product::Assembly).unwrap();
        Self { tier, text: String::from_utf8(bytes).unwrap() }
    }

    fn of(&self, kernel: &str) -> Code<'_> {
        let names =
            [self.tier, &format!("run_{kernel}")].map(|name| format!("{}{name}", name.len()));
        let symbol = names.concat();
        let lines = self.text.lines().map(str::trim);
        let lines = lines.skip_while(|line| !(line.contains(&symbol) && line.ends_with(':')));
        let lines = lines.take_while(|line| !line.starts_with(".Lfunc_end"));
        let is_code = |line: &&str| line.ends_with(':') || line.starts_with(char::is_alphabetic);
        let code = Code(lines.filter(is_code).collect());
        assert!(!code.0.is_empty(), "`{}` has no `{kernel}`", self.tier);
        code
    }
}

impl<'a> Code<'a> {
    /// The instructions that contain `text`.
    fn with(&self, text: &str) -> Vec<&'a str> {
        self.0.iter().copied().filter(|line| line.contains(text) && !line.ends_with(':')).collect()
    }

    #[track_caller]
    fn has(&self, text: &str) -> &Self {
        assert!(!self.with(text).is_empty(), "no `{text}` in:\n{}", self.0.join("\n"));
        self
    }

    #[track_caller]
    fn lacks(&self, text: &str) -> &Self {
        assert!(self.with(text).is_empty(), "`{text}` in:\n{}", self.0.join("\n"));
        self
    }

    /// The loops of one basic block that contain `text`. There must be one.
    #[track_caller]
    fn loops_with(&self, text: &str) -> Vec<Self> {
        let blocks = self.0.chunk_by(|_, next| !next.ends_with(':'));
        let loops = blocks.filter_map(|block| {
            let label = block[0].strip_suffix(':')?;
            let end = block.iter().position(|line| line.ends_with(label))?;
            Some(Self(block[1..=end].to_vec()))
        });
        let found: Vec<_> = loops.filter(|body| !body.with(text).is_empty()).collect();
        assert!(!found.is_empty(), "no loop with `{text}` in:\n{}", self.0.join("\n"));
        found
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod x86 {
    use super::*;

    static AVX2: LazyLock<Assembly> =
        LazyLock::new(|| Assembly::new("avx2", None, include_str!("machine_code/avx2.dsl")));

    /// A masked store takes AMD's cores many times as long.
    #[test]
    fn a_blend_is_stored_whole() {
        for kernel in ["blend", "blend_by_flag", "blend_of_itself"] {
            let code = AVX2.of(kernel);
            let mut masked = code.has("blendv").with("maskmov");
            masked.retain(|instruction| instruction.ends_with(')'));
            assert_eq!(masked, [""; 0], "{kernel}");
        }
    }

    #[test]
    fn a_high_product_stays_in_16_bits() {
        AVX2.of("high_product").has("vpmulhw").lacks("vpmulld");
    }

    #[test]
    fn a_mask_is_not_packed_to_be_widened() {
        AVX2.of("widened_mask").has("vpmovsxdq").lacks("vpackssdw");
    }

    #[test]
    fn a_scan_crosses_blocks_by_a_swap() {
        AVX2.of("scan").has("vperm2i128").has("vpsllq").lacks("vpermq");
    }

    #[test]
    fn a_byte_table_is_broadcast_from_memory() {
        AVX2.of("byte_table").has("vpshufb").lacks("vinserti128");
    }

    #[test]
    fn spills_have_an_aligned_frame() {
        AVX2.of("byte_table").has("$-64, %rsp");
    }

    #[test]
    fn offsets_are_loaded_again_and_not_extracted() {
        AVX2.of("gather").has("vsqrtps").lacks("vpextrq").lacks("vpextrd");
    }

    #[test]
    fn a_vector_is_spilled_once_for_all_its_lanes() {
        for body in AVX2.of("masked_bytes").loops_with("tzcnt") {
            body.lacks("%ymm");
        }
    }

    #[test]
    fn a_remainder_loop_is_not_unrolled() {
        // The other multiplication is in the loop that has the checks.
        let products = AVX2.of("square").has("vpmulld").with("imull");
        assert!(products.len() <= 2, "{products:#?}");
    }

    #[test]
    fn long_chains_stay_abreast() {
        let mut loops = AVX2.of("polynomial").loops_with("vfmadd");
        loops.sort_by_key(|body| body.with("vfmadd").len());
        let links = loops[loops.len() - 1].with("vfmadd");
        let chains = links.chunk_by(|a, b| a.rsplit(' ').next() == b.rsplit(' ').next());
        // Of its eight links, a chain may run the two before a meeting point and the two after it.
        assert!(chains.map(<[_]>::len).all(|run| run <= 4), "{links:#?}");
    }

    #[test]
    fn the_rows_of_a_tile_need_no_arithmetic_in_its_loop() {
        for body in AVX2.of("matmul").loops_with("vbroadcastss") {
            let steps =
                ["add", "inc", "lea", "imul"].map(|name| body.with(&format!("{name}q")).len());
            assert!(steps.iter().sum::<usize>() <= 2, "{:#?}", body.0);
        }
    }

    #[test]
    fn a_carried_mask_stays_in_a_mask_register() {
        let source = "kernel escape(x: &[f32], y: &mut [i32]) {
            for i in 0..y.len() {
                let (mut z, mut k) = (x[i], 0);
                while k < 50 && z < 4.0 { z = z * z + x[i]; k += 1; }
                y[i] = k;
            }
        }";
        Assembly::new("avx512", None, source).of("escape").has("kandw").lacks("andl\t%");
    }
}

const AARCH64: &str = "aarch64-unknown-linux-gnu";

static NEON: LazyLock<Assembly> = LazyLock::new(|| {
    let source = "
        kernel negated(a: f32, b: f32, c: f32) -> f32 { -mul_add(a, b, c) }
        kernel transpose(x: &[f32; h, w], y: &mut [f32; w, h], h: index, w: index) {
            for i in 0..h { for j in 0..w { y[j, i] = x[i, j]; } }
        }";
    Assembly::new("neon", Some(AARCH64), source)
});

#[test]
#[ignore = "needs Rust's AArch64 target: .ci/aarch64 runs it"]
fn aarch64_a_negation_is_not_fused() {
    NEON.of("negated").has("fneg").lacks("fnmadd");
}

#[test]
#[ignore = "needs Rust's AArch64 target: .ci/aarch64 runs it"]
fn aarch64_a_transposition_stays_zips() {
    for body in NEON.of("transpose").loops_with("zip1") {
        body.lacks(".s[");
    }
}

/// Arm's minimum and maximum order the two zeros, which a comparison takes for equal.
#[test]
#[ignore = "needs Rust's AArch64 target: .ci/aarch64 runs it"]
fn aarch64_a_choice_of_zero_stays_a_comparison() {
    let choices = [
        "if v < 0.0 { v } else { 0.0 }",
        "if v < 0.0 { 0.0 } else { v }",
        "if v >= 0.0 { 0.0 } else { v }",
        "if v > -0.0 { v } else { -0.0 }",
    ];
    let kernel = |(k, choice)| {
        format!(
            "kernel choice{k}(x: &mut [f32]) {{
                for i in 0..x.len() {{ let v = x[i]; x[i] = {choice}; }}
            }}"
        )
    };
    let source: String = choices.iter().enumerate().map(kernel).collect();
    for tier in ["neon", "scalar"] {
        let assembly = Assembly::new(tier, Some(AARCH64), &source);
        for k in 0..choices.len() {
            assembly.of(&format!("choice{k}")).has("fcm").lacks("fmin").lacks("fmax");
        }
    }
}
