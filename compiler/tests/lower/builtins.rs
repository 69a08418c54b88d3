//! The built-ins that are spelled with several operations, against Rust's.

use super::*;

/// Compares `$call` on every pair of values for which Rust's gives a result.
macro_rules! agree {
    ($($ty:ident)*: |$a:ident, $b:ident| $call:expr, if $defined:expr) => {$(
        let (ty, call) = (stringify!($ty), stringify!($call));
        let kernel = Kernel::new(&format!("kernel f(a: {ty}, b: {ty}) -> i64 {{ ({call}) as i64 }}"));
        let small = [0, 1, 2, 3, 7, 8, 100, -1, -2, -7, -8, 0x1234_5678_9abc_def1_i64].map(|n| n as $ty);
        let values = [&small[..], &[$ty::MIN, $ty::MIN + 1, $ty::MAX]].concat();
        for (&$a, &$b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            if $defined {
                let expected = (i128::from($call) as i64).to_string();
                assert_eq!(kernel.show(&[&[$a.into()], &[$b.into()]]), expected, "{call} on {ty}: {}, {}", $a, $b);
            }
        }
    )*};
}

#[test]
fn integers_agree_with_rust() {
    agree!(i8 i64: |a, b| a.signum(), if true);
    agree!(i8 i32 i64: |a, b| a.unsigned_abs(), if true);
    agree!(i8 u8 i32 u64: |a, b| a.wrapping_neg(), if true);
    agree!(i8 u16 i32 u64: |a, b| a.reverse_bits(), if true);
    agree!(i8 u8 i32 u64: |a, b| a.ilog2(), if a > 0);
    agree!(i8 u8 i64 u64: |a, b| a.midpoint(b), if true);
    agree!(i8 u8 i64: |a, b| a.rem_euclid(b), if a.checked_rem(b).is_some());
    agree!(i8 u8 i64: |a, b| a.div_euclid(b), if a.checked_rem(b).is_some());
    agree!(i8 u32: |a, b| a.div_euclid(8) ^ a.rem_euclid(4), if true);
    agree!(i16 u64: |a, b| a.pow(b as u32), if a.checked_pow(b as u32).is_some());
    agree!(i16 u64: |a, b| a.pow(3), if a.checked_pow(3).is_some());
    agree!(i16 u64: |a, b| a.to_le_bytes()[1], if true);
    agree!(i16 u64: |a, b| a.to_be_bytes()[1], if true);
    agree!(u8: |a, b| i16::from_le_bytes([a, b]), if true);
    agree!(u8: |a, b| f32::from_be_bytes([a & 63, b, 1, 2]).to_bits(), if true);
}

#[test]
fn what_panics_in_rust_is_an_error() {
    check("kernel f(a: i8) -> u32 { a.ilog2() }", &[&[-3]], "`ilog2` of -3, which is not positive");
    check("kernel f(a: i8) -> i8 { 5.rem_euclid(a) }", &[&[0]], "division by zero");
    check("kernel f(a: i8) -> i8 { 2.pow(a) }", &[&[-1]], "the exponent -1 is negative");
    check("kernel f(a: i8) -> u8 { 3.pow(a) }", &[&[6]], "217");
}

#[test]
fn floats_agree_with_rust() {
    let kernel = Kernel::new(
        "kernel f(a: f64, b: f64) -> (f64, f64, f64, f64, f64) {
            (a.signum(), a.fract(), a.recip(), a.rem_euclid(b), a.div_euclid(b))
        }",
    );
    let values = [0.0, -0.0, 0.1, -2.75, 7.0, -4.0, -1e-300, 1e300, f64::INFINITY, f64::NAN];
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        let number = |x: f64| Number::from_bits(Scalar::F64, x.to_bits());
        let found = kernel.call(&[number(a), number(b)]).unwrap();
        let found: Vec<_> = found.iter().map(|x| f64::from_bits(x.bits())).collect();
        let expected = [a.signum(), a.fract(), a.recip(), a.rem_euclid(b), a.div_euclid(b)];
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{a}, {b}");
    }
}

#[test]
fn arrays_are_filled_swapped_and_copied() {
    let after = |statements: &str, k: i128| {
        let kernel = Kernel::stored(&format!(
            "kernel f(k: index, a: &mut [u8; 3, k], x: &[u8]) {{ {statements} }}"
        ));
        let outcome = kernel.run(&[&[k], &[1, 2, 3, 4, 5, 6], &[8, 9]]);
        results(&outcome)
            .map(|_| array(&outcome, 1))
            .map_or_else(|error| error, |a| format!("{a:?}"))
    };
    for (statements, expected) in [
        ("a.fill(x[0]);", "[8, 8, 8, 8, 8, 8]"),
        ("a[.., 1].fill(a[0, 1] + 1);", "[1, 3, 3, 3, 5, 3]"),
        ("a.swap(0, 2);", "[5, 6, 3, 4, 1, 2]"),
        ("a[1].swap(a[0, 0], 0); a.swap(1, 1);", "[1, 2, 4, 3, 5, 6]"),
        ("a[2].copy_from_slice(x); a[0].copy_from_slice(&a[1]);", "[3, 4, 3, 4, 8, 9]"),
        ("a[0].copy_from_slice(&0x0102u16.to_le_bytes());", "[2, 1, 3, 4, 5, 6]"),
        ("a[0, 0] = x.is_empty() as u8 + 2 * x[2..].is_empty() as u8;", "[2, 2, 3, 4, 5, 6]"),
        ("a[0].copy_from_slice(&x[1..]);", "the source's length is 1, but the destination's is 2"),
        ("a[0..2].copy_from_slice(&a[1..3]);", "overlap"),
        ("a.swap(0, k + 1);", "out of range"),
    ] {
        let found = after(statements, 2);
        assert!(found.contains(expected), "{statements}: {found}");
    }
    let records = "struct P { a: u8, b: [i32; 2] }
        kernel f(k: index) -> (u8, i32, u8) {
            let mut p = [P { a: 0, b: [0; 2] }; 3];
            p[1..].fill(P { a: 7, b: [1, -2] });
            p.swap(0, k);
            (p[0].a, p[0].b[1], p[2].a)
        }";
    check(records, &[&[2]], "7 -2 0");
}

#[test]
fn new_words_are_still_free_as_names() {
    let text = "fn pow(x: i32) -> i32 { x + 1 } fn iter(x: i32) -> i32 { x * 2 } fn fill(x: i32) -> i32 { -x }
        kernel swap(specialize: i32, b: i32, erfc: i32) -> i32 { max(specialize.iter().pow(), b).fill() + erfc }";
    check(text, &[&[3], &[0], &[100]], "93");
}
