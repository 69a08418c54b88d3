// Hyperbolic functions, from the reduction of the exponential and with no cancellation near zero.

fn sinh_f32(x: f32) -> f32 { times_sign(half_sum(x, -1.0, &SINH_F32, &COSH_F32, true), x) }
fn sinh_f64(x: f64) -> f64 { times_sign(half_sum(x, -1.0, &SINH_F64, &COSH_F64, true), x) }
fn sinh_f32_afn(x: f32) -> f32 { times_sign(half_sum(x, -1.0, &SINH_F32, &COSH_F32, false), x) }
fn sinh_f64_afn(x: f64) -> f64 { times_sign(half_sum(x, -1.0, &SINH_F64, &COSH_F64, false), x) }

fn cosh_f32(x: f32) -> f32 { half_sum(x, 1.0, &SINH_F32, &COSH_F32, true) }
fn cosh_f64(x: f64) -> f64 { half_sum(x, 1.0, &SINH_F64, &COSH_F64, true) }
fn cosh_f32_afn(x: f32) -> f32 { half_sum(x, 1.0, &SINH_F32, &COSH_F32, false) }
fn cosh_f64_afn(x: f64) -> f64 { half_sum(x, 1.0, &SINH_F64, &COSH_F64, false) }

fn tanh_f32(x: f32) -> f32 { tanh_precise(x, &EXP_M1_F32) }
fn tanh_f64(x: f64) -> f64 { tanh_precise(x, &EXP_M1_F64) }
fn tanh_f32_afn(x: f32) -> f32 { tanh_quick(x, &COTH_F32) }
fn tanh_f64_afn(x: f64) -> f64 { tanh_quick(x, &COTH_F64) }

// `2^(n - 1)` and `sign * 2^(-n - 1)`, from the first one's shifted exponent field.
fn half_powers<T>(shifted: T, sign: T) -> (T, T) {
    let up = from_exponent(shifted);
    (up, T::from_bits((0.25 * sign).to_bits() + (1.0 as T).to_bits() - up.to_bits()))
}

// `(e^|x| + sign * e^-|x|) / 2 = (up + down) cosh r + (up - down) sinh r`
fn half_sum<T>(x: T, sign: T, sinh_terms: &[T], cosh_terms: &[T], precise: bool) -> T {
    let size = abs(x);
    if unlikely(exp_is_extreme(x)) {
        exp_anywhere(size, -1.0)
    } else if precise {
        let (shifted, r, r_low) = exp_reduce_pair(size, 0.0, exponent_bias() - 1.0);
        let (up, down) = half_powers(shifted, sign);
        let (even, even_low) = ordered_sum(up, down);
        let (odd, odd_low) = ordered_sum(up, -down);
        let (linear, error) = exact_mul_add(odd, r, even);
        let low = mul_add(r_low, mul_add(even, r, odd), error + mul_add(odd_low, r, even_low));
        let square = r * r;
        let from_even = even * polynomial(square, cosh_terms);
        linear + mul_add(square, mul_add(odd * r, polynomial(square, sinh_terms), from_even), low)
    } else {
        let (shifted, r) = exp_reduce(size, exponent_bias() - 1.0);
        let (up, down) = half_powers(shifted, sign);
        let square = r * r;
        let even = up + down;
        let from_even = mul_add(even * square, polynomial(square, cosh_terms), even);
        mul_add(up - down, odd_series(r, square, sinh_terms), from_even)
    }
}

// `|x|`, limited to where its hyperbolic tangent has rounded to 1. A NaN stays.
fn tanh_size<T>(x: T) -> T {
    lesser(by_type(10.0, 20.0), abs(x))
}

// With `|x| = n ln 2 / 2 + r` and `even = r coth r`, `e^(2 |x|) = 2^n (even + r) / (even - r)`. The
// tangent's own division absorbs this one, and damps the error of a one-step reduction.
fn tanh_quick<T>(x: T, c: &[T]) -> T {
    let (log2_e, _) = log2_of_e();
    let (ln_2, _) = ln_of_2();
    let size = tanh_size(x);
    let (shifted, n) = nearest(size, 2.0 * log2_e, exponent_bias() - 1.0);
    let r = mul_add(n, -0.5 * ln_2, size);
    let even = polynomial(r * r, c);
    let (growth, sum) = (from_exponent(shifted) - 0.5, even + r);
    times_sign(mul_add(growth, sum, r) / mul_add(growth, sum, even), x)
}

// `tanh |x| = g / (g + 2)`, where `g = e^(2 |x|) - 1`.
fn tanh_precise<T>(x: T, c: &[T]) -> T {
    let size = tanh_size(x);
    let (sum, low) = exp_m1_pair(size + size, 0.0, c);
    let (above, above_low) = ordered_sum(sum, low);
    let (below, error) = ordered_sum(greater(above, 2.0), lesser(above, 2.0));
    let (quotient, low) = pair_quotient(above, above_low, below, error + above_low);
    times_sign(quotient + low, x)
}
