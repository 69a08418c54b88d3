// Each is `ln(1 + u)`, for a `u` that is worked out with no cancellation.

fn asinh_f32(x: f32) -> f32 { asinh_with(x, &LOG_F32, true) }
fn asinh_f64(x: f64) -> f64 { asinh_with(x, &LOG_F64, true) }
fn asinh_f32_afn(x: f32) -> f32 { asinh_with(x, &LOG_F32, false) }
fn asinh_f64_afn(x: f64) -> f64 { asinh_with(x, &LOG_F64, false) }

fn acosh_f32(x: f32) -> f32 { acosh_with(x, &LOG_F32, true) }
fn acosh_f64(x: f64) -> f64 { acosh_with(x, &LOG_F64, true) }
fn acosh_f32_afn(x: f32) -> f32 { acosh_with(x, &LOG_F32, false) }
fn acosh_f64_afn(x: f64) -> f64 { acosh_with(x, &LOG_F64, false) }

fn atanh_f32(x: f32) -> f32 { atanh_with(x, &LOG_F32, true) }
fn atanh_f64(x: f64) -> f64 { atanh_with(x, &LOG_F64, true) }
fn atanh_f32_afn(x: f32) -> f32 { atanh_with(x, &LOG_F32, false) }
fn atanh_f64_afn(x: f64) -> f64 { atanh_with(x, &LOG_F64, false) }

// `ln(1 + u) + doublings * ln 2`, for a `u` that is not negative.
fn ln_of_growth<T>(u: T, u_low: T, doublings: T, c: &[T], precise: bool) -> T {
    let (k, f, f_low, special) = split_1p(u);
    if precise {
        // Only a `u` with no low part is large enough for the limit to matter.
        let f_low = mul_add(u_low, two_to(-lesser(k, 64.0)), f_low);
        ln_of_parts_precise(k + doublings, f, f_low, special, c)
    } else {
        ln_of_parts_quick(k + doublings, f, special, c)
    }
}

// `sqrt(x^2 + offset)` as a pair, where `offset` is 1 or -1.
fn root_of_square_plus<T>(x: T, offset: T) -> (T, T) {
    let (square, square_low) = exact_product(x, x);
    let (sum, error) = unordered_sum(square, offset);
    let (sum, low) = ordered_sum(sum, error + square_low);
    let root = sqrt(sum);
    (root, (mul_add(-root, root, sum) + low) / greater(root + root, min_positive()))
}

// `asinh a = ln(a + sqrt(a^2 + 1))`. For a huge `a`, that is `ln a + ln 2`.
fn asinh_with<T>(x: T, c: &[T], precise: bool) -> T {
    let size = abs(x);
    let (u, u_low, doublings) = if unlikely(exceeds(x, 1.0 / T::EPSILON)) {
        (size - 1.0, 0.0, 1.0)
    } else if precise {
        let (root, root_low) = root_of_square_plus(size, 1.0);
        let (sum, error) = ordered_sum(size, root - 1.0);
        let (u, u_low) = ordered_sum(sum, error + root_low);
        (u, u_low, 0.0)
    } else {
        (mul_add(size, size / (1.0 + sqrt(mul_add(size, size, 1.0))), size), 0.0, 0.0)
    };
    times_sign(ln_of_growth(u, u_low, doublings, c, precise), x)
}

// `acosh x = ln(x + sqrt(x^2 - 1))`. For a huge `x`, that is `ln x + ln 2`.
fn acosh_with<T>(x: T, c: &[T], precise: bool) -> T {
    let excess = x - 1.0;
    let (u, u_low, doublings) = if unlikely(excess.to_bits() > (1.0 / T::EPSILON).to_bits()) {
        (if x < 1.0 { T::NAN } else { excess }, 0.0, 1.0)
    } else if precise {
        let (root, root_low) = root_of_square_plus(x, -1.0);
        let (sum, error) = ordered_sum(root, excess);
        let (u, u_low) = ordered_sum(sum, error + root_low);
        (u, u_low, 0.0)
    } else {
        (excess + sqrt(mul_add(x, x, -1.0)), 0.0, 0.0)
    };
    ln_of_growth(u, u_low, doublings, c, precise)
}

// `atanh a = ln(1 + 2 a / (1 - a)) / 2`
fn atanh_with<T>(x: T, c: &[T], precise: bool) -> T {
    let size = abs(x);
    let (gap, gap_low) = ordered_sum(1.0, -size);
    let u = (size + size) / gap;
    // `1 / gap` is `1 + u / 2`. At the pole, the residual is NaN.
    let residual = mul_add(-u, gap_low, mul_add(-u, gap, size + size));
    let u_low = if size < 1.0 { residual * mul_add(u, 0.5, 1.0) } else { 0.0 };
    times_sign(0.5 * ln_of_growth(u, u_low, 0.0, c, precise), x)
}
