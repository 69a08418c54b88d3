//! The jobs that take more than one call of a crate's function.

use strength_reduce::StrengthReducedU32;

pub fn to_buckets(buckets: u32, hashes: &mut [u32]) {
    let buckets = StrengthReducedU32::new(buckets);
    hashes.iter_mut().for_each(|hash| *hash = *hash % buckets);
}

pub fn matrix_product(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    assert_eq!([a.len(), b.len(), c.len()], [n * n; 3]);
    let (a, b, c, row) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), n as isize);
    // SAFETY: each matrix has `n` rows of `n` elements, and `c` overlaps no other.
    unsafe { matrixmultiply::sgemm(n, n, n, 1.0, a, row, 1, b, row, 1, 0.0, c, row, 1) }
}
