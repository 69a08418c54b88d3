use std::f64::consts::{FRAC_1_SQRT_2, PI};

use dslc_kernels::transform::*;

use crate::data::{assert_close, each_length};

#[test]
fn matrices() {
    each_length(|n, data| {
        let (a, b, mut out) =
            (data.whole::<f32>(16 * n + 16), data.whole::<f32>(16 * n), vec![0.0; 16 * n]);
        compose(&a[..16 * n], &b, &mut out);
        let product =
            |j: usize| (0..4).map(|k| a[j / 4 * 4 + k] * b[j / 16 * 16 + 4 * k + j % 4]).sum();
        assert_eq!(out, (0..16 * n).map(product).collect::<Vec<f32>>());

        transform_points(&a[..16], &b[..4 * n], &mut out[..4 * n]);
        let product = |j: usize| (0..4).map(|k| a[j % 4 * 4 + k] * b[j / 4 * 4 + k]).sum();
        assert_eq!(out[..4 * n], (0..4 * n).map(product).collect::<Vec<f32>>());
    });
}

#[test]
fn a_block_of_jpeg() {
    let basis = |x: usize, u: usize| {
        0.5 * if u == 0 { FRAC_1_SQRT_2 } else { ((2 * x + 1) as f64 * u as f64 * PI / 16.0).cos() }
    };
    each_length(|n, data| {
        let (coefficients, quantizers) =
            (data.whole::<i16>(64), data.many(64, |random| random.u16(1..40)));
        let (pitch, mut pixels) = (8 + n, vec![7; 8 * (8 + n)]);
        inverse_dct(&coefficients, &quantizers, pitch, &mut pixels);
        for (at, &pixel) in pixels.iter().enumerate() {
            let (y, x) = (at / pitch, at % pitch);
            let term = |k: usize| {
                f64::from(coefficients[k])
                    * f64::from(quantizers[k])
                    * basis(y, k / 8)
                    * basis(x, k % 8)
            };
            let exact = if x < 8 {
                (128.0 + (0..64).map(term).sum::<f64>()).clamp(0.0, 255.0)
            } else {
                7.0
            };
            assert!((f64::from(pixel) - exact).abs() < 0.501, "{pixel} for {exact}");
        }
    });
}

#[test]
fn fourier_by_its_definition() {
    each_length(|n, data| {
        let (signal, mut twiddles, mut spectrum) =
            (data.real(2 * n, 1.0), vec![0.0; 2 * n], vec![0.0; 2 * n]);
        fourier_twiddles(&mut twiddles);
        assert_eq!(try_fourier(&twiddles, &signal, &mut spectrum).is_ok(), n.is_power_of_two());
        let part = |at: usize| {
            let term = |(j, z): (usize, &[f32])| {
                let (sine, cosine) = (-2.0 * PI * (j * (at / 2)) as f64 / n as f64).sin_cos();
                let (re, im) = (f64::from(z[0]), f64::from(z[1]));
                [re * cosine - im * sine, re * sine + im * cosine][at % 2]
            };
            signal.chunks(2).enumerate().map(term).sum()
        };
        if n.is_power_of_two() {
            assert_close(&spectrum, &(0..2 * n).map(part).collect::<Vec<f64>>(), 1e-5);
        }
    });
}
