// Logarithms. With `x = 2^k (1 + f)` and `1 + f` between `sqrt(1/2)` and `sqrt(2)`,
// `ln x` is `k ln 2 + 2 atanh(s / 2)`, where `s = 2 f / (2 + f)`. One division is cheaper than
// the two thirds of the polynomial that it saves.

fn ln_f32(x: f32) -> f32 { ln_precise(x, &LOG_F32) }
fn ln_f64(x: f64) -> f64 { ln_precise(x, &LOG_F64) }
fn ln_f32_afn(x: f32) -> f32 { ln_quick(x, &LOG_F32) }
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

// `k` and `(1 + f) * unit`, for a `unit` that is a power of two. They are finite for any `x`, and
// right for a positive one whose `k` is at least `-depth`. Also whether `k + depth` needs more than
// half the range of the exponent field.
fn split_down_to<T>(x: T, depth: T, unit: T) -> (T, T, bool) {
    let start = sqrt(0.5 as T);
    let least: T = min_positive();
    // In this difference the exponent field steps at `sqrt(2)`, and holds `k + depth`.
    let above = x.to_bits() - (start.to_bits() - from_exponent(depth + shifter()).to_bits());
    let integers = 1.0 / T::EPSILON;
    let field = T::from_bits((above >> fraction_width(x)) | integers.to_bits());
    let mantissa = T::from_bits((above & (least.to_bits() - 1)) + (start * unit).to_bits());
    (field - (integers + depth), mantissa, above & (-2.0 as T).to_bits() != 0)
}

// `k` and `(1 + f) * unit`, unless `x` is extreme: outside the middle half of the exponents, or
// not positive. Vectors share that test by a single `or` each.
fn split_usual<T>(x: T, unit: T) -> (T, T, bool) {
    split_down_to(x, by_type(64.0, 512.0), unit)
}

// `k` and `1 + f` for any positive finite `x`.
fn split_any<T>(x: T) -> (T, T) {
    let subnormal = x < min_positive();
    let normal = if subnormal { x * (1.0 / T::EPSILON) } else { x };
    let (k, mantissa, _) = split_down_to(normal, exponent_bias() - 1.0, 1.0);
    (if subnormal { k - fraction_width(x) as T } else { k }, mantissa)
}

// The logarithm of `x` if that is infinite or NaN, else 0.
fn log_special<T>(x: T) -> T {
    let usual = if (x < T::INFINITY) | (assume_no_inf() & assume_no_nan()) { 0.0 } else { x };
    if x < 0.0 { T::NAN } else if x == 0.0 { T::NEG_INFINITY } else { usual }
}

// `k`, `1 + f` and `log_special(x)`.
fn split<T>(x: T) -> (T, T, T) {
    let (k, mantissa, extreme) = split_usual(x, 1.0);
    if unlikely(extreme) {
        let (k, mantissa) = split_any(x);
        (k, mantissa, log_special(x))
    } else {
        (k, mantissa, 0.0)
    }
}

// `ln(1 + f)`, given `2 f` and `2 + f`.
fn ln_reduced<T>(two_f: T, two_plus_f: T, c: &[T]) -> T {
    let s = two_f / two_plus_f;
    odd_series(s, s * s, c)
}

// `k`, which carries any special value, and `ln(1 + f)`.
fn log_parts<T>(x: T, c: &[T]) -> (T, T) {
    let (k, doubled, extreme) = split_usual(x, 2.0);
    let (k, doubled) = if unlikely(extreme) {
        let (k, mantissa) = split_any(x);
        (k + log_special(x), 2.0 * mantissa)
    } else {
        (k, doubled)
    };
    (k, ln_reduced(doubled - 2.0, mul_add(doubled, 0.5, 1.0), c))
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
    let (k, mantissa, extreme) = split_usual(sum, 1.0);
    if unlikely(extreme) {
        (k, mantissa - 1.0, 0.0, log_special(sum))
    } else {
        let power = T::from_bits(mantissa.to_bits() - sum.to_bits() + (1.0 as T).to_bits());
        let (f, f_low) = exact_mul_add(x, power, power - 1.0);
        (k, f, f_low, 0.0)
    }
}

fn ln_of_parts_quick<T>(k: T, f: T, special: T, c: &[T]) -> T {
    let (ln_2, _) = ln_of_2();
    mul_add(k + special, ln_2, ln_reduced(f + f, f + 2.0, c))
}

fn ln_of_parts_precise<T>(k: T, f: T, f_low: T, special: T, c: &[T]) -> T {
    let (ln_2, ln_2_low) = ln_of_2();
    let (rest, rest_low) = ln_reduced_pair(f, c);
    let low = rest_low + mul_add(-f, f_low, f_low);
    rounded_sum_with_multiple(k, ln_2, ln_2_low, rest, low) + special
}

fn ln_1p_quick<T>(x: T, c: &[T]) -> T {
    let (k, f, _, special) = split_1p(x);
    restore_sign(ln_of_parts_quick(k, f, special, c), x)
}

fn ln_1p_precise<T>(x: T, c: &[T]) -> T {
    let (k, f, f_low, special) = split_1p(x);
    restore_sign(ln_of_parts_precise(k, f, f_low, special, c), x)
}
