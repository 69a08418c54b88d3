// With `a = |x|` and `w = a / (a + 2)`, `erfc a = (1 - w) e^-u`, where `u = a^2 + w ratio`. The ratio
// is nearly constant, so only what it differs by comes from a polynomial, whose rounding errors are
// then small.

fn erfc_f32(x: f32) -> f32 { erfc_with(x, &ERFC_F32, &EXP_M1_F32, true) }
fn erfc_f64(x: f64) -> f64 { erfc_with(x, &ERFC_F64, &EXP_M1_F64, true) }
fn erfc_f32_afn(x: f32) -> f32 { erfc_with(x, &ERFC_QUICK_F32, &EXP_F32, false) }
fn erfc_f64_afn(x: f64) -> f64 { erfc_with(x, &ERFC_QUICK_F64, &EXP_F64, false) }

fn erfc_with<T>(x: T, ratio_terms: &[T], exp_terms: &[T], precise: bool) -> T {
    // From here on, the result rounds to 0.
    let end: T = by_type(10.1, 27.3);
    let (size, vanishes) = (lesser(end, abs(x)), abs(x) > end);
    let (divisor, divisor_low) = unordered_sum(size, 2.0);
    let (w, w_low) = pair_quotient(size, 0.0, divisor, divisor_low);
    let (ratio, ratio_low) = ordered_sum(1.34375, polynomial((w - 0.5) + w_low, ratio_terms));
    let (rest, rest_low) = pair_product(w, w_low, ratio, ratio_low);
    let (square, square_low) = exact_product(size, size);
    let (u, error) = unordered_sum(square, rest);
    let u_low = error + (square_low + rest_low);
    let (factor, error) = ordered_sum(1.0, -w);
    let (shifted, tail) = if precise {
        let (shifted, power, power_low) = exp_of_pair(-u, -u_low, exp_terms);
        (shifted, mul_add(factor, power, mul_add(factor, power_low, (error - w_low) * power)))
    } else {
        let (shifted, r, _) = exp_reduce_pair(-u, -u_low, 0.0);
        let power = polynomial_from(r, exp_terms, 0, 2);
        (shifted, mul_add(factor, power, (error - w_low) * power))
    };
    let tail = if unlikely(exceeds_unless(vanishes, x, by_type(9.0, 26.0))) {
        scale_any(tail, shifted)
    } else {
        zero_if(vanishes, scale_normal(tail, shifted))
    };
    if x < 0.0 { 2.0 - tail } else { tail }
}
