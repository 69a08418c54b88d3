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

/// The middle element of `x` once it is reversed, by way of a copy that may need the heap.
kernel middle(x: &[f32]) -> f32 {
    let mut reversed = [0.0; x.len()];
    for i in 0..x.len() {
        reversed[x.len() - 1 - i] = x[i];
    }
    reversed[x.len() / 2]
}
