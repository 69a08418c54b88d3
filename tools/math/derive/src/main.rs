//! Rewrites the compiler's `coefficients.dsl`.

fn main() -> std::io::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../compiler/src/math/coefficients.dsl");
    std::fs::write(path, dslc_math_derive::coefficients())
}
