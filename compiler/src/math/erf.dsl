// `erf |x| = 1 - e^-u`, where `u = -ln erfc |x|` is nearly a parabola. One polynomial serves the
// whole range, since the larger `u` is, the less its error matters.

fn erf_f32_afn(x: f32) -> f32 { erf_quick(x, 4.0, &ERF_QUICK_F32, &HALF_COTH_F32) }
fn erf_f64_afn(x: f64) -> f64 { erf_quick(x, 6.0, &ERF_QUICK_F64, &HALF_COTH_F64) }

fn erf_f32(x: f32) -> f32 { erf_quick(x as f64, 4.0, &ERF_WIDE, &HALF_COTH_WIDE) as f32 }

fn erf_f64(x: f64) -> f64 {
    let size = lesser(6.0, abs(x));
    let (ratio, ratio_low) = exact_mul_add(size, polynomial_from(size, &ERF_F64, 1), ERF_F64[0]);
    let (u, error) = exact_product(size, ratio);
    let (sum, low) = exp_m1_pair(-u, -mul_add(size, ratio_low, error), &EXP_M1_F64);
    copysign(sum + low, x)
}

// From `limit` on, the result rounds to 1. With `u = n ln 2 + r`, `1 - e^-r` is
// `2 r / (r coth(r / 2) + r)`.
fn erf_quick<T>(x: T, limit: T, erf_terms: &[T], coth_terms: &[T]) -> T {
    let (log2_e, _) = log2_of_e();
    let (ln_2, _) = ln_of_2();
    let size = lesser(limit, abs(x));
    let u = mul_add(size, polynomial(size, erf_terms), size);
    let (shifted, minus_n) = nearest(u, -log2_e, exponent_bias());
    let r = mul_add(minus_n, ln_2, u);
    let square = r * r;
    let loss = (r + r) / (mul_add(square, polynomial(square, coth_terms), r) + 2.0);
    let power = from_exponent(shifted);
    times_sign(mul_add(power, loss, 1.0 - power), x)
}
