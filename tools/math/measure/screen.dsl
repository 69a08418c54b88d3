#pragma fp strict

/// How many results may be more than `ulp` from the truth. This quick test spares nearly every
/// block of the exhaustive search the full one.
kernel doubtful(results: &[f32], truths: &[f64], ulp: f64) -> index {
    const LEAST_NORMAL: f64 = f32::from_bits(1 << 23) as f64;
    let mut count = 0;
    for i in 0..results.len() {
        let (result, truth) = (results[i] as f64, truths[i]);
        let binade = f64::from_bits(truth.to_bits() & f64::INFINITY.to_bits());
        let last_place = max(binade, LEAST_NORMAL) * f32::EPSILON as f64;
        let near = (abs(result - truth) < ulp * last_place) & (result * truth > 0.0);
        let nearest = result.to_bits() == (truth as f32 as f64).to_bits();
        let settled = near | nearest & (ulp >= 0.5) | is_nan(result) & is_nan(truth);
        count += !settled as index;
    }
    count
}
