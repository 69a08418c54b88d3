use dslc_kernels::column::prefix_sum_i64;
use dslc_kernels::scan::*;

use crate::data::{each_length, for_types};

/// Each element combined with the result `distance` places before it.
fn scanned<T: Copy>(x: &[T], distance: usize, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut y = x.to_vec();
    (distance..y.len()).for_each(|i| y[i] = combine(y[i - distance], y[i]));
    y
}

#[test]
fn offsets_leave_out_their_own_length() {
    each_length(|n, data| {
        let (lengths, mut starts) = (data.many(n, |random| random.u32(..)), vec![9; n]);
        let end = offsets(&lengths, &mut starts);
        starts.push(end);
        assert_eq!(starts, scanned(&[vec![0], lengths].concat(), 1, u32::wrapping_add));
    });
}

#[test]
fn products_of_powers_of_two_are_exact() {
    each_length(|n, data| {
        let x = data.many(n, |random| [-2.0, -1.0, -0.5, 0.5, 1.0, 2.0][random.usize(..6)]);
        let mut y = vec![0.0; n];
        running_product(&x, &mut y);
        assert_eq!(y, scanned(&x, 1, |a, b| a * b));
    });
}

#[test]
fn running_extremes() {
    for_types!(f32: running_max_f32, i32: running_max_i32 => |T, scan| each_length(|n, data| {
        let mut x: Vec<T> = (0..n as i16).map(|at| (data.0.i16(0..50) + at).into()).collect();
        let expected = scanned(&x, 1, T::max);
        scan(&mut x);
        assert_eq!(x, expected);
    }));
    for_types!(f32: running_min_f32, i32: running_min_i32 => |T, scan| each_length(|n, data| {
        let mut x: Vec<T> = (0..n as i16).map(|at| (data.0.i16(0..50) - at).into()).collect();
        let expected = scanned(&x, 1, T::min);
        scan(&mut x);
        assert_eq!(x, expected);
    }));
    for scan in [running_max_f32, running_min_f32] {
        let mut x = [f32::NAN; 40];
        x[1] = 3.0;
        scan(&mut x);
        assert!(x[0].is_nan() && x[1..] == [3.0; 39], "{x:?}");
    }
}

#[test]
fn decoders() {
    each_length(|n, data| {
        let mut x = data.many(n, |random| random.u32(..));
        let expected = scanned(&x, 1, |a, b| a ^ b);
        running_xor(&mut x);
        assert_eq!(x, expected);

        let mut x = data.many(n, |random| random.i32(..));
        let expected = scanned(&x, 8, i32::wrapping_add);
        prefix_sum_by_8(&mut x);
        assert_eq!(x, expected);
    });
}

#[test]
fn two_prefix_sums_undo_delta_of_deltas() {
    each_length(|n, data| {
        let x = data.many(n, |random| random.i64(..));
        let mut y = x.clone();
        delta_of_deltas(&mut y);
        prefix_sum_i64(&mut y);
        prefix_sum_i64(&mut y);
        assert_eq!(y, x);
    });
}
