// Each result is a multiple of `pi / 4`, plus an odd series in a small argument.

fn asin_f32(x: f32) -> f32 { asin_with(x, &ASIN_F32, true) }
fn asin_f64(x: f64) -> f64 { asin_with(x, &ASIN_F64, true) }
fn asin_f32_afn(x: f32) -> f32 { asin_with(x, &ASIN_QUICK_F32, false) }
fn asin_f64_afn(x: f64) -> f64 { asin_with(x, &ASIN_F64, false) }

fn acos_f32(x: f32) -> f32 { acos_with(x, &ASIN_F32, true) }
fn acos_f64(x: f64) -> f64 { acos_with(x, &ASIN_F64, true) }
fn acos_f32_afn(x: f32) -> f32 { acos_with(x, &ASIN_QUICK_F32, false) }
fn acos_f64_afn(x: f64) -> f64 { acos_with(x, &ASIN_F64, false) }

fn atan_f32(x: f32) -> f32 { atan_precise(x, &ATAN_F32) }
fn atan_f64(x: f64) -> f64 { atan_precise(x, &ATAN_F64) }
fn atan_f32_afn(x: f32) -> f32 { atan_quick(x, &ATAN_QUICK_F32) }
fn atan_f64_afn(x: f64) -> f64 { atan_quick(x, &ATAN_QUICK_F64) }

fn atan2_f32(y: f32, x: f32) -> f32 { atan2_precise(y, x, &ATAN_F32) }
fn atan2_f64(y: f64, x: f64) -> f64 { atan2_precise(y, x, &ATAN_F64) }
fn atan2_f32_afn(y: f32, x: f32) -> f32 { atan2_quick(y, x, &ATAN_QUICK_F32) }
fn atan2_f64_afn(y: f64, x: f64) -> f64 { atan2_quick(y, x, &ATAN_QUICK_F64) }

// Above 1/2, `acos a = 2 asin(chord / 2)`, with `chord = sqrt(2 - 2 a)`. This is `chord^2`.
fn chord_square<T>(size: T) -> T {
    mul_add(size, -2.0, 2.0)
}

// `quarters * pi / 2` plus the series in `w`, which is plus or minus `size` up to 1/2, and plus or
// minus the chord above.
fn arc<T>(quarters: T, w: T, size: T, c: &[T], precise: bool) -> T {
    let square = lesser(size * size, 0.25 * chord_square(size));
    if precise {
        let (unit, unit_low, _) = half_pi();
        let root_error = mul_add(-w, w, chord_square(size)) / (w + w);
        let w_low = if (size > 0.5) & (size < 1.0) { root_error } else { 0.0 };
        let low = mul_add(w * square, polynomial(square, c), w_low);
        rounded_sum_with_multiple(quarters, unit, unit_low, w, low)
    } else {
        mul_add(w * square, polynomial(square, c), mul_add(quarters, 0.5 * T::PI, w))
    }
}

fn asin_with<T>(x: T, c: &[T], precise: bool) -> T {
    let size = abs(x);
    let chord = sqrt(chord_square(size));
    let (quarters, w) = if size > 0.5 { (1.0, -chord) } else { (0.0, size) };
    times_sign(arc(quarters, w, size, c, precise), x)
}

fn acos_with<T>(x: T, c: &[T], precise: bool) -> T {
    let size = abs(x);
    let chord = times_sign(sqrt(chord_square(size)), x);
    let (quarters, w) = if size > 0.5 { (1.0 - times_sign(1.0, x), chord) } else { (1.0, -x) };
    arc(quarters, w, size, c, precise)
}

// The angle of a point in the first quadrant, from the ratio of its lesser coordinate to its
// greater. It is `steep` if the greater is `y`.
fn quadrant_angle<T>(ratio: T, steep: bool, c: &[T]) -> T {
    let angle = odd_series(ratio, ratio * ratio, c);
    if steep { 0.5 * T::PI - angle } else { angle }
}

fn atan_quick<T>(x: T, c: &[T]) -> T {
    let size = abs(x);
    times_sign(quadrant_angle(lesser(1.0 / size, size), exceeds(x, 1.0), c), x)
}

// The lesser and the greater magnitude, at least one of which keeps a NaN, and whether the greater
// is that of `y`.
fn sort_sizes<T>(y: T, x: T) -> (T, T, bool) {
    (lesser(abs(y), abs(x)), greater(abs(x), abs(y)), abs(y) > abs(x))
}

// `small / large`, with `0 / 0` as 0 and `infinity / infinity` as 1.
fn limit_ratio<T>(small: T, large: T) -> T {
    if small == large { if large == 0.0 { 0.0 } else { 1.0 } } else { small / large }
}

fn atan2_quick<T>(y: T, x: T, c: &[T]) -> T {
    let (small, large, steep) = sort_sizes(y, x);
    let ratio = small / (if large == 0.0 { 1.0 } else { large });
    let ratio = if unlikely(is_nan(ratio)) { limit_ratio(small, large) } else { ratio };
    let angle = quadrant_angle(ratio, steep, c);
    times_sign(if has_sign(x) { T::PI - angle } else { angle }, y)
}

// The angle of a point in the upper half plane, which is `behind` the y axis or not. A ratio above
// 1/2 is first turned back by `pi / 4`.
fn half_plane_angle<T>(small: T, large: T, steep: bool, behind: bool, c: &[T]) -> T {
    let (unit, unit_low, _) = half_pi();
    let (quarters, from_small, from_large) =
        if small + small > large { (0.5, small, large) } else { (0.0, 0.0, 0.0) };
    let above = small - from_large;
    let (below, below_low) = ordered_sum(large, from_small);
    let quarters = if steep { 1.0 - quarters } else { quarters };
    let quarters = if behind { 2.0 - quarters } else { quarters };
    let signed = if steep != behind { -above } else { above };
    let (t, t_low) = pair_quotient(signed, 0.0, below, below_low);
    let square = t * t;
    let low = mul_add(t * square, polynomial(square, c), mul_add(-square, t_low, t_low));
    rounded_sum_with_multiple(quarters, unit, unit_low, t, low)
}

fn atan_precise<T>(x: T, c: &[T]) -> T {
    let size = abs(x);
    let large = lesser(greater(size, 1.0), two_to(60.0));
    times_sign(half_plane_angle(lesser(1.0, size), large, size > 1.0, false, c), x)
}

fn atan2_precise<T>(y: T, x: T, c: &[T]) -> T {
    let (small, large, steep) = sort_sizes(y, x);
    // Points on an axis are too common for the slow path. Their distance does not matter.
    let on_axis = small == 0.0;
    let large = if on_axis { greater(1.0, large) } else { large };
    let moderate = (on_axis | (small >= least_moderate())) & (large <= 1.0 / least_moderate());
    let (small, large) = if unlikely(!moderate) {
        let ratio = limit_ratio(small, large);
        let (factor, _) = moderating_factor(large);
        // A ratio this small is its own arctangent.
        let needs_pair = (ratio > T::EPSILON) & is_finite(large);
        if needs_pair { (small * factor, large * factor) } else { (ratio, 1.0) }
    } else {
        (small, large)
    };
    times_sign(half_plane_angle(small, large, steep, has_sign(x), c), y)
}
