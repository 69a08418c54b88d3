use approx::assert_relative_eq;
use dslc_kernels::statistics::*;

use crate::data::{each_length, for_types};

#[test]
fn sums_and_moments() {
    for_types!(f32: sum_f32, f64: sum_f64 => |T, sum| each_length(|n, data| {
        let x = data.whole::<T>(n);
        assert_eq!(sum(&x), x.iter().sum());
    }));
    for_types!(f32: mean_variance_f32, f64: mean_variance_f64 => |T, moments| {
        each_length(|n, data| {
            let x: Vec<T> = data.whole::<T>(n + 1).iter().map(|x| x + 1000.0).collect();
            let mean = x.iter().sum::<T>() / x.len() as T;
            let variance = x.iter().map(|x| (x - mean) * (x - mean)).sum::<T>() / x.len() as T;
            assert_eq!(moments(&x).0, mean);
            assert_relative_eq!(moments(&x).1, variance, max_relative = x.len() as T * T::EPSILON);
        })
    });
}

#[test]
fn sum_skipping_nan() {
    for_types!(f32: sum_skipping_nan_f32, f64: sum_skipping_nan_f64 => |T, sum| {
        each_length(|n, data| {
            let x = data.many(n, |random| if random.bool() { T::NAN } else { random.i8(..).into() });
            let numbers = || x.iter().filter(|x| !x.is_nan());
            assert_eq!(sum(&x), (numbers().sum(), numbers().count()));
        })
    });
}

#[test]
fn extremes_pass_over_nan() {
    for_types!(f32: min_max_f32, f64: min_max_f64 => |T, min_max| each_length(|n, data| {
        let x = data.many(n, |random| if random.u8(..) < 60 { T::NAN } else { random.f64() as T });
        let least = x.iter().copied().fold(T::INFINITY, T::min);
        assert_eq!(min_max(&x), (least, x.iter().copied().fold(T::NEG_INFINITY, T::max)));
    }));
}

#[test]
fn argmax_takes_the_first_of_equals() {
    for_types!(f32: argmax_f32, f64: argmax_f64, i32: argmax_i32 => |T, argmax| {
        each_length(|n, data| {
            let mut x = data.whole::<T>(n + 1);
            let places = [(); 3].map(|()| data.0.usize(0..=n));
            places.iter().for_each(|&at| x[at] = T::from(10_i8));
            assert_eq!(Some(&argmax(&x)), places.iter().min());
        })
    });
    assert_eq!(argmax_f32(&[1.0, f32::NAN, 2.0, f32::NAN]), 2);
    assert!(try_argmax_f32(&[]).is_err());
}

#[test]
fn argmin_takes_the_first_of_equals() {
    for_types!(f32: argmin_f32, f64: argmin_f64, i32: argmin_i32 => |T, argmin| {
        each_length(|n, data| {
            let x = data.many(n + 1, |random| T::from(random.i8(..)));
            assert_eq!(Some(argmin(&x)), (0..=n).min_by_key(|&at| x[at] as i8));
        })
    });
    assert_eq!(argmin_f32(&[2.0, f32::NAN, 1.0, f32::NAN]), 2);
}

#[test]
fn last_argmax_takes_the_last_of_equals() {
    each_length(|n, data| {
        for x in [data.many(n + 1, |random| random.i32(-99..99)), vec![i32::MIN; n + 1]] {
            assert_eq!(Some(last_argmax(&x)), (0..=n).max_by_key(|&at| x[at]));
        }
    });
}

#[test]
fn any_outside() {
    for_types!(f32: any_outside_f32, i32: any_outside_i32 => |T, outside| each_length(|n, data| {
        let [low, high] = [-9_i8, 9].map(T::from);
        assert!(!outside(low, high, &data.whole::<T>(n)));
        for odd in [-10_i8, 10] {
            let mut x = data.whole::<T>(n);
            x.insert(data.0.usize(0..=n), odd.into());
            assert!(outside(low, high, &x));
        }
    }));
    assert!(!any_outside_f32(0.0, 1.0, &[f32::NAN; 40]));
}

#[test]
fn all_finite() {
    for_types!(f32: all_finite_f32, f64: all_finite_f64 => |T, all_finite| each_length(|n, data| {
        assert!(all_finite(&data.whole::<T>(n)));
        for odd in [T::NAN, T::INFINITY, T::NEG_INFINITY] {
            let mut x = data.whole::<T>(n);
            x.insert(data.0.usize(0..=n), odd);
            assert!(!all_finite(&x));
        }
    }));
}

#[test]
fn histogram_adds_to_the_counts() {
    each_length(|n, data| {
        let bytes = [data.bytes(n), vec![7; n]].concat();
        let (mut counts, mut expected) = ([1; 256], [1; 256]);
        histogram(&bytes, &mut counts);
        bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        assert_eq!(counts, expected);
    });
}
