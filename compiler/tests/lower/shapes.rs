//! Inferred extents, strides on any axis, and disjoint parts.

use super::*;

const SIX: &[i128] = &[1, 2, 3, 4, 5, 6];

#[test]
fn extents_follow_from_lengths() {
    for (params, arguments, expected) in [
        ("a: &[u8; m, n], x: &[u8; n]", &[SIX, &[0; 3]][..], "2 3"),
        ("a: &[u8; m, n], x: &[u8; n]", &[&[], &[]], "0 0"),
        ("a: &[u8; m, n], x: &[u8; n]", &[SIX, &[0; 4]], "`a` has length 6, but its shape needs 4"),
        ("a: &[u8; m, n], x: &[u8; n], y: &[u8; m]", &[&[], &[], SIX], "6 0"),
        ("n: index, a: &[u8; 2 * (m + 1), n]", &[&[1], SIX], "2 1"),
        ("a: &[u8; m - 1], x: &[u8; m + 2 * n - 3]", &[SIX, SIX], "7 1"),
        ("a: &[u8; m, m], x: &[[u8; 2]; n]", &[&[0; 9], SIX], "3 3"),
        ("a: &[u8; m + 1], x: &[u8; n]", &[&[], SIX], "`a` has length 0, but its shape needs 1"),
    ] {
        let kernel = Kernel::stored(&format!("kernel k({params}) -> (index, index) {{ (m, n) }}"));
        assert_eq!(kernel.show(arguments), expected, "{params}");
    }
}

#[test]
fn the_api_tells_shapes_and_how_extents_are_inferred() {
    let module = dslc::lower::for_test(
        "fn f(x: &[u8; 2, 2]) {}
        kernel k(s: u32, a: &[[u8; 4]; m, n], b: &[u8; m / 2 stride s], x: &[u8; n], flat: &[u8]) { f(flat); }",
    );
    let api = module.kernels[0].api();
    let shape = |at: usize| {
        let formulas =
            api.params[at].shape.iter().flat_map(|axis| [Some(&axis.extent), axis.stride.as_ref()]);
        Vec::from_iter(formulas.flatten().map(|formula| formula.describe(api))).join(", ")
    };
    assert_eq!([1, 2, 3, 4].map(shape), ["m, n", "m / 2, s", "n", ""]);
    let inferred =
        api.inferred.iter().map(|each| format!("{} = {}", each.name, each.value.describe(api)));
    assert_eq!(Vec::from_iter(inferred), ["n = x.len()", "m = a.len() / max(n, 1)"]);
}

#[test]
fn nested_arrays_with_declared_extents_are_a_flat_slice() {
    let kernel = Kernel::stored("kernel k(m: index, a: &[[u8; 3]; m]) -> index { a.len() }");
    assert!(kernel.0.api().is_plain());
    assert_eq!(kernel.show(&[&[2], SIX]), "6");
}

#[test]
fn helpers_take_columns_and_blocks() {
    let helpers = "struct P { x: u8, y: u8 }
        fn digits(x: &[u8]) -> index { let mut s = 0; for i in 0..x.len() { s = 10 * s + x[i] as index; } s }
        fn column(x: &[u8; n stride s]) -> index { 100 * n + 10 * s + x[n - 1] as index }
        fn second(x: &[u8; 2 stride 2]) -> index { x[1] as index }
        fn corner(a: &[u8; m, n]) -> index { 100 * m + 10 * n + a[m - 1, n - 1] as index }
        fn points(p: &[P; n stride s]) -> index { 10 * s + p[n - 1].y as index }";
    for (expression, expected) in [
        ("digits(&a[.., 1])", "25"),
        ("digits(&a[1, 1..])", "56"),
        ("column(&a[.., 2])", "236"),
        ("column(&a[0])", "313"),
        ("second(&a[1])", "6"),
        ("second(&a[.., 0])", "`x` has stride 3, but its shape needs 2"),
        ("corner(&a[..1, 1..])", "123"),
        (
            "digits(&a[.., a[0, 2]])",
            "subscript 3 is out of range for axis 1 of `a`, whose length is 3",
        ),
        ("let t = [[P { x: 1, y: a[0, 1] }; 3]; 2]; points(&t[.., 1])", "32"),
    ] {
        let kernel = Kernel::stored(&format!(
            "{helpers} kernel k(a: &[u8; 2, 3]) -> index {{ {expression} }}"
        ));
        assert_eq!(kernel.show(&[SIX]), expected, "{expression}");
    }
}

#[test]
fn any_strides_may_be_read_and_only_nested_ones_written() {
    let kernel = |kind| {
        let params = format!(
            "m: index, n: index, r: index, c: index, a: {kind}[u8; m stride r, n stride c]"
        );
        Kernel::stored(&format!("kernel k({params}) -> index {{ a.len() }}"))
    };
    let (shared, mutable) = (kernel("&"), kernel("&mut "));
    for code in 0..4 * 4 * 5 * 5 {
        let [m, n, r, c] = [code % 4, code / 4 % 4, code / 16 % 5, code / 80];
        let mut positions = Vec::from_iter((0..m).flat_map(|i| (0..n).map(move |j| i * r + j * c)));
        positions.sort();
        let fits = positions.last().is_none_or(|&last| last < 12);
        let is_distinct = positions.windows(2).all(|pair| pair[0] < pair[1]);
        let is_nested = m < 2 || n < 2 || (m - 1) * r < c || (n - 1) * c < r;
        let accepts =
            |kernel: &Kernel| kernel.run(&[&[m], &[n], &[r], &[c], &[0; 12]]).result.is_ok();
        assert_eq!(
            [accepts(&shared), accepts(&mutable)],
            [fits, fits && is_distinct && is_nested],
            "{m} {n} {r} {c}"
        );
    }
}

#[test]
fn parts_that_go_to_one_helper_must_not_overlap() {
    for (arguments, overlap) in [
        ("&mut a[0, ..n], &mut a[0, n..]", false),
        ("&mut a[0, ..=n], &mut a[0, n..]", true),
        ("&mut a[.., 0], &mut a[.., n]", false),
        ("&mut a[0], &mut a[.., n]", true),
        ("&mut a[0], &mut a[1.., n]", false),
        ("&mut a[0, n..n], &mut a[0]", false),
        ("row, &mut a[n]", true),
        ("row, &mut a[0]", false),
    ] {
        let kernel = Kernel::stored(&format!(
            "fn f(x: &mut [u8], y: &mut [u8]) {{}}
            kernel k(n: index, a: &mut [u8; 2, 3]) {{ let row = &mut a[1]; f({arguments}); }}"
        ));
        let expected = if overlap { "two parts of `a` overlap, and one is mutable" } else { "" };
        assert_eq!(kernel.show(&[&[1], SIX]), expected, "{arguments}");
    }
}
