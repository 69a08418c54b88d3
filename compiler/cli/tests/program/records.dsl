/// It has padding after `tag` and after `half`.
struct Record {
    /// Ends */ here.
    tag: u8,
    value: f32,
    pair: [i16; 2],
    half: f16,
}

struct Result { int: Complex<f32>, records: [Record; 2] }

const LIMIT: index = 3;
const FIRST: Record = Record { tag: 1, value: f32::INFINITY, pair: [-2, 3], half: 0.5 };
const eps: f32 = 0.25;

kernel update(by: Record, r: &mut [Record; n], calls: &mut u32) -> (Result, [index; 2]) {
    for i in 0..n {
        r[i].value += by.value * r[i].tag as f32 + by.half as f32;
        r[i].pair[1] = r[i].pair[0] + by.pair[1];
    }
    *calls += 1;
    (Result { int: Complex::new(by.value, eps), records: [FIRST, r[n - 1]] }, [n, LIMIT])
}

kernel turn(z: Complex<f32>, h: bf16, x: &[Complex<f32>; n], y: &mut [Complex<f32>; n]) -> f16 {
    for i in 0..n { y[i] = z * x[i]; }
    h as f16
}

kernel mix(weights: [u8; 3], px: &[[u8; 3]; m, n], row: &[u8; n], grey: &mut [u8; m, n]) {
    for i in 0..m {
        for j in 0..n {
            grey[i, j] = row[j] + weights[0] * px[i, j][0] + weights[2] * px[i, j][2];
        }
    }
}

kernel last<T: f32 | u8, I: u8 | index>(x: &[T], at: I) -> (T, I) { (x[at], at) }
