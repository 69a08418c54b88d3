// Sine, cosine and tangent. `sin` and `cos` are halves of `sin_cos`, so two calls on one argument
// share all their work.

fn sin_cos_f32(x: f32) -> (f32, f32) { sin_cos_precise(x, &SIN_F32, &COS_F32) }
fn sin_cos_f64(x: f64) -> (f64, f64) { sin_cos_precise(x, &SIN_F64, &COS_F64) }
fn sin_cos_f32_afn(x: f32) -> (f32, f32) { sin_cos_quick(x, &SIN_F32, &COS_QUICK_F32) }
fn sin_cos_f64_afn(x: f64) -> (f64, f64) { sin_cos_quick(x, &SIN_F64, &COS_QUICK_F64) }

fn sin_f32(x: f32) -> f32 { let (sine, _) = sin_cos_f32(x); sine }
fn sin_f64(x: f64) -> f64 { let (sine, _) = sin_cos_f64(x); sine }
fn sin_f32_afn(x: f32) -> f32 { let (sine, _) = sin_cos_f32_afn(x); sine }
fn sin_f64_afn(x: f64) -> f64 { let (sine, _) = sin_cos_f64_afn(x); sine }

fn cos_f32(x: f32) -> f32 { let (_, cosine) = sin_cos_f32(x); cosine }
fn cos_f64(x: f64) -> f64 { let (_, cosine) = sin_cos_f64(x); cosine }
fn cos_f32_afn(x: f32) -> f32 { let (_, cosine) = sin_cos_f32_afn(x); cosine }
fn cos_f64_afn(x: f64) -> f64 { let (_, cosine) = sin_cos_f64_afn(x); cosine }

fn tan_f32(x: f32) -> f32 { tan_precise(x, &COT_F32) }
fn tan_f64(x: f64) -> f64 { tan_precise(x, &COT_F64) }
fn tan_f32_afn(x: f32) -> f32 { tan_quick(x, &COT_F32) }
fn tan_f64_afn(x: f64) -> f64 { tan_quick(x, &COT_F64) }

// -0 if the shifted `n` is odd, else +0.
fn parity<T>(shifted: T) -> T {
    T::from_bits(shifted.to_bits() << (width(shifted) - 1))
}

// `x`, negated if `zero` is -0.
fn flip<T>(x: T, zero: T) -> T {
    T::from_bits(x.to_bits() ^ zero.to_bits())
}

// Turns a sine and a cosine by `n` quarters of the circle.
fn turn<T>(sine: T, cosine: T, shifted: T) -> (T, T) {
    let odd = parity(shifted);
    let half = T::from_bits((shifted.to_bits() << (width(odd) - 2)) & (-0.0 as T).to_bits());
    let (sine, cosine) = if has_sign(odd) { (cosine, sine) } else { (sine, cosine) };
    (flip(sine, half), flip(cosine, flip(half, odd)))
}

fn sin_cos_quick<T>(x: T, sin_terms: &[T], cos_terms: &[T]) -> (T, T) {
    let (shifted, r) = angle_reduce(x);
    let square = r * r;
    turn(r * polynomial(square, sin_terms), polynomial(square, cos_terms), shifted)
}

fn sin_cos_precise<T>(x: T, sin_terms: &[T], cos_terms: &[T]) -> (T, T) {
    let (shifted, r, r_low) = angle_reduce_pair(abs(x));
    let (square, square_low) = pair_square(r, r_low);
    let (ratio, ratio_low) = pair_polynomial(square, square_low, sin_terms, 1);
    let (cosine, cosine_low) = pair_polynomial(square, square_low, cos_terms, 1);
    let sine = mul_add(r, ratio, mul_add(r, ratio_low, r_low * ratio));
    let (sine, cosine) = turn(sine, cosine + cosine_low, shifted);
    (times_sign(sine, x), cosine)
}

// `tan r = r / (r cot r)`, and an odd quarter turn makes that `-(r cot r) / r`. The series of
// `r cot r` is half as long as the tangent's.
fn tan_quick<T>(x: T, c: &[T]) -> T {
    let (shifted, r) = angle_reduce(x);
    let even = polynomial(r * r, c);
    let odd = parity(shifted);
    let (above, below) = if has_sign(odd) { (even, r) } else { (r, even) };
    flip(above / below, odd)
}

fn tan_precise<T>(x: T, c: &[T]) -> T {
    let (shifted, r, r_low) = angle_reduce_pair(abs(x));
    let (r, r_low) = ordered_sum(r, r_low);
    let (square, square_low) = pair_square(r, r_low);
    let (even, even_low) = pair_polynomial(square, square_low, c, 2);
    let odd = parity(shifted);
    let (above, above_low, below, below_low) =
        if has_sign(odd) { (even, even_low, r, r_low) } else { (r, r_low, even, even_low) };
    let (quotient, low) = pair_quotient(above, above_low, below, below_low);
    times_sign(flip(quotient + low, odd), x)
}
