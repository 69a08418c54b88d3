// `x^y = exp(y ln x)`. The exponential multiplies the logarithm's relative error by up to 104 in
// `f32` and 745 in `f64`, so the first works in `f64` and the second in pairs.

fn powf_f32(x: f32, y: f32) -> f32 { pow_single(x, y, &LOG2_WIDE, &EXP2_WIDE) }
fn powf_f32_afn(x: f32, y: f32) -> f32 { pow_single(x, y, &LOG2_QUICK_WIDE, &EXP2_QUICK_WIDE) }

fn powf_f64(x: f64, y: f64) -> f64 {
    let (product, shifted, r, r_low, factor) = pow_reduce(x, y, 3);
    let (growth, growth_low) = exp_m1_reduced(r, r_low, &EXP_M1_F64);
    let (power, error) = ordered_sum(1.0, growth);
    pow_scale(power + (error + growth_low), shifted, product) * factor
}

fn powf_f64_afn(x: f64, y: f64) -> f64 {
    let (product, shifted, r, _, factor) = pow_reduce(x, y, 2);
    pow_scale(polynomial(r, &EXP_QUICK_F64), shifted, product) * factor
}

// `k`, `m`, `exponent` and `factor`, such that `x^y = (2^k m)^exponent * factor`. The first three
// are finite. A special case has its whole result in `factor`.
fn pow_operands<T>(x: T, y: T) -> (T, T, T, T) {
    // An even integer that makes every base but 1 and -1 overflow or underflow.
    let huge = two_to(64.0);
    // Zero, as in black pixels and silence, is too common for the slow path.
    let vanishes = (x.to_bits() == 0) & (y > 0.0);
    let (k, mantissa, extreme) = split_usual(if vanishes { 1.0 } else { x }, 1.0);
    if unlikely(extreme | exceeds(y, huge)) {
        let size = abs(x);
        let (k, mantissa) = split_any(size);
        let exponent = saturate(y, huge);
        let whole = trunc(exponent) == exponent;
        let odd = whole & (2.0 * trunc(0.5 * exponent) != exponent);
        let (exponent, factor) = if (y == 0.0) | (x == 1.0) {
            (0.0, 1.0)
        } else if !assume_no_nan() & (is_nan(x) | is_nan(y)) {
            (0.0, T::NAN)
        } else if (size == 0.0) | (size == T::INFINITY) {
            (0.0, if y < 0.0 { 1.0 / size } else { size })
        } else if (x < 0.0) & !whole {
            (0.0, T::NAN)
        } else {
            (exponent, 1.0)
        };
        (k, mantissa, exponent, if odd { times_sign(factor, x) } else { factor })
    } else {
        (k, mantissa, y, zero_if(vanishes, 1.0))
    }
}

fn pow_single(x: f32, y: f32, log_terms: &[f64], exp_terms: &[f64]) -> f32 {
    let (k, mantissa, exponent, factor) = pow_operands(x, y);
    let wide = mantissa as f64;
    let s = (wide - 1.0) / (wide + 1.0);
    let log = mul_add(s, polynomial(s * s, log_terms), k as f64);
    let (shifted, power) = exp2_parts(saturate(exponent as f64 * log, 200.0), exp_terms);
    scale_normal(power, shifted) as f32 * factor
}

// `y ln |x|`, its reduction for the exponential, and the factor of `pow_operands`. The logarithm
// keeps the rounding errors of its last `steps` steps.
fn pow_reduce(x: f64, y: f64, steps: index) -> (f64, f64, f64, f64, f64) {
    let (ln_2, ln_2_low) = ln_of_2();
    let (k, mantissa, exponent, factor) = pow_operands(x, y);
    let f = mantissa - 1.0;
    let (divisor, divisor_low) = ordered_sum(2.0, f);
    let (s, s_low) = pair_quotient(f + f, 0.0, divisor, divisor_low);
    let (square, square_low) = pair_square(s, s_low);
    let (ratio, ratio_low) = pair_polynomial(square, square_low, &POW_LOG_F64, steps);
    let (rest, rest_low) = pair_product(s, s_low, ratio, ratio_low);
    let (log, log_low) = add_multiple(k, ln_2, ln_2_low, rest, rest_low);
    let (product, error) = exact_product(exponent, log);
    let (shifted, r, r_low) = exp_reduce_pair(product, mul_add(exponent, log_low, error), 0.0);
    (product, shifted, r, r_low, factor)
}

// `power * 2^n`, which is `e^product`.
fn pow_scale(power: f64, shifted: f64, product: f64) -> f64 {
    if unlikely(exp_is_extreme(product)) {
        let saturated = abs(product) > exp_saturation();
        let limit = if product < 0.0 { 0.0 } else { f64::INFINITY };
        if saturated { limit } else { scale_any(power, shifted) }
    } else {
        scale_normal(power, shifted)
    }
}
