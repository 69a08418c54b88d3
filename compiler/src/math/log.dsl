// Logarithms. With `x = 2^k (1 + f)` and `1 + f` between `sqrt(1/2)` and `sqrt(2)`,
// `ln x` is `k ln 2 + 2 atanh(s / 2)`, where `s = 2 f / (2 + f)`. One division is cheaper than
// the two thirds of the polynomial that it saves.

fn ln_f32(x: f32) -> f32 { ln_precise(x, &LOG_F32) }
fn ln_f64(x: f64) -> f64 { ln_precise(x, &LOG_F64) }
fn ln_f32_afn(x: f32) -> f32 { ln_quick(x, &LOG_QUICK_F32) }
fn ln_f64_afn(x: f64) -> f64 { ln_quick(x, &LOG_QUICK_F64) }

fn log2_f32(x: f32) -> f32 { log2_precise(x, &LOG_F32) }
fn log2_f64(x: f64) -> f64 { log2_precise(x, &LOG_F64) }
fn log2_f32_afn(x: f32) -> f32 { log2_quick(x, &LOG_F32) }
fn log2_f64_afn(x: f64) -> f64 { log2_quick(x, &LOG_F64) }

fn log10_f32(x: f32) -> f32 { log10_precise(x, &LOG_F32) }
fn log10_f64(x: f64) -> f64 { log10_precise(x, &LOG_F64) }
fn log10_f32_afn(x: f32) -> f32 { log10_quick(x, &LOG_F32) }
fn log10_f64_afn(x: f64) -> f64 { log10_quick(x, &LOG_F64) }

fn ln_1p_f32(x: f32) -> f32 { ln_1p_precise(x, &LOG_F32) }
fn ln_1p_f64(x: f64) -> f64 { ln_1p_precise(x, &LOG_F64) }
fn ln_1p_f32_afn(x: f32) -> f32 { ln_1p_quick(x, &LOG_F32) }
fn ln_1p_f64_afn(x: f64) -> f64 { ln_1p_quick(x, &LOG_F64) }

// `k` and `1 + f`, which are right for a positive normal `x` and finite for any. Also whether `x`
// is extreme: anything but a positive normal number whose `2^-k` is normal too.
fn split_normal<T>(x: T) -> (T, T, bool) {
    let least: T = min_positive();
    let start = sqrt(0.5 as T).to_bits();
    // After this addition the exponent field steps at `sqrt(2)`, and holds `k + 2`. That 2 wraps
    // infinity, NaN and the negative numbers to below the normal ones, so one comparison finds all.
    let raise = (4.0 as T).to_bits() - start;
    let raised = x.to_bits() + raise;
    let integers = 1.0 / T::EPSILON;
    let field = T::from_bits((raised >> fraction_width(x)) | integers.to_bits());
    let k = field - (integers + exponent_bias() + 2.0);
    let mantissa = T::from_bits((raised & (least.to_bits() - 1)) + start);
    (k, mantissa, signed_less(raised, least.to_bits() + raise))
}

// `k` and `1 + f`, for subnormal numbers too.
fn split_any<T>(x: T) -> (T, T) {
    let subnormal = x < min_positive();
    let (k, mantissa, _) = split_normal(if subnormal { x * (1.0 / T::EPSILON) } else { x });
    (if subnormal { k - fraction_width(x) as T } else { k }, mantissa)
}

// The logarithm of `x` if that is infinite or NaN, else 0.
fn log_special<T>(x: T) -> T {
    let usual = if (x < T::INFINITY) | (assume_no_inf() & assume_no_nan()) { 0.0 } else { x };
    if x < 0.0 { T::NAN } else if x == 0.0 { T::NEG_INFINITY } else { usual }
}

// `k`, `1 + f` and `log_special(x)`.
fn split<T>(x: T) -> (T, T, T) {
    let (k, mantissa, extreme) = split_normal(x);
    if unlikely(extreme) {
        let (k, mantissa) = split_any(x);
        (k, mantissa, log_special(x))
    } else {
        (k, mantissa, 0.0)
    }
}

// `ln(1 + f)`, given `2 + f`.
fn ln_reduced<T>(f: T, two_plus_f: T, c: &[T]) -> T {
    let s = (f + f) / two_plus_f;
    odd_series(s, s * s, c)
}

// `k`, which carries any special value, and `ln(1 + f)`.
fn log_parts<T>(x: T, c: &[T]) -> (T, T) {
    let (k, mantissa, extreme) = split_normal(x);
    let (k, mantissa) = if unlikely(extreme) {
        let (k, mantissa) = split_any(x);
        (k + log_special(x), mantissa)
    } else {
        (k, mantissa)
    };
    (k, ln_reduced(mantissa - 1.0, mantissa + 1.0, c))
}

fn ln_quick<T>(x: T, c: &[T]) -> T {
    let (ln_2, _) = ln_of_2();
    let (k, rest) = log_parts(x, c);
    mul_add(k, ln_2, rest)
}

fn log2_quick<T>(x: T, c: &[T]) -> T {
    let (log2_e, _) = log2_of_e();
    let (k, rest) = log_parts(x, c);
    mul_add(rest, log2_e, k)
}

fn log10_quick<T>(x: T, c: &[T]) -> T {
    let (log10_e, _) = log10_of_e();
    let (log10_2, _) = log10_of_2();
    let (k, rest) = log_parts(x, c);
    mul_add(k, log10_2, rest * log10_e)
}

// `ln(1 + f) = f - f^2 / 2 + s * rest`. This gives `s` and `rest`. Their product is at most 6% of
// the whole, so its rounding errors hardly matter.
fn log_tail<T>(f: T, c: &[T]) -> (T, T) {
    let half = 0.5 * f;
    let s = f / (1.0 + half);
    let square = s * s;
    (s, mul_add(square, polynomial(square, c), half * half))
}

fn ln_reduced_pair<T>(f: T, c: &[T]) -> (T, T) {
    let (s, rest) = log_tail(f, c);
    let (quadratic, error) = exact_mul_add(0.5 * f, -f, f);
    (quadratic, mul_add(s, rest, error))
}

// This needs no pair. Where `k ln 2` cancels part of `ln(1 + f)`, their sum is exact.
fn ln_precise<T>(x: T, c: &[T]) -> T {
    let (ln_2, ln_2_low) = ln_of_2();
    let (k, mantissa, special) = split(x);
    let f = mantissa - 1.0;
    let (s, rest) = log_tail(f, c);
    mul_add(k, ln_2, f + mul_add(0.5 * f, -f, mul_add(s, rest, mul_add(k, ln_2_low, special))))
}

fn log2_precise<T>(x: T, c: &[T]) -> T {
    let (log2_e, log2_e_low) = log2_of_e();
    let (k, mantissa, special) = split(x);
    let (rest, rest_low) = ln_reduced_pair(mantissa - 1.0, c);
    let (sum, error) = exact_mul_add(rest, log2_e, k);
    (sum + special) + mul_add(rest_low, log2_e, mul_add(rest, log2_e_low, error))
}

fn log10_precise<T>(x: T, c: &[T]) -> T {
    let (log10_e, log10_e_low) = log10_of_e();
    let (log10_2, log10_2_low) = log10_of_2();
    let (k, mantissa, special) = split(x);
    let (natural, natural_low) = ln_reduced_pair(mantissa - 1.0, c);
    let (rest, rest_low) = pair_product(log10_e, log10_e_low, natural, natural_low);
    rounded_sum_with_multiple(k, log10_2, log10_2_low, rest, rest_low) + special
}

// `k`, `f` as a pair, and any special value, for `1 + x`. Only `k` comes from the rounded sum.
fn split_1p<T>(x: T) -> (T, T, T, T) {
    let sum = 1.0 + x;
    let (k, mantissa, extreme) = split_normal(sum);
    if unlikely(extreme) {
        (k, mantissa - 1.0, 0.0, log_special(sum))
    } else {
        let power = T::from_bits(mantissa.to_bits() - sum.to_bits() + (1.0 as T).to_bits());
        let (f, f_low) = exact_mul_add(x, power, power - 1.0);
        (k, f, f_low, 0.0)
    }
}

fn ln_1p_quick<T>(x: T, c: &[T]) -> T {
    let (ln_2, _) = ln_of_2();
    let (k, f, _, special) = split_1p(x);
    restore_sign(mul_add(k + special, ln_2, ln_reduced(f, f + 2.0, c)), x)
}

fn ln_1p_precise<T>(x: T, c: &[T]) -> T {
    let (ln_2, ln_2_low) = ln_of_2();
    let (k, f, f_low, special) = split_1p(x);
    let (rest, rest_low) = ln_reduced_pair(f, c);
    let low = rest_low + mul_add(-f, f_low, f_low);
    restore_sign(rounded_sum_with_multiple(k, ln_2, ln_2_low, rest, low) + special, x)
}
