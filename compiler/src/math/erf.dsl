// `erf |x| = 1 - e^-u`, where `u = -ln erfc |x|` is nearly a parabola. One polynomial serves the
// whole range, since the larger `u` is, the less its error matters.

fn erf_f32_afn(x: f32) -> f32 { erf_quick(x, 4.0, &ERF_QUICK_F32, &EXP_M1_QUICK_F32) }
fn erf_f64_afn(x: f64) -> f64 { erf_quick(x, 6.0, &ERF_QUICK_F64, &EXP_M1_QUICK_F64) }

fn erf_f32(x: f32) -> f32 { erf_quick(x as f64, 4.0, &ERF_WIDE, &EXP_M1_WIDE) as f32 }

fn erf_f64(x: f64) -> f64 {
    let size = lesser(6.0, abs(x));
    let (ratio, ratio_low) = exact_mul_add(size, polynomial_from(size, &ERF_F64, 1, 1), ERF_F64[0]);
    let (u, error) = exact_product(size, ratio);
    let (sum, low) = exp_m1_pair(-u, -mul_add(size, ratio_low, error), &EXP_M1_F64);
    copysign(sum + low, x)
}

// From `limit` on, the result rounds to 1. A large `n` means a small `e^-u`, so the reduction
// needs only one step.
fn erf_quick<T>(x: T, limit: T, erf_terms: &[T], exp_terms: &[T]) -> T {
    let (log2_e, _) = log2_of_e();
    let (ln_2, _) = ln_of_2();
    let size = lesser(limit, abs(x));
    let u = mul_add(size, polynomial(size, erf_terms), size);
    let (shifted, n) = nearest(u, -log2_e, exponent_bias());
    copysign(exp_m1_rebuild(shifted, mul_add(n, -ln_2, -u), exp_terms), x)
}
