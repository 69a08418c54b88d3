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
