//! Structs, fixed arrays, tuples, references, halves and complex numbers.

use dslc_dsl::Half;

use super::*;

const ITEMS: &str = "
    struct P { x: i32, y: i32 }
    struct Path { id: u8, points: [P; 3], big: [i32; 40] }
    const ORIGIN: P = P { y: 2, x: 1 };
    const CORNERS: [P; 2] = [ORIGIN, P { x: 7, ..ORIGIN }];
    fn flip(p: P) -> P { P { x: p.y, y: p.x } }
    fn bump(p: &mut P, by: i32) { for i in 0..2 { p.x += by; } }
    fn count(n: &mut i32) -> i32 { *n += 1; *n }
    fn total(x: &[i32]) -> i32 { let mut s = 0; for i in 0..x.len() { s += x[i]; } s }
    fn last(p: &[P]) -> P { p[p.len() - 1] }
    fn ramp(n: i32) -> [i32; 3] { [n, n + 1, n + 2] }
    fn path(n: i32) -> Path { Path { id: 9, points: [ORIGIN, flip(ORIGIN), P { x: n, y: n }], big: [n; 40] } }";

#[test]
fn values_behave_as_in_rust() {
    for (body, expected) in [
        ("let p = flip(ORIGIN); (p.x, p.y)", "2 1"),
        ("(CORNERS[n - 2].x, flip(CORNERS[1]).y)", "7 7"),
        ("let mut p = ORIGIN; let q = p; p.x = n; (p.x, q.x)", "3 1"),
        ("let mut p = ORIGIN; p = P { x: p.y, y: p.x }; (p.x, p.y)", "2 1"),
        ("let mut p = ORIGIN; for i in 0..2 { bump(&mut p, n); p.bump(1); } (p.x, p.y)", "17 2"),
        ("let mut k = n; let p = P { y: count(&mut k), x: count(&mut k) }; (p.x, p.y)", "5 4"),
        ("let mut k = 0; let r = &mut k; *r = n; (k, 0)", "3 0"),
        ("let P { x, y: mut z } = if n > 0 { ORIGIN } else { CORNERS[1] }; z += x; (x, z)", "1 3"),
        ("let [P { x, .. }, _, c] = path(n).points; (x, c.y)", "1 3"),
        ("let ((a, b), [c, _, d]) = ((1, 2), ramp(n)); (a + b, c * d)", "3 15"),
        ("(ramp(n)[n - 1], total(&[n, 4]))", "5 7"),
        (
            "let mut t = path(n); t.points[n - 2].x = 8; t.big[n] = 0; (t.points[1].x, total(&t.big))",
            "8 117",
        ),
        ("let t = path(n); let mut u = t; u.big[0] = 1; (total(&t.big), total(&u.big))", "120 118"),
        (
            "let mut t = [path(1); 2]; t[n - 2] = path(n); t[0] = t[1]; (t[0].big[39], last(&t[0].points).x)",
            "3 3",
        ),
        (
            "let mut m = [[0; 3]; 2]; m[1] = ramp(n); (m[0], m[1]) = (m[1], m[0]); (m[0][2], m[1][2])",
            "5 0",
        ),
        ("let t = [(1, ORIGIN), (n, flip(ORIGIN))]; (t[n - 2].0, t[1].1.x)", "3 2"),
        (
            "((flip(ORIGIN) == ORIGIN) as i32, (ramp(n) == [3, 4, 5] && (n, 1) != (n, 2)) as i32)",
            "0 1",
        ),
        ("let t = path(n); (t.points.len() as i32, [[0; 2]; 3].len() as i32)", "3 6"),
    ] {
        let kernel =
            Kernel::stored(&format!("{ITEMS} kernel k(n: i32) -> (i32, i32) {{ {body} }}"));
        assert_eq!(kernel.show(&[&[3]]), expected, "{body}");
    }
}

#[test]
fn records_are_read_and_written_where_they_lie() {
    let kernel = Kernel::stored(
        "kernel k(px: &[[u8; 3]; n], out: &mut [[u8; 4]]) -> index {
            for i in 0..n { let [r, g, b] = px[i]; out[i] = [b, g, r, 255]; }
            out.len()
        }",
    );
    let outcome = kernel.run(&[&[1, 2, 3, 4, 5, 6], &[0; 12]]);
    assert_eq!(array(&outcome, 1), [3, 2, 1, 255, 6, 5, 4, 255, 0, 0, 0, 0]);
    assert_eq!(results(&outcome).unwrap()[0].as_int(), 3);
    assert_eq!(kernel.show(&[&[1, 2, 3, 4], &[0; 12]]), "`px` ends within a record");
    assert!(
        kernel
            .show(&[&[0; 6], &[0; 4]])
            .starts_with("subscript 1 is out of range for axis 0 of `out`")
    );
}

#[test]
fn only_the_fields_that_the_source_writes_are_touched() {
    let kernel = Kernel::stored(
        "struct R { tag: u8, value: u32, pair: [u8; 2] }
        kernel k(r: &mut [R]) { for i in 0..r.len() { r[i].pair[1] = r[i].tag + r[i].value as u8; } }",
    );
    let outcome = kernel.run(&[&Vec::from_iter(0..24), &[0, 100, 0, 0, 200, 0]]);
    let written = |array: usize| {
        Vec::from_iter((0..outcome.written[array].len()).filter(|&at| outcome.written[array][at]))
    };
    assert_eq!((written(0), written(1)), (vec![9, 21], vec![]));
    assert_eq!([9, 21].map(|at| array(&outcome, 0)[at]), [100, 212]);
}

#[test]
fn a_kernel_takes_and_gives_aggregates() {
    let kernel = Kernel::stored(&format!(
        "{ITEMS} kernel k(mut p: P, state: &mut P, calls: &mut i32) -> (P, [i32; 3]) {{
            p.y += 1; bump(state, p.y); (flip(p), ramp(count(calls)))
        }}"
    ));
    let outcome = kernel.run(&[&[1, 2], &[10, 20], &[4]]);
    assert_eq!([0, 1, 2].map(|at| array(&outcome, at)), [vec![1, 2], vec![16, 20], vec![5]]);
    assert_eq!(kernel.show(&[&[1, 2], &[10, 20], &[4]]), "3 1 5 6 7");
}

/// The bits of the half nearest to `value`, by comparing it with its neighbours exactly.
fn nearest(half: Half, value: i128, scale: i32) -> u64 {
    let distance =
        |bits: u16| ((f64::from(half.decode(bits)) * 2_f64.powi(scale)) as i128 - value).abs();
    let guess = half.encode((value as f64 / 2_f64.powi(scale)) as f32);
    [guess - 1, guess, guess + 1]
        .into_iter()
        .min_by_key(|&bits| (distance(bits), bits & 1))
        .unwrap()
        .into()
}

#[test]
fn a_conversion_to_a_half_rounds_once() {
    for (half, digits, from, top, scale) in [
        (Half::F16, 11, Scalar::F64, 52, 50),
        (Half::Bf16, 8, Scalar::F64, 52, 0),
        (Half::Bf16, 8, Scalar::I32, 30, 0),
        (Half::Bf16, 8, Scalar::I64, 62, 0),
        (Half::F16, 11, Scalar::I64, 14, 0),
    ] {
        let name = half.name();
        let kernel = Kernel::new(&format!("kernel k(x: {from}) -> {name} {{ x as {name} }}"));
        // Beside the ties on both sides of an odd neighbour.
        for (sign, tie, off) in [1, -1]
            .into_iter()
            .flat_map(|s| [1, 3].into_iter().flat_map(move |t| [-1, 0, 1].map(|o| (s, t, o))))
        {
            let value = sign * ((1 << top) + (tie << (top - digits)) + off);
            let x = if from.is_float() {
                (value as f64 / 2_f64.powi(scale)).into()
            } else {
                Number::int(from, value)
            };
            let expected = nearest(half, value, scale);
            assert_eq!(kernel.call(&[x]).unwrap()[0].bits(), expected, "{x} as {name}");
            let constant = Kernel::new(&format!(
                "const C: {name} = {x}{from} as {name}; kernel k() -> {name} {{ C }}"
            ));
            assert_eq!(
                constant.call(&[]).unwrap()[0].bits(),
                expected,
                "the constant {x} as {name}"
            );
        }
    }
    let text = "kernel k(n: i32) -> (i32, f64, u16) { let h: f16 = -2.5; ((h as bf16) as i32, (n as bf16) as f64, h.to_bits()) }";
    check(text, &[&[259]], "-2 260.0 49408");
}

#[test]
fn complex_arithmetic() {
    for (expression, expected) in [
        ("a * b", "-5.0 10.0"),
        ("a * b / b", "1.0 2.0"),
        ("Complex::new(10.0, 5.0) / Complex { im: 1.0, re: 2.0 }", "5.0 0.0"),
        ("2.0 * a - b + 1.0", "0.0 0.0"),
        ("1.0 - -a.conj() / 2.0", "1.5 -1.0"),
        ("5.0 / a", "1.0 -2.0"),
        ("Complex::new(a.norm_sqr(), b.im)", "5.0 4.0"),
        ("a * 1.5e38 / (a * 1.5e38)", "1.0 0.0"),
        ("a * 1e-30 / (a * 1e-30)", "1.0 0.0"),
    ] {
        let values = "const a: Complex<f32> = Complex::new(1.0, 2.0); const b: Complex<f32> = Complex::new(3.0, 4.0);";
        check(
            &format!(
                "{values} const C: Complex<f32> = {expression}; kernel k() -> Complex<f32> {{ C }}"
            ),
            &[],
            expected,
        );
        let kernel = Kernel::stored(&format!(
            "kernel k(a: Complex<f32>, b: Complex<f32>) -> Complex<f32> {{ {expression} }}"
        ));
        assert_eq!(kernel.show(&[&[1, 2], &[3, 4]]), expected, "{expression}");
    }
    let norm = |words| {
        format!(
            "kernel k(mut z: Complex<f32>) -> f32 {{ z *= 2.0.powi(100); fp({words}) {{ z.norm() }} / 2.0.powi(100) }}"
        )
    };
    check(&norm("default"), &[&[3, 4]], "5.0");
    check(&norm("algebra no_ninf"), &[&[3, 4]], "inf");
}
