use std::iter::zip;

use dslc_kernels::blas::*;

use crate::data::{each_length, each_shape, each_side, for_types};

#[test]
fn scale_and_axpy() {
    for_types!(f32: scale_f32, f64: scale_f64 => |T, scale| each_length(|n, data| {
        let mut x = data.whole::<T>(n);
        let expected: Vec<T> = x.iter().map(|x| x * 0.3).collect();
        scale(0.3, &mut x);
        assert_eq!(x, expected);
    }));
    for_types!(f32: axpy_f32, f64: axpy_f64 => |T, axpy| each_length(|n, data| {
        let (x, mut y) = (data.whole::<T>(n), data.whole::<T>(n));
        let expected: Vec<T> = zip(&x, &y).map(|(x, y)| y + 2.5 * x).collect();
        axpy(2.5, &x, &mut y);
        assert_eq!(y, expected);
    }));
}

#[test]
fn sums() {
    for_types!(f32: dot_f32, f64: dot_f64 => |T, dot| each_length(|n, data| {
        let (x, y) = (data.whole::<T>(n), data.whole::<T>(n));
        assert_eq!(dot(&x, &y), zip(x, y).map(|(x, y)| x * y).sum());
    }));
    for_types!(f32: asum_f32, f64: asum_f64 => |T, asum| each_length(|n, data| {
        let x = data.whole::<T>(n);
        assert_eq!(asum(&x), x.iter().map(|x| x.abs()).sum());
    }));
    for_types!(f32: norm_f32, f64: norm_f64 => |T, norm| each_length(|n, data| {
        let x = data.whole::<T>(n);
        assert_eq!(norm(&x), x.iter().map(|x| x * x).sum::<T>().sqrt());
    }));
}

#[test]
fn rotate() {
    for_types!(f32: rotate_f32, f64: rotate_f64 => |T, rotate| each_length(|n, data| {
        let (mut x, mut y) = (data.whole::<T>(n), data.whole::<T>(n));
        let turned = zip(&x, &y).map(|(x, y)| (0.75 * x + 0.5 * y, 0.75 * y - 0.5 * x));
        let expected: (Vec<T>, Vec<T>) = turned.unzip();
        rotate(0.75, 0.5, &mut x, &mut y);
        assert_eq!((x, y), expected);
    }));
}

#[test]
fn complex_multiply() {
    for_types!(f32: complex_multiply_f32, f64: complex_multiply_f64 => |T, multiply| {
        each_length(|n, data| {
            let [x, y, mut z] = [(); 3].map(|()| data.whole::<T>(2 * n));
            multiply(n, &x, &y, &mut z);
            let pairs = zip(x.chunks(2), y.chunks(2));
            let products = pairs.map(|(x, y)| [x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]]);
            assert_eq!(z, products.flatten().collect::<Vec<_>>());
        })
    });
}

#[test]
fn matrix_vector() {
    for_types!(f32: matrix_vector_f32, f64: matrix_vector_f64 => |T, multiply| {
        each_shape(|m, n, data| {
            let [a, x, mut y] = [m * n, n, m].map(|len| data.whole::<T>(len));
            multiply(m, n, &a, &x, &mut y);
            let row = |i| (0..n).map(|j| a[i * n + j] * x[j]).sum();
            assert_eq!(y, (0..m).map(row).collect::<Vec<T>>());
        })
    });
}

#[test]
fn rank_one_update() {
    for_types!(f32: rank_one_update_f32, f64: rank_one_update_f64 => |T, update| {
        each_shape(|m, n, data| {
            let [x, y, mut a] = [m, n, m * n].map(|len| data.whole::<T>(len));
            let expected: Vec<T> = (0..m * n).map(|at| a[at] + x[at / n] * y[at % n]).collect();
            update(m, n, &x, &y, &mut a);
            assert_eq!(a, expected);
        })
    });
}

#[test]
fn matrix_product() {
    for_types!(f32: matrix_product_f32, f64: matrix_product_f64 => |T, multiply| {
        each_shape(|m, n, data| {
            let k = data.0.usize(0..20);
            let [a, b, mut c] = [m * k, k * n, m * n].map(|len| data.whole::<T>(len));
            multiply(m, n, k, &a, &b, &mut c);
            let element = |at| (0..k).map(|p| a[at / n * k + p] * b[p * n + at % n]).sum();
            assert_eq!(c, (0..m * n).map(element).collect::<Vec<T>>());
        })
    });
}

#[test]
fn transpose() {
    for_types!(f32: transpose_f32, f64: transpose_f64 => |T, transpose| each_shape(|m, n, data| {
        let (a, mut b) = (data.whole::<T>(m * n), data.whole::<T>(m * n));
        transpose(m, n, &a, &mut b);
        assert_eq!(b, (0..m * n).map(|at| a[at % m * n + at / m]).collect::<Vec<_>>());
    }));
}

#[test]
fn slices_that_do_not_fit_are_errors_before_any_store() {
    let mut y = [1.0; 3];
    assert_eq!(try_axpy_f32(1.0, &[1.0; 2], &mut y).unwrap_err().file(), "blas.dsl");
    assert!(try_matrix_vector_f32(3, 2, &[1.0; 5], &[1.0; 2], &mut y).is_err());
    assert_eq!(y, [1.0; 3]);
}

#[test]
#[should_panic(expected = "blas.dsl:")]
fn the_plain_form_panics() {
    dot_f32(&[1.0], &[]);
}

#[test]
fn solve_lower_reads_only_its_triangle() {
    for_types!(f32: solve_lower_f32, f64: solve_lower_f64 => |T, solve| each_side(|n, data| {
        let (mut a, solution) = (data.whole::<T>(n * n), data.whole::<T>(n));
        let mut x = Vec::new();
        for i in 0..n {
            let row = &mut a[i * n..][..n];
            row[i..].fill(T::NAN);
            row[i] = 4.0;
            x.push(zip(&row[..=i], &solution).map(|(a, x)| a * x).sum());
        }
        solve(n, &a, &mut x);
        assert_eq!(x, solution);
    }));
}
