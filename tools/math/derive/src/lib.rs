//! Derives the coefficients of the elementary functions, from reference versions that are good to
//! about 80 bits. Nothing here calls the platform's maths library, so the output is the same
//! everywhere.

mod double;
mod pi;
mod print;
pub mod reference;
mod remez;
mod tables;

pub use double::Double;
pub use print::coefficients;

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_coefficients_are_the_derived_ones() {
        let committed = include_str!("../../../../compiler/src/math/coefficients.dsl");
        let derived = super::coefficients();
        assert!(committed.lines().eq(derived.lines()), "run `cargo run -p dslc-math-derive`");
    }
}
