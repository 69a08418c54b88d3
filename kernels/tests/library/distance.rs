use std::iter::zip;

use approx::assert_relative_eq;
use dslc_kernels::distance::*;
use half::f16;

use crate::data::{each_length, each_shape, for_types};

#[test]
fn of_floats() {
    for_types!(f32: squared_euclidean_f32, f64: squared_euclidean_f64 => |T, distance| {
        each_length(|n, data| {
            let (x, y) = (data.whole::<T>(n), data.whole::<T>(n));
            assert_eq!(distance(&x, &y), zip(x, y).map(|(x, y)| (x - y) * (x - y)).sum());
        })
    });
    for_types!(f32: cosine_similarity_f32, f64: cosine_similarity_f64 => |T, cosine| {
        each_length(|n, data| {
            let [x, y] = [(); 2].map(|()| [data.whole::<T>(n), vec![1.0]].concat());
            let dot = |x: &[T], y: &[T]| zip(x, y).map(|(x, y)| x * y).sum::<T>();
            let expected = dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt();
            assert_relative_eq!(cosine(&x, &y), expected, max_relative = 4.0 * T::EPSILON);
        })
    });
}

#[test]
fn of_all_pairs() {
    each_shape(|m, n, data| {
        let k = data.0.usize(..=19);
        let [x, y, mut found] = [m * k, n * k, m * n].map(|len| data.whole::<f32>(len));
        let pairs = || (0..m * n).map(|at| (at / n, at % n));

        pairwise_squared_euclidean(m, n, k, &x, &y, &mut found);
        let square = |(i, j)| zip(&x[i * k..][..k], &y[j * k..]).map(|(x, y)| (x - y) * (x - y));
        assert_eq!(
            found,
            pairs().map(|pair: (usize, usize)| square(pair).sum()).collect::<Vec<f32>>()
        );

        min_plus_product(m, n, k, &x, &y, &mut found);
        let ways = |(i, j): (usize, usize)| {
            (0..k).map(|p| x[i * k + p] + y[p * n + j]).fold(f32::INFINITY, f32::min)
        };
        assert_eq!(found, pairs().map(ways).collect::<Vec<_>>());
    });
}

#[test]
fn of_signed_bytes() {
    each_length(|n, data| {
        let [x, y] = [(); 2].map(|()| data.many(n, |random| random.i8(..)));
        assert_eq!(dot_i8(&x, &y), zip(x, y).map(|(x, y)| i32::from(x) * i32::from(y)).sum());
        assert_eq!(dot_i8(&vec![-128; n], &vec![-128; n]), 128 * 128 * n as i32);
    });
}

#[test]
fn of_half_floats() {
    each_length(|n, data| {
        let (x, y) = (data.whole::<f16>(n), data.whole::<f16>(n));
        let bits = |halves: &[f16]| halves.iter().map(|half| half.to_bits()).collect::<Vec<_>>();
        let expected = zip(&x, &y).map(|(x, y)| x.to_f32() * y.to_f32()).sum();
        assert_eq!(dot_f16(&bits(&x), &bits(&y)), expected);
    });
}

#[test]
fn of_quantized_blocks() {
    each_length(|blocks, data| {
        let (weights, values) = (data.bytes(16 * blocks), data.many(32 * blocks, |r| r.i8(..)));
        let scales = [(); 2].map(|()| data.many(blocks, |random| f32::from(random.i8(1..=2))));
        let term = |at: usize| {
            let weight = weights[at / 32 * 16 + at % 16] >> (at % 32 / 16 * 4) & 15;
            let scale = scales[0][at / 32] * scales[1][at / 32];
            (f32::from(weight) - 8.0) * f32::from(values[at]) * scale
        };
        let actual = dot_q4_q8(blocks, &weights, &scales[0], &values, &scales[1]);
        assert_eq!(actual, (0..32 * blocks).map(term).sum());
    });
}

#[test]
fn of_bytes_and_bits() {
    each_length(|n, data| {
        let (x, y) = (data.bytes(n), data.bytes(n));
        assert_eq!(manhattan_u8(&x, &y), zip(&x, &y).map(|(x, &y)| u64::from(x.abs_diff(y))).sum());
        assert_eq!(hamming(&x, &y), zip(x, y).map(|(x, y)| u64::from((x ^ y).count_ones())).sum());
    });
}
