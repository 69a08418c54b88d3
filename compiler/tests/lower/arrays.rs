//! Shapes, strides, parts of arrays, and local arrays.

use super::*;

fn counting(len: i128) -> Vec<i128> {
    (0..len).collect()
}

/// Every list of `count` values from `values`.
fn combinations(values: &[i128], count: u32) -> impl Iterator<Item = Vec<i128>> {
    let base = values.len();
    (0..base.pow(count)).map(move |n| (0..count).map(|k| values[n / base.pow(k) % base]).collect())
}

#[test]
fn a_shape_must_match_the_length_exactly() {
    let kernel = Kernel::new("kernel k(m: i64, n: i64, a: &[u8; m, n]) -> index { a.len() }");
    for extents in combinations(&[-2, -1, 0, 1, 2, 3, 1 << 32, 1 << 62, i64::MAX.into()], 2) {
        for len in 0..7 {
            let fits = extents.iter().all(|&extent| extent >= 0) && extents[0] * extents[1] == len;
            let found = kernel.show(&[&extents[..1], &extents[1..], &counting(len)]);
            assert_eq!(found == len.to_string(), fits, "{extents:?} {len}: {found}");
        }
    }
    assert_eq!(kernel.show(&[&[2], &[3], &[0]]), "`a` has length 1, but its shape needs 6");
    assert_eq!(
        kernel.show(&[&[1 << 32], &[1 << 32], &[]]),
        "`a` is given extents whose product overflows"
    );
}

#[test]
fn overflow_in_an_extent_is_an_error() {
    for (extent, n) in [
        ("n * 4", 1 << 62),
        ("n + n + 2", i64::MAX),
        ("0 - n - n", i64::MIN),
        ("-n + n", i64::MIN),
        ("n / -1 + n", i64::MIN),
        ("n << 2", 1 << 62),
        ("n as u8", 256),
        ("n as u32 * 2", 1 << 31),
        ("n as u64 * 2", 1 << 62),
    ] {
        let kernel = Kernel::new(&format!("kernel k(a: &[u8; {extent}], n: i64) {{}}"));
        assert_eq!(kernel.show(&[&[], &[n.into()]]), "an extent of `a` overflows", "{extent}");
    }
    check(
        "kernel k(n: u8, a: &[u8; (n + 1) / 2 * 3 - 1]) -> u8 { a[4] }",
        &[&[3], &counting(5)],
        "4",
    );
}

#[test]
fn mutable_strides_must_cover_their_rows_and_the_slice_must_reach_the_end() {
    let kernel = Kernel::new(
        "kernel k(d: i64, p: i64, h: i64, s: i64, w: i64, a: &mut [u8; d stride p, h stride s, w]) -> u8 {
            if a.len() == 0 { 0 } else { a[d - 1, h - 1, w - 1] }
        }",
    );
    for case in combinations(&[-1, 0, 1, 2, 5, i64::MAX.into()], 5) {
        let [d, p, h, s, w] = case[..] else { unreachable!() };
        let reach = |n: i128, step: i128, inner: i128| match n == 0 || inner == 0 {
            true => 0,
            false => ((n - 1) * step).saturating_add(inner),
        };
        let (plane, valid) = (reach(h, s, w), case.iter().all(|&value| value >= 0));
        let needed = reach(d, p, plane);
        for len in [(needed - 1).clamp(0, 30), needed.clamp(0, 30), 40] {
            let found = kernel.show(&[&[d], &[p], &[h], &[s], &[w], &counting(len)]);
            let fits = valid && s >= w && p >= plane && len >= needed;
            assert_eq!(
                found.parse().ok(),
                fits.then(|| (needed - 1).max(0)),
                "{case:?} {len}: {found}"
            );
        }
    }
}

#[test]
fn each_subscript_is_checked_against_its_own_axis() {
    let kernel = Kernel::new("kernel k(i: u64, j: i8, a: &[u8; 2 stride 4, 3]) -> u8 { a[i, j] }");
    assert_eq!(kernel.show(&[&[1], &[2], &counting(7)]), "6");
    let expected = "subscript 3 is out of range for axis 1 of `a`, whose length is 3";
    assert_eq!(kernel.show(&[&[0], &[3], &counting(7)]), expected);
    assert!(kernel.show(&[&[u64::MAX.into()], &[0], &counting(7)]).contains("axis 0"));
}

#[test]
fn a_part_lies_inside_its_array() {
    let edges = [i64::MIN.into(), -1, 0, 1, 3, 4, 5, i64::MAX.into()];
    for (range, extra) in [("a..b", 0), ("a..=b", 1)] {
        let kernel = Kernel::new(&format!(
            "fn sum(x: &[u8]) -> u8 {{ let mut s = 0; for i in 0..x.len() {{ s += x[i]; }} s }}
             kernel k(a: i64, b: i64, x: &[u8]) -> u8 {{ sum(&x[{range}]) }}"
        ));
        for bounds in combinations(&edges, 2) {
            let (start, end) = (bounds[0], bounds[1] + extra);
            let expected =
                (0 <= start && start <= end && end <= 4).then(|| (start..end).sum::<i128>());
            let found = kernel.show(&[&bounds[..1], &bounds[1..], &counting(4)]);
            assert_eq!(found.parse().ok(), expected, "{bounds:?}: {found}");
        }
    }
    let text = "kernel k(x: &[u8]) -> u8 { let part = &x[1..3]; part[2] }";
    check(
        text,
        &[&counting(9)],
        "subscript 2 is out of range for a part of `x`, whose length is 2",
    );
}

#[test]
fn helpers_take_rows_parts_and_other_shapes() {
    let helpers = "fn last(x: &[u8]) -> u8 { x[x.len() - 1] }
        fn corner(m: index, n: index, a: &[u8; m, n]) -> u8 { a[m - 1, n - 1] }
        fn flat(a: &[u8; 2, 3]) -> u8 { last(a) }";
    let run = |expression: &str| {
        let text = format!(
            "{helpers} kernel k(a: &[u8; 3, 4], crop: &[u8; 2 stride 5, 3]) -> u8 {{ {expression} }}"
        );
        Kernel::new(&text).show(&[&counting(12), &counting(12)])
    };
    assert_eq!(run("last(&a[1])"), "7");
    assert_eq!(run("last(a)"), "11");
    assert_eq!(run("last(&a[..2])"), "7");
    assert_eq!(run("last(&a[1..][1, 1..=2])"), "10");
    assert_eq!(run("corner(2, 2, &a[2])"), "11");
    assert_eq!(run("corner(2, 4, &a[1..])"), "11");
    assert_eq!(run("corner(2, 3, crop)"), "7");
    assert_eq!(run("corner(4, 3, a)"), "`a` has length 3 along axis 0, but its shape needs 4");
    assert_eq!(run("corner(2, 3, &a[0])"), "`a` has length 4, but its shape needs 6");
    assert_eq!(run("flat(crop)"), "`crop` has gaps, so it cannot take another shape");
}

#[test]
fn local_arrays_start_afresh_each_time() {
    let text = "const T: [i32; 2, 20] = [[1; 20], [2; 20]];
    fn bump(x: &mut [i32]) { x[x.len() - 1] += 1; }
    kernel k(n: i32) -> (i32, i32, i32, i32) {
        let mut s = 0;
        for i in 0..3 {
            let mut zeros = [0; 40];
            bump(&mut zeros);
            s += zeros[39];
        }
        let mut pairs: [[i32; 2]; 20] = [[n, n + 1]; 20];
        bump(&mut pairs[19]);
        let mut copy = T;
        copy[1, 19] += pairs[19][1];
        let mut small = [1, 2];
        small = [small[1], small[0]];
        (s, pairs[18, 1], copy[1, 19] + copy[0, 3], small[0] * 10 + small[1])
    }";
    check(text, &[&[5]], "3 6 10 21");
}

#[test]
fn stores_before_an_error_have_happened() {
    let kernel = Kernel::new(
        "kernel k(x: &[u8], y: &mut [u8]) { for i in 0..9 { y[i] = 1; y[i + 9] = x[i + 1]; } }",
    );
    let outcome = kernel.run(&[&[0], &[0, 0]]);
    assert!(results(&outcome).unwrap_err().contains("`x`"), "the right side comes first");
    assert_eq!(array(&outcome, 1), [1, 0]);
}
