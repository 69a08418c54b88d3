//! Jobs on floats, whose size is a count of points, matrices or complex numbers.

use std::hint::black_box;

use dslc_kernels::transform;
use glam::{Mat4, Vec4};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

use crate::{Job, Times, race};

pub const JOBS: &[Job] = &[
    Job { name: "transform points", peer: "glam", sizes: [16, 4096], race: points },
    Job { name: "compose matrices", peer: "glam", sizes: [4, 1024], race: matrices },
    Job { name: "Fourier transform", peer: "rustfft", sizes: [64, 16384], race: fourier },
];

/// Small whole numbers, whose products add up exactly in any order.
fn whole(count: usize) -> Vec<f32> {
    (0..count).map(|_| fastrand::i8(-9..=9).into()).collect()
}

fn points(n: usize) -> Times {
    let (matrix, flat, mut ours) = (whole(16), whole(4 * n), vec![0.0; 4 * n]);
    let columns = Mat4::from_cols_slice(&matrix).transpose();
    let (points, mut theirs): (Vec<_>, _) =
        (flat.chunks(4).map(Vec4::from_slice).collect(), vec![Vec4::ZERO; n]);
    let times = race(
        || transform::transform_points(&matrix, black_box(&flat), &mut ours),
        || {
            theirs
                .iter_mut()
                .zip(black_box(&points))
                .for_each(|(out, &point)| *out = columns * point)
        },
    );
    assert!(ours.into_iter().eq(theirs.iter().flat_map(Vec4::to_array)));
    times
}

/// The crate's matrices are column-major, so it multiplies the transposes in the other order.
fn matrices(n: usize) -> Times {
    let (a, b, mut ours, mut theirs) =
        (whole(16 * n), whole(16 * n), vec![0.0; 16 * n], vec![Mat4::ZERO; n]);
    let [p, q] =
        [&a, &b].map(|flat| flat.chunks(16).map(Mat4::from_cols_slice).collect::<Vec<_>>());
    let times = race(
        || transform::compose(black_box(&a), &b, &mut ours),
        || {
            theirs
                .iter_mut()
                .zip(black_box(&p).iter().zip(&q))
                .for_each(|(out, (p, q))| *out = q.mul_mat4(p))
        },
    );
    assert!(ours.into_iter().eq(theirs.iter().flat_map(Mat4::to_cols_array)));
    times
}

/// Both sides have their twiddles ready.
fn fourier(n: usize) -> Times {
    let (flat, [mut twiddles, mut ours]) = (whole(2 * n), [0; 2].map(|_| vec![0.0; 2 * n]));
    transform::fourier_twiddles(&mut twiddles);
    let plan = FftPlanner::new().plan_fft_forward(n);
    let signal: Vec<_> = flat.chunks(2).map(|z| Complex::new(z[0], z[1])).collect();
    let (mut theirs, mut scratch) =
        (signal.clone(), vec![Complex::ZERO; plan.get_immutable_scratch_len()]);
    let times = race(
        || transform::fourier(&twiddles, black_box(&flat), &mut ours),
        || plan.process_immutable_with_scratch(black_box(&signal), &mut theirs, &mut scratch),
    );
    let tolerance = 1e-4 * (n as f32).sqrt();
    assert!(
        ours.chunks(2).zip(theirs).all(|(a, b)| (Complex::new(a[0], a[1]) - b).norm() < tolerance)
    );
    times
}
