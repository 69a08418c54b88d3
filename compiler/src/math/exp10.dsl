// Powers of ten.

fn exp10_f32(x: f32) -> f32 { exp10_with(x, &EXP_M1_F32, true) }
fn exp10_f64(x: f64) -> f64 { exp10_with(x, &EXP_M1_F64, true) }
fn exp10_f32_afn(x: f32) -> f32 { exp10_with(x, &EXP10_QUICK_F32, false) }
fn exp10_f64_afn(x: f64) -> f64 { exp10_with(x, &EXP10_QUICK_F64, false) }

// `n` shifted, and `e^x / 2^n` as a pair.
fn exp_of_pair<T>(x: T, x_low: T, c: &[T]) -> (T, T, T) {
    let (shifted, r, r_low) = exp_reduce_pair(x, x_low, 0.0);
    let (growth, growth_low) = exp_m1_reduced(r, r_low, c);
    let (sum, error) = ordered_sum(1.0, growth);
    let (power, power_low) = ordered_sum(sum, error + growth_low);
    (shifted, power, power_low)
}

// `n` shifted, and `10^x / 2^n`.
fn exp10_parts<T>(x: T, c: &[T], precise: bool) -> (T, T) {
    if precise {
        let (ln_10, ln_10_low) = ln_of_10();
        let (product, error) = exact_product(x, ln_10);
        let (shifted, power, _) = exp_of_pair(product, mul_add(x, ln_10_low, error), c);
        (shifted, power)
    } else {
        let (step, step_low) = log10_of_2();
        let (shifted, n) = nearest(x, 1.0 / step, 0.0);
        (shifted, polynomial_from(mul_add(n, -step_low, mul_add(n, -step, x)), c, 0, 2))
    }
}

fn exp10_with<T>(x: T, c: &[T], precise: bool) -> T {
    let saturation: T = by_type(48.0, 326.0);
    let vanishes = x < -saturation;
    if unlikely(exceeds_unless(vanishes, x, by_type(37.0, 307.0))) {
        let (shifted, power) = exp10_parts(saturate(x, saturation), c, precise);
        scale_any(power, shifted)
    } else {
        let (shifted, power) = exp10_parts(x, c, precise);
        zero_if(vanishes, scale_normal(power, shifted))
    }
}
