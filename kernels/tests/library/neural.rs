use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

use dslc_kernels::neural::*;
use half::f16;

use crate::data::{assert_close, each_length, each_shape};

fn map(x: &[f32], function: impl Fn(f64) -> f64) -> Vec<f64> {
    x.iter().map(|&x| function(x.into())).collect()
}

/// By the series whose terms all have one sign.
fn erf(x: f64) -> f64 {
    let terms = (1..200).scan(x, |term, k| {
        *term *= 2.0 * x * x / f64::from(2 * k + 1);
        Some(*term)
    });
    FRAC_2_SQRT_PI * (-x * x).exp() * (x + terms.sum::<f64>())
}

#[test]
fn activations() {
    each_length(|n, data| {
        let (x, mut y) = (data.real(n, 6.0), vec![0.0; n]);
        sigmoid(&x, &mut y);
        assert_close(&y, &map(&x, |x| 1.0 / (1.0 + (-x).exp())), 1e-6);
        gelu(&x, &mut y);
        assert_close(&y, &map(&x, |x| 0.5 * x * (1.0 + erf(x / SQRT_2))), 2e-6);
        y.copy_from_slice(&x);
        relu(&mut y);
        assert_close(&y, &map(&x, |x| x.max(0.0)), 0.0);
    });
}

#[test]
fn softmax_survives_large_elements() {
    each_length(|n, data| {
        let x: Vec<f32> = data.real(n, 4.0).iter().map(|x| x + 200.0).collect();
        let mut y = vec![0.0; n];
        softmax(&x, &mut y);
        let sum: f64 = map(&x, f64::exp).iter().sum();
        let scaled: Vec<f32> = y.iter().map(|y| y * n as f32).collect();
        assert_close(&scaled, &map(&x, |x| x.exp() / sum * n as f64), 1e-5);
    });
}

#[test]
fn layer_norm_of_each_row() {
    each_shape(|rows, n, data| {
        let [x, gain, bias, mut y] = [rows * n, n, n, rows * n].map(|len| data.real(len, 2.0));
        layer_norm(rows, n, 0.01, &x, &gain, &bias, &mut y);
        let element = |at: usize| {
            let row = &x[at / n * n..][..n];
            let mean = map(row, |x| x / n as f64).iter().sum::<f64>();
            let variance = map(row, |x| (x - mean).powi(2) / n as f64).iter().sum::<f64>();
            let normal = (f64::from(x[at]) - mean) / (variance + 0.01).sqrt();
            normal * f64::from(gain[at % n]) + f64::from(bias[at % n])
        };
        assert_close(&y, &(0..rows * n).map(element).collect::<Vec<_>>(), 1e-5);
    });
}

#[test]
fn narrowing() {
    each_length(|n, data| {
        let x = [&[f32::NAN, 1e9, -1e9, 0.25, 0.75, 1e-6], &data.real(n, 80.0)[..]].concat();
        let (mut q, mut bits) = (vec![1; x.len()], vec![0; x.len()]);
        quantize_i8(2.0, &x, &mut q);
        assert_eq!(q, x.iter().map(|x| (x * 2.0).round_ties_even() as i8).collect::<Vec<_>>());
        to_f16(&x, &mut bits);
        assert!(f16::from_bits(bits[0]).is_nan());
        assert_eq!(
            bits[1..],
            x[1..].iter().map(|&x| f16::from_f32(x).to_bits()).collect::<Vec<_>>()
        );
    });
}
