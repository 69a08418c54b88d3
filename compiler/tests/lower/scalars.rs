//! Operators, built-ins and constants against Rust's own.

use super::*;

/// Runs `expression` of `a` and `b` on every pair of `values`, and expects what `reference` gives.
#[track_caller]
fn integers(
    ty: Scalar,
    result: Scalar,
    expression: &str,
    reference: impl Fn(i128, i128) -> Option<i128>,
) {
    let kernel = Kernel::new(&format!("kernel k(a: {ty}, b: {ty}) -> {result} {{ {expression} }}"));
    let near = [ty.lowest(), 0, ty.highest()].map(|edge| (-3..=3).map(move |step| edge + step));
    let values: Vec<_> =
        near.into_iter().flatten().chain([7, 64, 100]).map(|v| Number::int(ty, v)).collect();
    for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        let expected =
            reference(a.as_int(), b.as_int()).map(|value| vec![Number::int(result, value)]);
        let expected = expected.ok_or_else(|| "division by zero".to_owned());
        assert_eq!(kernel.call(&[a, b]), expected, "{expression} on {ty} {a}, {b}");
    }
}

#[test]
fn integer_operations_have_rusts_meaning() {
    for ty in Scalar::ALL.into_iter().filter(|ty| ty.is_int()) {
        let width = i128::from(ty.bits());
        let raw = move |a: i128| a.rem_euclid(1 << width);
        integers(ty, ty, "a / b", i128::checked_div);
        integers(ty, ty, "a % b", i128::checked_rem);
        integers(ty, ty, "a.div_ceil(b)", |a, b| {
            (b != 0).then(|| -(-a * b.signum()).div_euclid(b.abs()))
        });
        integers(ty, ty, "(a & 63).div_ceil(5)", |a, _| Some(((a & 63) + 4) / 5));
        integers(ty, ty, "a >> b as u8", |a, b| Some(a >> b.rem_euclid(width)));
        integers(ty, ty, "a << b as i64", |a, b| Some(a << b.rem_euclid(width)));
        integers(ty, ty, "a.rotate_right(b)", |a, b| {
            let by = b.rem_euclid(width);
            Some(raw(a) >> by | raw(a) << (width - by))
        });
        integers(ty, ty, "clamp(a, b, 7)", |a, b| Some(a.max(b).min(7)));
        integers(ty, ty, "a.abs()", |a, _| Some(a.abs()));
        integers(ty, ty.unsigned(), "a.abs_diff(b)", |a, b| Some((a - b).abs()));
        integers(ty, Scalar::U32, "a.count_ones()", |a, _| Some(raw(a).count_ones().into()));
        integers(ty, Scalar::Bool, "a >= b", |a, b| Some((a >= b).into()));
    }
    for (operator, holds) in
        [("==", [1, 0, 0, 1]), ("!=", [0, 1, 1, 0]), ("<", [0, 1, 0, 0]), (">=", [1, 0, 1, 1])]
    {
        integers(Scalar::Bool, Scalar::Bool, &format!("a {operator} b"), |a, b| {
            Some(holds[(2 * a + b) as usize])
        });
    }
    check("kernel k(a: index) -> index { abs_diff(a, 10) + 1 }", &[&[3]], "8");
}

#[test]
fn precedence_is_rusts() {
    let text = "kernel k(a: i32) -> (i32, i32, bool, i32) {
        (1 + a * 3 << 2 & 61 ^ 5 | 64, -a.abs() - a - 1, a | 2 == 7 || a < 0 && a > 9, -a as u8 as i32)
    }";
    let a = 5i32;
    let expected = ((((1 + a * 3) << 2) & 61 ^ 5) | 64, -a.abs() - a - 1, true, 251);
    check(text, &[&[5]], &format!("{} {} {} {}", expected.0, expected.1, expected.2, expected.3));
}

#[test]
fn float_built_ins_handle_special_values() {
    let kernel = Kernel::new(
        "kernel k(x: f32) -> (f32, f32, bool, bool, u16, f32) {
            let half = x.to_bf16_bits();
            (clamp(x, -1.0, 1.0), clamp(x, 2.0, 1.0), x.is_nan(), x.is_finite(), half, f32::from_bf16_bits(half))
        }",
    );
    let ties =
        [0x3f80_8000, 0x3f81_8000, 0x3f80_8001, 0x7f80_0001, 0xffff_ffff].map(f32::from_bits);
    for x in [0.0, -0.0, 0.5, -3.0, f32::MAX, f32::INFINITY, 1e-40].into_iter().chain(ties) {
        let half = half::bf16::from_f32(x);
        let crossed = if x.is_nan() { x } else { 1.0 };
        let expected = format!(
            "{:?} {crossed:?} {} {} {} {:?}",
            x.clamp(-1.0, 1.0),
            x.is_nan(),
            x.is_finite(),
            half.to_bits(),
            half.to_f32()
        );
        let found = kernel.call(&[x.into()]).unwrap();
        assert_eq!(found.iter().map(Number::to_string).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn powi_gives_the_same_bits_for_constant_and_variable_exponents() {
    let variable = Kernel::new("kernel k(x: f64, n: i32) -> f64 { x.powi(n) }");
    for n in [0, 1, 2, 3, 13, 100, -1, -6, i32::MIN, i32::MAX] {
        let constant = Kernel::new(&format!("kernel k(x: f64) -> f64 {{ powi(x, {n}) }}"));
        for x in [1.1, -2.0, 0.0, -1.0] {
            let found = constant.call(&[Number::from(x)]).unwrap();
            assert_eq!(
                variable.call(&[x.into(), Number::int(Scalar::I32, n.into())]).unwrap(),
                found
            );
            let (found, expected) = (found[0].as_float(), f64::powf(x, n.into()));
            assert!(
                found == expected || (found / expected - 1.0).abs() < 1e-13,
                "{x}^{n} = {found}"
            );
        }
    }
}

#[test]
fn a_constant_has_the_value_of_its_expression() {
    for (ty, expression) in [
        ("i8", "i8::MIN / 3 + (-7 % 2) * (3 << 6) - !5"),
        ("u64", "wrapping_mul(u64::MAX, u64::MAX) + (u64::MAX >> 1) + div_ceil(7, 2)"),
        ("i32", "div_ceil(-7, 2) + div_ceil(-7, -2) * 10 + clamp(5, 9, 2) * 100 + abs(-4)"),
        ("u32", "leading_zeros(1u8) + trailing_zeros(0i16) + count_ones(-1i32) + to_bits(1.5f32)"),
        ("u8", "300.7 as u8 - f32::NAN as u8 - -2 as u8 + true as u8"),
        ("f32", "(16777217 + 0) as f32 / 3.0 + sqrt(2.0) * f32::PI % 0.7 + round(2.5)"),
        ("f32", "1.0 / min(0.0, -0.0) + max(f32::NAN, 1.0)"),
        ("f64", "if 1.0 != f64::NAN && !(2 < 1) { f64::from_bits(1) } else { 0.0 }"),
        ("index", "T[1, 0] as index + T.len()"),
    ] {
        let found = Kernel::new(&format!(
            "const C: {ty} = {expression};
             const T: [u8; 2, 2] = [[1, 2], [3, 4]];
             kernel k() -> ({ty}, {ty}) {{ (C, {expression}) }}"
        ))
        .call(&[])
        .unwrap();
        assert_eq!(found[0], found[1], "{expression}");
    }
}

#[test]
fn tuples_are_evaluated_before_they_are_assigned() {
    let text = "fn split<T>(a: T, b: T) -> (T, T) { (a / b, a % b) }
    kernel k(n: u32) -> (u32, u32, u32) {
        let (mut a, mut b) = (0, 1);
        for _ in 0..10 { (a, b) = (b, a + b); }
        let mut pair = split(n, 10);
        pair.1 += split(a, 50).1;
        (a, pair.0, pair.1)
    }";
    check(text, &[&[42]], "55 4 7");
}

#[test]
fn an_index_must_fit_both_ways() {
    let kernel =
        Kernel::new("kernel k(n: index, x: &mut [index]) -> index { x[1] = x[0] - 1; n - 1 }");
    assert_eq!(kernel.show(&[&[1], &[1, 0]]), "0");
    assert_eq!(kernel.show(&[&[1 << 63], &[1, 0]]), "`n` is negative, or too large for `index`");
    assert_eq!(kernel.show(&[&[0], &[1, 0]]), "the `index` result -1 is negative");
    assert_eq!(
        kernel.show(&[&[1], &[1 << 63, 0]]),
        "an element of `x` is negative, or too large for `index`"
    );
    assert_eq!(kernel.show(&[&[1], &[0, 0]]), "the `index` -1 is negative, so `x` cannot hold it");
}

#[test]
fn errors_are_raised_even_if_nothing_uses_the_value() {
    let kernel = Kernel::new("kernel k(n: i32, x: &[u8]) { require n   < 9; 1 / n; x[n]; }");
    assert_eq!(kernel.show(&[&[9], &[]]), "the requirement `n < 9` is not met");
    assert_eq!(kernel.show(&[&[0], &[]]), "division by zero");
    assert_eq!(
        kernel.show(&[&[-1], &[7]]),
        "subscript -1 is out of range for `x`, whose length is 1"
    );
}

#[test]
fn a_constant_hides_an_outer_one_in_the_whole_of_its_block() {
    check("kernel f() -> i32 { const N: i32 = 3; { let y = N; const N: i32 = 5; y } }", &[], "5");
}

#[test]
fn a_helper_under_no_pragma_takes_no_liberty_that_its_caller_forbids() {
    use dslc::ir::{FpFlags, Op};
    let flags_of_product = |start: FpFlags, helpers: &str, words: &str| {
        let text = format!("use \"h.dsl\"; kernel k(a: f32) -> f32 {{ fp({words}) {{ h(a) }} }}");
        let mut loader = |_: &str, _: &str| Ok(("h.dsl".to_owned(), helpers.to_owned()));
        let module = dslc::lower::from_source("k.dsl", &text, start, &mut loader).0.unwrap();
        let kernel = &module.kernels[0];
        kernel.walk(&kernel.body).find(|inst| inst.op == Op::Mul).unwrap().flags.to_string()
    };
    let (default, plain) = (FpFlags::DEFAULT_MODE, "fn h(a: f32) -> f32 { a * a }");
    assert_eq!(flags_of_product(default, plain, "strict"), "strict");
    assert_eq!(flags_of_product(default, plain, "no_contract"), "reassoc");
    assert_eq!(flags_of_product(default, plain, "fast"), "reassoc contract");
    assert_eq!(flags_of_product(FpFlags::all(), plain, "strict nsz"), "nsz");
    let nested = "fn h(a: f32) -> f32 { { g(a) } } fn g<T>(a: T) -> T { a * a }";
    assert_eq!(flags_of_product(default, nested, "strict"), "strict");
    for own in [
        &format!("#pragma fp nsz\n{plain}"),
        "fn h(a: f32) -> f32 {\n#pragma fp nsz\n a * a }",
        "fn h(a: f32) -> f32 { fp(nsz) { a * a } }",
    ] {
        assert_eq!(flags_of_product(default, own, "strict"), "reassoc contract nsz");
    }
}
