/// The length of `x` as a vector:
///
///     |x| = sqrt(x . x)
///
/// ```rust
/// assert_eq!(signal::norm(&[3.0, 4.0]), 5.0);
/// ```
kernel norm(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * x[i];
    }
    sqrt(sum)
}

/// Fills `y` with the exponentials of the start of `x`, and returns its length.
kernel grow(x: &[f32], y: &mut [f32]) -> index {
    for i in 0..y.len() {
        y[i] = exp(x[i]);
    }
    y.len()
}
