//! The other nests in safe Rust, each in the loop order that LLVM vectorizes.

use crate::Extents;

pub type Nest = fn(Extents, &[f32], &[f32], &mut [f32]);

/// Compiles a nest for the widest vectors that this CPU has.
macro_rules! for_this_cpu {
    ($name:ident, $body:path) => {
        pub fn $name(extents: Extents, a: &[f32], b: &[f32], c: &mut [f32]) {
            #[cfg(target_arch = "x86_64")]
            {
                for_this_cpu!(@try "avx512f", $body, extents, a, b, c);
                for_this_cpu!(@try "avx2", $body, extents, a, b, c);
            }
            $body(extents, a, b, c);
        }
    };
    (@try $feature:tt, $body:path, $($argument:ident),*) => {
        if is_x86_feature_detected!($feature) {
            #[target_feature(enable = $feature)]
            fn wide(extents: Extents, a: &[f32], b: &[f32], c: &mut [f32]) {
                $body(extents, a, b, c);
            }
            // SAFETY: the CPU has the feature.
            return unsafe { wide($($argument),*) };
        }
    };
}

for_this_cpu!(distances, distances_body);
for_this_cpu!(min_plus, min_plus_body);
for_this_cpu!(convolution, convolution_body);

/// LLVM keeps a float sum in order, so this has partial sums of its own.
#[inline(always)]
fn distances_body(Extents { n, k, .. }: Extents, a: &[f32], b: &[f32], c: &mut [f32]) {
    let squared = |(x, y): (&f32, &f32)| (x - y) * (x - y);
    for (a, c) in a.chunks_exact(k).zip(c.chunks_exact_mut(n)) {
        for (b, c) in b.chunks_exact(k).zip(c) {
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
            let mut sums = [0.0; 16];
            for (a, b) in a.iter().zip(b) {
                sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, pair)| *sum += squared(pair));
            }
            *c = a_rest.iter().zip(b_rest).map(squared).chain(sums).sum();
        }
    }
}

#[inline(always)]
fn min_plus_body(Extents { n, k, .. }: Extents, a: &[f32], b: &[f32], c: &mut [f32]) {
    for (a, c) in a.chunks_exact(k).zip(c.chunks_exact_mut(n)) {
        c.fill(f32::MAX);
        for (a, b) in a.iter().zip(b.chunks_exact(n)) {
            for (b, least) in b.iter().zip(&mut *c) {
                *least = least.min(a + b);
            }
        }
    }
}

#[inline(always)]
fn convolution_body(Extents { n, k, .. }: Extents, a: &[f32], b: &[f32], c: &mut [f32]) {
    for (y, c) in c.chunks_exact_mut(n).enumerate() {
        c.fill(0.0);
        for (a, weights) in a.chunks_exact(n + k).skip(y).zip(b.chunks_exact(k)) {
            for (a, weight) in a.windows(n).zip(weights) {
                a.iter().zip(&mut *c).for_each(|(a, sum)| *sum += a * weight);
            }
        }
    }
}
