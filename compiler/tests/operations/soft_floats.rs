//! The square roots, rounding and fused multiply-adds of the tiers that assume nothing of the CPU.

use dslc::ir::Scalar;

use crate::case::awkward;

include!("../../src/target/helpers/scalar.rs");

#[test]
fn they_round_as_the_standard_library_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let same = |x: f64, y: f64| x.to_bits() == y.to_bits() || (x.is_nan() && y.is_nan());
    for _ in 0..200_000 {
        let [a, b, c] = [(); 3].map(|()| awkward(&mut rng, Scalar::F64).as_float());
        assert!(same(square_root(a), a.sqrt()), "the root of {a:e}");
        assert!(same(nearest!(a => f64), a.round_ties_even()), "the nearest to {a:e}");
        let single = a as f32;
        assert!(
            same(single_square_root(single).into(), single.sqrt().into()),
            "the root of {single:e}"
        );
        for c in [c, -(a * b), (a * b).next_up(), a * b * 2f64.powi(rng.i32(-110..110))] {
            assert!(same(fused_multiply_add(a, b, c), a.mul_add(b, c)), "{a:e} * {b:e} + {c:e}");
        }
    }
}

#[test]
fn singles_are_rounded_once() {
    let mut rng = fastrand::Rng::with_seed(2);
    let same = |x: f32, y: f32| x.to_bits() == y.to_bits() || (x.is_nan() && y.is_nan());
    for _ in 0..200_000 {
        let [a, b, c] = [(); 3].map(|()| awkward(&mut rng, Scalar::F32).as_float() as f32);
        assert!(same(nearest!(a => f32), a.round_ties_even()), "{a:e}");
        // A product just short of half the last place of `c`.
        let (above, below) = (1.0 + f32::EPSILON, 1.0 - f32::EPSILON);
        let gap = c.next_up() - c;
        let scale = if gap < 1.0 { 1024.0 / f32::EPSILON } else { 1.0 };
        let nearly_half = (gap * scale * above, 0.5 / scale * below);
        for (a, b) in [(a, b), nearly_half, (-nearly_half.0, nearly_half.1)] {
            for c in [c, -(a * b)] {
                assert!(
                    same(single_multiply_add(a, b, c), a.mul_add(b, c)),
                    "{a:e} * {b:e} + {c:e}"
                );
            }
        }
    }
}
