// The cube root and the hypotenuse.

fn cbrt_f32(x: f32) -> f32 { cbrt_with(x, &CBRT_GUESS_F32, &CBRT_STEP_F32, true) }
fn cbrt_f64(x: f64) -> f64 { cbrt_with(x, &CBRT_GUESS_F64, &CBRT_STEP_F64, true) }
fn cbrt_f32_afn(x: f32) -> f32 { cbrt_with(x, &CBRT_GUESS_F32, &CBRT_STEP_F32, false) }
fn cbrt_f64_afn(x: f64) -> f64 { cbrt_with(x, &CBRT_GUESS_F64, &CBRT_STEP_F64, false) }

fn hypot_f32(x: f32, y: f32) -> f32 { hypot_with(x, y, true) }
fn hypot_f64(x: f64, y: f64) -> f64 { hypot_with(x, y, true) }
fn hypot_f32_afn(x: f32, y: f32) -> f32 { hypot_with(x, y, false) }
fn hypot_f64_afn(x: f64, y: f64) -> f64 { hypot_with(x, y, false) }

// With `|x| = 8^n w` and a guess `g` at `w^(-1/3)`, the root of `w` is exactly
// `w g^2 (1 - miss)^(-2/3)`, where `miss = 1 - w g^3` is small.
fn cbrt_with<T>(x: T, guess_terms: &[T], step_terms: &[T], precise: bool) -> T {
    // Zero is too common for the slow path.
    let (k, mantissa, special) = split(if x == 0.0 { 1.0 } else { abs(x) });
    let (shifted, n) = nearest(k, 1.0 / 3.0, 0.0);
    let left = mul_add(n, -3.0, k);
    let w = scale_normal(mantissa, left + shifter());
    let (slope, curve) = inverse_cbrt_parabola();
    let guess = polynomial(mantissa, guess_terms) * mul_add(mul_add(curve, left, slope), left, 1.0);
    let square = guess * guess;
    let rough = w * square;
    let miss = mul_add(-rough, guess, 1.0);
    let mut root = mul_add(rough * miss, polynomial(miss, step_terms), rough);
    if precise {
        // A step of Newton's method, on the exact residual.
        let (area, area_low) = exact_product(root, root);
        let residual = mul_add(-area_low, root, mul_add(-area, root, w));
        root = mul_add(residual, square * (1.0 / 3.0), root);
    }
    if (special == 0.0) & (x != 0.0) { times_sign(scale_normal(root, shifted), x) } else { x }
}

// From here to its inverse, numbers are moderate: their products neither overflow nor lose their
// rounding errors to underflow.
fn least_moderate<T>() -> T {
    two_to(by_type(-50.0, -480.0))
}

// A power of two that makes an immoderate `size` moderate, and its inverse. Vector code applies it
// to the ordinary lanes too, which must not underflow, since that is slow.
fn moderating_factor<T>(size: T) -> (T, T) {
    let factor = two_to(by_type(100.0, 600.0));
    if size > two_to(20.0) {
        (1.0 / factor, factor)
    } else if size < two_to(-20.0) {
        (factor, 1.0 / factor)
    } else {
        (1.0, 1.0)
    }
}

// A sum that is all but correctly rounded leaves its root within 0.86 ULP.
fn sum_of_squares<T>(x: T, y: T, precise: bool) -> T {
    if precise {
        let (a, a_low) = exact_product(x, x);
        let (b, b_low) = exact_product(y, y);
        let (sum, error) = ordered_sum(greater(a, b), lesser(b, a));
        sum + (error + (a_low + b_low))
    } else {
        mul_add(x, x, y * y)
    }
}

fn hypot_with<T>(x: T, y: T, precise: bool) -> T {
    let sum = sum_of_squares(x, y, precise);
    let least: T = least_moderate() * least_moderate();
    // Adding this wraps the bits of infinity and NaN to below those of `least`.
    let raise: T = min_positive();
    // Two zeros, as in the gradient of a flat image, are too common for the slow path.
    let tested = if (x.to_bits() | y.to_bits()) << 1 == 0 { 1.0 } else { sum };
    if unlikely(signed_less(tested.to_bits() + raise.to_bits(), least.to_bits() + raise.to_bits())) {
        let (factor, inverse) = moderating_factor(abs(x) + abs(y));
        let root = sqrt(sum_of_squares(x * factor, y * factor, precise)) * inverse;
        let infinite = (abs(x) == T::INFINITY) | (abs(y) == T::INFINITY);
        if !assume_no_inf() & infinite { T::INFINITY } else { root }
    } else {
        sqrt(sum)
    }
}
