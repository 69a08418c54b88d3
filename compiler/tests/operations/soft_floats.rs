//! The square root and the integer fused multiply-add of the tiers that assume nothing of the CPU.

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
