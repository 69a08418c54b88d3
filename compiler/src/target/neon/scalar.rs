//! The scalar instructions that `core` does not reach, as intrinsics on one lane.

use super::c;
use super::lanewise::FLOAT_CALLS;
use crate::ir::Op::*;
use crate::target::{Table, rust};

pub(super) fn rows(t: &mut Table) {
    rust::scalar_rows(t);
    for (op, name, operands, cost) in FLOAT_CALLS {
        let lanes: Vec<_> = (0..operands).map(|k| format!("vdup_n_{{s}}(${k})")).collect();
        let spelling = format!("vget_lane_{{s}}::<0>(v{name}_{{s}}({}))", lanes.join(", "));
        t.scalar(op, "float", cost, &spelling);
    }
    for (ty, letter, root) in [("f32", 's', c(3.0, 9.0)), ("f64", 'd', c(7.0, 16.0))] {
        t.scalar(Sqrt, ty, root, "vget_lane_{s}::<0>(vsqrt_{s}(vdup_n_{s}($0)))");
        let fused = format!("vfma{letter}_lane_{{s}}::<0>($2, $0, vdup_n_{{s}}($1))");
        t.scalar(MulAdd, ty, c(0.3, 4.0), &format!("unfoldable_{ty}({fused})"));
    }
    t.scalar(RecipEstimate, "f32", c(0.5, 3.0), "vrecpes_f32($0)");
    t.scalar(RsqrtEstimate, "f32", c(0.5, 3.0), "vrsqrtes_f32($0)");
    // The instruction saturates as `as` does.
    for op in [Convert, ConvertInRange] {
        t.scalar(op, "float>int", c(1.0, 3.0), "$0 as {>type}");
    }
    t.scalar(CountOnes, "int", c(2.0, 9.0), "$0.count_ones() as {type}");
    t.scalar(FromHalf, "u16", c(1.0, 6.0), "vgetq_lane_f32::<0>(from_halves(vdup_n_u16($0)))");
    t.scalar(ToHalf, "f32", c(1.5, 6.0), "vget_lane_u16::<0>(to_halves(vdupq_n_f32($0)))");
}
