use dslc_kernels::resize::*;

use crate::data::each_shape;

#[test]
fn weights_follow_the_cubic() {
    let (mut first, mut weights) = ([0; 10], [0; 80]);
    cubic_weights(20, 8, &mut first, &mut weights);
    assert_eq!(first, [0, 0, 1, 3, 5, 7, 9, 11, 12, 12]);
    assert_eq!(weights[32..40], [-3, -9, 29, 111, 111, 29, -9, -3].map(|k| 64 * k));
    let total = |row: &[i16]| row.iter().map(|&weight| i32::from(weight)).sum::<i32>();
    assert!(weights.chunks(8).all(|row| total(row).abs_diff(1 << 14) <= 4));

    // Without a change of size, each pixel is kept.
    cubic_weights(10, 4, &mut first, &mut weights[..40]);
    assert!((0..10).all(|i| weights[4 * i + i - first[i] as usize] == 1 << 14));
}

#[test]
fn both_directions() {
    each_shape(|lines, n, data| {
        let (size, taps) = (40, data.0.usize(..=35));
        let first = data.many(n, |random| random.u32(..=(size - taps) as u32));
        let (weights, source) =
            (data.many(n * taps, |random| random.i16(-2500..5000)), data.bytes(4 * lines * size));
        let resampled = |i: usize, at: &dyn Fn(usize) -> usize| {
            let term = |k: usize| {
                i32::from(source[at(first[i] as usize + k)]) * i32::from(weights[i * taps + k])
            };
            (((0..taps).map(term).sum::<i32>() + 8192) >> 14).clamp(0, 255) as u8
        };
        let (mut target, bytes) = (vec![0; 4 * lines * n], 4 * lines);

        across(lines, size, taps, &first, &weights, &source, &mut target);
        let expected =
            (0..bytes * n).map(|j| resampled(j / 4 % n, &|x| 4 * (j / 4 / n * size + x) + j % 4));
        assert_eq!(target, expected.collect::<Vec<_>>());

        down(size, bytes, taps, &first, &weights, &source, &mut target);
        let expected = (0..bytes * n).map(|j| resampled(j / bytes, &|y| y * bytes + j % bytes));
        assert_eq!(target, expected.collect::<Vec<_>>());
    });
}
