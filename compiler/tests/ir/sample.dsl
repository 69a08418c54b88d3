const WEIGHTS: [f32; 4] = [-0.0, 1e-40, f32::NAN, f32::NEG_INFINITY];

/// A "weighted" sum \ of rows.
///
/// Größe	matters.
kernel sample(m: index, σ: f32, a: &[f32; m stride 8, 4], hist: &mut [u8]) -> (f32, index) {
    require m > 0;
    let mut seen: [bool; 2] = [false; 2];
    let mut s: f32 = 0.0;
    #pragma clang loop vectorize_width(2, scalable) interleave_count(3) vectorize_predicate(enable)
    for i in 0..m {
        s += fp(nnan nsz) { (a[i, 1] * σ) } + a[i, 2] * 0.1;
    }
    #pragma unroll 2
    for i in 0..hist.len() {
        if WEIGHTS[i % 4] > s { break; }
        seen[i & 1] = true;
        hist[i] = 200 / hist[i] + seen[0] as u8;
    }
    (s, m)
}
