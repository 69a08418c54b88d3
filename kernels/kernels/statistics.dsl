fn total<T: f32 | f64>(x: &[T]) -> T {
    let mut sum: T = 0.0;
    for i in 0..x.len() {
        sum += x[i];
    }
    sum
}

/// The sum of the elements.
kernel sum<T: f32 | f64>(x: &[T]) -> T {
    total(x)
}

/// The sum of the elements that are not NaN, and their number.
kernel sum_skipping_nan<T: f32 | f64>(x: &[T]) -> (T, index) {
    let mut sum: T = 0.0;
    let mut count = 0;
    for i in 0..x.len() {
        if is_nan(x[i]) {
            continue;
        }
        sum += x[i];
        count += 1;
    }
    (sum, count)
}

/// The mean and the population variance, or two NaNs if `x` is empty. It takes two passes, so a
/// large mean costs the variance no accuracy.
kernel mean_variance<T: f32 | f64>(x: &[T]) -> (T, T) {
    let count = x.len() as T;
    let mean = total(x) / count;
    let mut squares: T = 0.0;
    for i in 0..x.len() {
        let gap = x[i] - mean;
        squares += gap * gap;
    }
    (mean, squares / count)
}

/// The least and the greatest element that is not NaN. Without one, infinity and its negative.
kernel min_max<T: f32 | f64>(x: &[T]) -> (T, T) {
    let mut least = T::INFINITY;
    let mut greatest = T::NEG_INFINITY;
    for i in 0..x.len() {
        least = min(least, x[i]);
        greatest = max(greatest, x[i]);
    }
    (least, greatest)
}

/// The position of the first greatest element. `x` must not be empty. A NaN is passed over, unless
/// it comes first.
kernel argmax<T: f32 | f64 | i32>(x: &[T]) -> index {
    require x.len() > 0;
    let mut at = 0;
    let mut best = x[0];
    for i in 1..x.len() {
        if x[i] > best {
            best = x[i];
            at = i;
        }
    }
    at
}

/// The position of the first least element. `x` must not be empty. A NaN is passed over, unless it
/// comes first.
kernel argmin<T: f32 | f64 | i32>(x: &[T]) -> index {
    require x.len() > 0;
    let mut at = 0;
    let mut best = x[0];
    for i in 1..x.len() {
        if x[i] < best {
            best = x[i];
            at = i;
        }
    }
    at
}

/// The position of the last greatest element, as `Iterator::max` would choose. `x` must not be
/// empty.
kernel last_argmax(x: &[i32]) -> index {
    require x.len() > 0;
    let mut at = 0;
    let mut best = i32::MIN;
    for i in 0..x.len() {
        if x[i] >= best {
            best = x[i];
            at = i;
        }
    }
    at
}

/// Whether any element is below `low` or above `high`. A NaN is neither.
kernel any_outside<T: f32 | i32>(low: T, high: T, x: &[T]) -> bool {
    for i in 0..x.len() {
        if x[i] < low || x[i] > high {
            return true;
        }
    }
    false
}

/// Whether no element is infinite or NaN.
kernel all_finite<T: f32 | f64>(x: &[T]) -> bool {
    for i in 0..x.len() {
        if !is_finite(x[i]) {
            return false;
        }
    }
    true
}

/// Adds to each of the 256 `counts` how often that byte occurs.
kernel histogram(bytes: &[u8], counts: &mut [u32; 256]) {
    for i in 0..bytes.len() {
        counts[bytes[i]] += 1;
    }
}
