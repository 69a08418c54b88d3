use dslc_kernels::png::*;

use crate::data::each_length;

#[test]
fn filters_both_ways() {
    each_length(|n, data| {
        let (above, row) = (data.bytes(n), data.bytes(n));
        for (kind, step) in (0..5).flat_map(|kind| [1, 3, 4, 8].map(|step| (kind, step))) {
            let expected = (0..n).map(|i| {
                let back = |bytes: &[u8]| i.checked_sub(step).map_or(0, |at| i32::from(bytes[at]));
                let (a, b, c) = (back(&row), i32::from(above[i]), back(&above));
                let nearest = [a, b, c].into_iter().min_by_key(|x| (a + b - c - x).abs()).unwrap();
                row[i].wrapping_sub([0, a, b, (a + b) / 2, nearest][usize::from(kind)] as u8)
            });
            let mut filtered = vec![0; n];
            filter(kind, step, &above, &row, &mut filtered);
            assert_eq!(filtered, expected.collect::<Vec<_>>(), "type {kind}, step {step}");
            unfilter(kind, step, &above, &mut filtered);
            assert_eq!(filtered, row, "type {kind}, step {step}");
        }
    });
    assert!(try_unfilter(5, 4, &[], &mut []).is_err());
}
