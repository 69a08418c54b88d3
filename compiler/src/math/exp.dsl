// Exponentials. With `x = n ln 2 + r` and `|r| <= ln 2 / 2`, `e^x` is `2^n e^r`.

fn exp_f32(x: f32) -> f32 { exp_with(x, &EXP_F32) }
fn exp_f64(x: f64) -> f64 { exp_with(x, &EXP_F64) }

fn exp_f64_afn(x: f64) -> f64 { exp_with(x, &EXP_QUICK_F64) }

fn exp2_f32(x: f32) -> f32 { exp2_with(x, &EXP2_F32) }
fn exp2_f64(x: f64) -> f64 { exp2_with(x, &EXP2_F64) }
fn exp2_f32_afn(x: f32) -> f32 { exp2_with(x, &EXP2_QUICK_F32) }
fn exp2_f64_afn(x: f64) -> f64 { exp2_with(x, &EXP2_QUICK_F64) }

fn exp_m1_f32(x: f32) -> f32 { exp_m1_precise(x, &EXP_M1_F32) }
fn exp_m1_f64(x: f64) -> f64 { exp_m1_precise(x, &EXP_M1_F64) }
fn exp_m1_f32_afn(x: f32) -> f32 { exp_m1_quick(x, &EXP_M1_QUICK_F32) }
fn exp_m1_f64_afn(x: f64) -> f64 { exp_m1_quick(x, &EXP_M1_QUICK_F64) }

// Whether `2^n` or `2^-n` may be too near the end of the normal numbers, or `x` is NaN.
fn exp_is_extreme<T>(x: T) -> bool {
    exceeds(x, by_type(86.0, 707.0))
}

// Beyond this, `e^x` is infinite or zero.
fn exp_saturation<T>() -> T {
    by_type(110.0, 750.0)
}

// `n + bias` shifted, and `r`.
fn exp_reduce<T>(x: T, bias: T) -> (T, T) {
    let (log2_e, _) = log2_of_e();
    let (ln_2, ln_2_low) = ln_of_2();
    let (shifted, n) = nearest(x, log2_e, bias);
    (shifted, mul_add(n, -ln_2_low, mul_add(n, -ln_2, x)))
}

// Likewise from a pair to a pair.
fn exp_reduce_pair<T>(x: T, x_low: T, bias: T) -> (T, T, T) {
    let (log2_e, _) = log2_of_e();
    let (ln_2, ln_2_low) = ln_of_2();
    let (shifted, n) = nearest(x, log2_e, bias);
    let (r, r_low) = ordered_sum(mul_add(n, -ln_2, x), mul_add(n, -ln_2_low, x_low));
    (shifted, r, r_low)
}

fn exp_polynomial<T>(r: T, c: &[T]) -> T {
    polynomial_from(r, c, 0, 2)
}

// `e^x * 2^doublings` within 1 ULP, for any `x`.
fn exp_anywhere<T>(x: T, doublings: T) -> T {
    let (shifted, r) = exp_reduce(saturate(x, exp_saturation()), doublings);
    let power = if is_single(x) {
        exp_polynomial(r as f32, &EXP_F32) as T
    } else {
        exp_polynomial(r as f64, &EXP_F64) as T
    };
    scale_any(power, shifted)
}

// Masked scores and the tails of a Gaussian vanish, and are too common for the slow path.
fn exp_with<T>(x: T, c: &[T]) -> T {
    let vanishes = x < -exp_saturation();
    if unlikely(exceeds_unless(vanishes, x, by_type(86.0, 707.0))) {
        exp_anywhere(x, 0.0)
    } else {
        let (shifted, r) = exp_reduce(x, 0.0);
        zero_if(vanishes, scale_normal(exp_polynomial(r, c), shifted))
    }
}

// `r` is stretched, so that one part of `ln 2` is enough and the polynomial's leading coefficient is 1.
fn exp_f32_afn(x: f32) -> f32 {
    let (log2_e, _) = log2_of_e();
    let zero: f32 = shifter();
    let shifted = mul_add(x, log2_e, zero);
    let vanishes = x < -exp_saturation();
    let raised = shifted.to_bits() - (zero - 125.0).to_bits();
    if unlikely((if vanishes { 0 } else { raised }) > 252) {
        exp_anywhere(x, 0.0)
    } else {
        let r = mul_add(x, EXP_STRETCH, mul_add(shifted, -EXP_STEP, zero * EXP_STEP));
        let mut power = r + EXP_STRETCHED_F32[4];
        for i in (0..4).rev() {
            power = mul_add(power, r, EXP_STRETCHED_F32[i]);
        }
        zero_if(vanishes, scale_normal(power, shifted))
    }
}

// `n` shifted, and `2^(x - n)`.
fn exp2_parts<T>(x: T, c: &[T]) -> (T, T) {
    let shifted = x + shifter();
    (shifted, exp_polynomial(x - (shifted - shifter()), c))
}

fn exp2_with<T>(x: T, c: &[T]) -> T {
    let vanishes = x < -(exponent_bias() + 60.0);
    if unlikely(exceeds_unless(vanishes, x, exponent_bias() - 2.0)) {
        let (shifted, power) = exp2_parts(saturate(x, exponent_bias() + 60.0), c);
        scale_any(power, shifted)
    } else {
        let (shifted, power) = exp2_parts(x, c);
        zero_if(vanishes, scale_normal(power, shifted))
    }
}

// Below this bound the result is -1 all the same. A NaN stays.
fn exp_m1_argument<T>(x: T) -> T {
    greater(-80.0, x)
}

// `e^r - 1`
fn exp_m1_small<T>(r: T, c: &[T]) -> T {
    mul_add(r * r, polynomial(r, c), r)
}

// `e^x - 1 = 2^n (e^r - 1) + (2^n - 1)`
fn exp_m1_quick<T>(any: T, c: &[T]) -> T {
    let x = exp_m1_argument(any);
    if unlikely(exp_is_extreme(x)) {
        exp_anywhere(x, 0.0) - 1.0
    } else {
        let (shifted, r) = exp_reduce(x, exponent_bias());
        let power = from_exponent(shifted);
        restore_sign(mul_add(power, exp_m1_small(r, c), power - 1.0), x)
    }
}

// `e^r - 1` as a pair. Its low part holds the cubic and higher terms, up to 3% of the whole.
fn exp_m1_reduced<T>(r: T, r_low: T, c: &[T]) -> (T, T) {
    let (quadratic, error) = exact_mul_add(0.5 * r, r, r);
    let low = error + mul_add(r_low, quadratic, r_low);
    (quadratic, mul_add((r * r) * r, polynomial(r, c), low))
}

// `e^x - 1`, for an `x` that is not extreme.
fn exp_m1_pair<T>(x: T, x_low: T, c: &[T]) -> (T, T) {
    let (shifted, r, r_low) = exp_reduce_pair(x, x_low, exponent_bias());
    let (growth, growth_low) = exp_m1_reduced(r, r_low, c);
    let power = from_exponent(shifted);
    let (base, base_low) = ordered_sum(power, -1.0);
    let (sum, error) = exact_mul_add(power, growth, base);
    (sum, mul_add(power, growth_low, error + base_low))
}

fn exp_m1_precise<T>(any: T, c: &[T]) -> T {
    let x = exp_m1_argument(any);
    if unlikely(exp_is_extreme(x)) {
        exp_anywhere(x, 0.0) - 1.0
    } else {
        let (sum, low) = exp_m1_pair(x, 0.0, c);
        restore_sign(sum + low, x)
    }
}
