/// The dot product.
kernel dot(x: &[f32], y: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

/// The position of the first largest element.
kernel argmax(x: &[f32]) -> index {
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
