use dslc_kernels::column::*;

use crate::data::{each_length, for_types};

#[test]
fn searches() {
    for_types!(u8: find_u8, i32: find_i32 => |T, find| each_length(|n, data| {
        let x = data.many(n, |random| T::from(random.u8(..200)));
        for wanted in [x.last().copied().unwrap_or(0), 7, 255] {
            assert_eq!(find(wanted, &x), x.iter().position(|&x| x == wanted).unwrap_or(n));
        }
    }));
    for_types!(u8: count_u8, i32: count_i32 => |T, count| each_length(|n, data| {
        let x = data.many(n, |random| T::from(random.u8(..3)));
        assert_eq!(count(1, &x), x.iter().filter(|&&x| x == 1).count());
        assert_eq!(count(1, &vec![1; 40 * n]), 40 * n);
    }));
    each_length(|n, data| {
        let common = data.bytes(n);
        let [x, y] = [1, 2].map(|odd| [common.clone(), vec![odd], data.bytes(n)].concat());
        assert_eq!([common_prefix(&x, &y), common_prefix(&x, &common)], [n, n]);
    });
}

#[test]
fn search_from_the_end() {
    for_types!(u8: find_last_u8, i32: find_last_i32 => |T, find| each_length(|n, data| {
        let x = data.many(n, |random| T::from(random.u8(..200)));
        for wanted in [x.first().copied().unwrap_or(0), 7, 255] {
            assert_eq!(find(wanted, &x), x.iter().rposition(|&x| x == wanted).unwrap_or(n));
        }
    }));
}

#[test]
fn filter_needs_room_only_for_what_it_keeps() {
    for_types!(f32: filter_above_f32, i32: filter_above_i32 => |T, filter| each_length(|n, data| {
        let (x, limit, filler) = (data.whole::<T>(n), T::from(2_i8), T::from(-99_i8));
        let expected: Vec<T> = x.iter().copied().filter(|&x| x > limit).collect();
        for spare in [0, 70] {
            let mut kept = vec![filler; expected.len() + spare];
            assert_eq!(filter(limit, &x, &mut kept), expected.len());
            assert_eq!(kept, [expected.clone(), vec![filler; spare]].concat());
        }
    }));
}

#[test]
fn remove_leaves_the_rest_alone() {
    for_types!(u8: remove_u8, i32: remove_i32 => |T, remove| each_length(|n, data| {
        let mut x = data.many(n, |random| T::from(random.u8(..5)));
        let kept: Vec<T> = x.iter().copied().filter(|&x| x != 3).collect();
        let expected = [&kept, &x[kept.len()..]].concat();
        assert_eq!((remove(3, &mut x), x), (kept.len(), expected));
    }));
}

#[test]
fn spread_undoes_a_filter() {
    for_types!(f32: spread_f32, i32: spread_i32 => |T, spread| each_length(|n, data| {
        let (x, mut y, zero) = (data.whole::<T>(n), data.whole::<T>(n), T::from(0_i8));
        let x: Vec<T> = x.iter().map(|&x| if x > zero { x } else { zero }).collect();
        let present: Vec<u8> = x.iter().map(|&x| x as u8).collect();
        let packed: Vec<T> = x.iter().copied().filter(|&x| x > zero).collect();
        assert_eq!((spread(zero, &present, &packed, &mut y), y), (packed.len(), x));
    }));
}

#[test]
fn prefix_sum_wraps() {
    for_types!(i32: prefix_sum_i32, i64: prefix_sum_i64 => |T, scan| each_length(|n, data| {
        let mut x = data.many(n, |random| random.u64(..) as T);
        let mut expected = x.clone();
        (1..n).for_each(|i| expected[i] = expected[i].wrapping_add(expected[i - 1]));
        scan(&mut x);
        assert_eq!(x, expected);
    }));
}

#[test]
fn permutations() {
    each_length(|n, data| {
        let (x, mut y) = (data.real(n, 1.0), vec![0.0; n]);
        let positions = data.many(n, |random| random.u32(..n as u32));
        gather(&x, &positions, &mut y);
        assert_eq!(y, positions.iter().map(|&at| x[at as usize]).collect::<Vec<_>>());
        let mut expected = y.clone();
        positions.iter().zip(&x).for_each(|(&at, &x)| expected[at as usize] = x);
        scatter(&x, &positions, &mut y);
        assert_eq!(y, expected);
        reverse(&x, &mut y);
        assert!(y.iter().eq(x.iter().rev()));
    });
}

#[test]
fn gather_stops_at_the_first_bad_position() {
    let (mut positions, mut y) = ([1; 100], [0.0; 100]);
    positions[70] = 5;
    let message = try_gather(&[2.0, 3.0], &positions, &mut y).unwrap_err().to_string();
    assert!(
        message.ends_with("subscript 5 is out of range for `x`, whose length is 2"),
        "{message}"
    );
    assert_eq!(y[..], [[3.0; 70].as_slice(), &[0.0; 30]].concat());
}

#[test]
fn buckets() {
    each_length(|n, data| {
        for buckets in [1, 7, 1024, 1009, u32::MAX] {
            let mut hashes = data.many(n, |random| random.u32(..));
            let expected: Vec<_> = hashes.iter().map(|hash| hash % buckets).collect();
            to_buckets(buckets, &mut hashes);
            assert_eq!(hashes, expected);

            let mut hashes = data.many(n, |random| random.u32(..));
            let scaled = |&hash| ((u64::from(hash) * u64::from(buckets)) >> 32) as u32;
            let expected: Vec<_> = hashes.iter().map(scaled).collect();
            scale_to_buckets(buckets, &mut hashes);
            assert_eq!(hashes, expected);
        }
    });
    assert!(try_to_buckets(0, &mut [1]).is_err());
}

#[test]
fn bitmaps() {
    each_length(|n, data| {
        let (x, mut bitmap) = (data.real(n, 1.0), data.bytes(n.div_ceil(8)));
        bitmap_above(0.1, &x, &mut bitmap);
        let byte = |x: &[f32]| x.iter().rev().fold(0, |bits, &x| bits << 1 | u8::from(x > 0.1));
        assert_eq!(bitmap, x.chunks(8).map(byte).collect::<Vec<_>>());
    });
    for_types!(f32: sum_valid_f32, f64: sum_valid_f64 => |T, sum| each_length(|n, data| {
        let (mut x, validity) = (data.whole::<T>(n), data.bytes(n.div_ceil(8)));
        (0..n).filter(|i| validity[i / 8] >> (i % 8) & 1 == 0).for_each(|i| x[i] = T::NAN);
        assert_eq!(sum(&x, &validity), x.iter().filter(|x| !x.is_nan()).sum());
    }));
}
