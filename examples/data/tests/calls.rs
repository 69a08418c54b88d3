//! All the numbers are small enough to be exact, so results are compared for equality.

use data::{AmplifyType, Block, Meter, nd};
use glam::Vec3;
use half::{bf16, f16};
use ndarray::{Array1, Array2, ShapeBuilder, s};
use num_complex::Complex32;

/// Enough for whole vectors and a tail.
const N: usize = 101;

fn made<T>(element: impl Fn(f32) -> T) -> Vec<T> {
    (0..N).map(|i| element(i as f32)).collect()
}

#[test]
fn vectors_of_glam() {
    let velocity = made(|i| Vec3::new(i, 1.0, -i) + data::GRAVITY);
    let mut position = made(Vec3::splat);
    data::advance(0.5, &velocity, &mut position);
    assert_eq!(position, made(|i| Vec3::splat(i) + 0.5 * velocity[i as usize]));
    assert_eq!(data::moment(Vec3::Y, &position), position.iter().map(|&p| p - Vec3::Y).sum());
    let error = data::try_advance(0.5, &velocity, &mut position[1..]).unwrap_err();
    assert!(
        error.to_string().ends_with("`position` has length 100, but its shape needs 101"),
        "{error}"
    );
}

#[test]
fn half_floats_from_generic_code() {
    fn tripled<T: AmplifyType>(mut x: Vec<T>) -> Vec<T> {
        data::amplify(3.0, &mut x);
        x
    }
    assert_eq!(tripled(made(f16::from_f32)), made(|i| f16::from_f32(3.0 * i)));
    assert_eq!(tripled(made(bf16::from_f32)), made(|i| bf16::from_f32(3.0 * i)));
    let mut x = Array1::from_elem(3, f16::ONE);
    nd::amplify(0.5, x.view_mut());
    assert_eq!(x[2].to_f32(), 0.5);
}

#[test]
fn complex_numbers() {
    let (a, b) = (made(|i| Complex32::new(i, 2.0)), made(|i| Complex32::new(3.0, -i)));
    let mut out = vec![Complex32::ZERO; N];
    data::correlate(&a, &b, &mut out);
    assert_eq!(out, made(|i| a[i as usize] * b[i as usize].conj()));
}

#[test]
fn blocks_of_a_half_scale_and_packed_bytes() {
    let w = made(|i| Block {
        scale: f16::from_f32(i % 3.0 - 0.5),
        quants: std::array::from_fn(|k| (17 * k + i as usize) as u8),
    });
    let x: Vec<[f32; 32]> = made(|i| std::array::from_fn(|k| (i + k as f32) % 5.0));
    let weight =
        |block: &Block, k: usize| f32::from(block.quants[k % 16] >> (k / 16 * 4) & 15) - 8.0;
    let terms = w.iter().zip(&x).flat_map(|(block, x)| {
        (0..32).map(move |k| weight(block, k) * block.scale.to_f32() * x[k])
    });
    assert_eq!(data::dot(&w, &x), terms.sum::<f32>());
}

#[test]
fn pixels() {
    let mut pixels = made(|i| [255, 0, 85, 2 * i as u8]);
    data::premultiply(&mut pixels);
    assert_eq!(pixels, made(|i| [2 * i as u8, 0, (2.0 * i / 3.0).round() as u8, 2 * i as u8]));
}

#[test]
fn views_in_any_layout() {
    let entry = |(i, j)| ((7 * i + 3 * j) % 11) as f32;
    let (rows, columns) =
        (Array2::from_shape_fn((70, N), entry), Array2::from_shape_fn((70, N).f(), entry));
    let first_row = rows.row(0);
    for a in [
        rows.view(),
        rows.t(),
        columns.view(),
        rows.slice(s![3..40, 5..]),
        columns.slice(s![1..;2, ..;3]),
        rows.slice(s![..1, ..]),
        rows.slice(s![.., 4..4]),
        first_row.broadcast((5, N)).unwrap(),
    ] {
        let (x, mut y) =
            (Array1::from_shape_fn(a.ncols(), |j| (j % 4) as f32), Array1::ones(a.nrows()));
        nd::matvec(a, x.view(), y.view_mut());
        assert_eq!(y, a.dot(&x), "{:?} {:?}", a.shape(), a.strides());
    }
}

#[test]
fn a_view_that_does_not_fit_is_refused() {
    let (a, x) = (Array2::ones((3, 4)), Array1::ones(8));
    for (a, x, complaint) in [
        (a.t(), x.slice(s![..4]), "`a` has length 3 along axis 1, but its shape needs 4"),
        (a.view(), x.slice(s![..;2]), "`x` has stride 2 along axis 0, but its shape needs 1"),
        (a.slice(s![..;-1, ..]), x.slice(s![..4]), "`a` runs backwards along axis 0"),
    ] {
        let error = nd::try_matvec(a, x, Array1::zeros(3).view_mut()).unwrap_err();
        assert!(error.to_string().ends_with(complaint), "{error}");
    }
}

#[test]
fn state_lasts_between_calls_and_gaps_are_left_alone() {
    let mut frames = Array2::from_shape_fn((N, 2), |(i, _)| i as f32 / 64.0);
    let mut meter = Meter { clipped: false, peak: 0.0, samples: 0 };
    nd::limit(&mut meter, frames.slice_mut(s![..50, 1]));
    assert!(!meter.clipped);
    nd::limit(&mut meter, frames.slice_mut(s![50.., 1]));
    assert_eq!(meter, Meter { clipped: true, peak: 100.0 / 64.0, samples: N as u64 });
    assert_eq!(frames.row(100).to_vec(), [100.0 / 64.0, 1.0]);
}
