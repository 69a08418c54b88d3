//! Textbook LU and Cholesky against LAPACK's blocked ones, in OpenBLAS.

use std::ffi::c_int;

use libloading::Library;

use super::{Contender, Result, fastest, numbers};

type Factorize = unsafe extern "C" fn(usize, *mut f64, usize) -> i32;
type Getrf = unsafe extern "C" fn(&c_int, &c_int, *mut f64, &c_int, *mut c_int, &mut c_int);
type Potrf = unsafe extern "C" fn(&u8, &c_int, *mut f64, &c_int, &mut c_int, usize);

pub fn table(kernels: &Library, blas: &Library) -> Result<()> {
    // SAFETY: these are the types of the two kernels, and of the two routines in `lapack.h`.
    let (lu, cholesky, getrf, potrf) = unsafe {
        let ours = |name| kernels.get::<Factorize>(name).map(|it| *it);
        (
            ours("nests_lu")?,
            ours("nests_cholesky")?,
            *blas.get::<Getrf>("dgetrf_")?,
            *blas.get::<Potrf>("dpotrf_")?,
        )
    };
    println!("| size | LU | Cholesky |\n|---:|---:|---:|");
    for n in [100, 500] {
        // Symmetric, so that the order of the axes does not matter, and dominant, so that no row is swapped.
        let (side, random) = (c_int::try_from(n)?, numbers::<f64>(n * n));
        let entry = |i: usize, j: usize| {
            if i == j { 16.0 * n as f64 } else { random[i * n + j] + random[j * n + i] }
        };
        let matrix: Vec<f64> = (0..n * n).map(|at| entry(at / n, at % n)).collect();
        // Each call pays for a fresh copy of the matrix.
        let on_a_copy = |factorize: Box<dyn Fn(*mut f64)>| -> Contender<'_, f64> {
            let matrix = &matrix;
            Box::new(move |a| {
                a.copy_from_slice(matrix);
                factorize(a.as_mut_ptr());
            })
        };
        let contenders = [
            // SAFETY: the matrix is `n` by `n`, and there is room for `n` pivots.
            on_a_copy(Box::new(move |a| unsafe {
                getrf(&side, &side, a, &side, vec![0; n].as_mut_ptr(), &mut 0)
            })),
            // SAFETY: the matrix is `n` by `n`.
            on_a_copy(Box::new(move |a| assert_eq!(unsafe { lu(n, a, n * n) }, 0))),
            // SAFETY: likewise.
            on_a_copy(Box::new(move |a| unsafe { potrf(&b'L', &side, a, &side, &mut 0, 1) })),
            // SAFETY: likewise.
            on_a_copy(Box::new(move |a| assert_eq!(unsafe { cholesky(n, a, n * n) }, 0))),
        ];
        let mut a = matrix.clone();
        print!("| {n} |");
        for pair in contenders.chunks(2) {
            let [theirs, ours] = [0, 1].map(|k| {
                pair[k](&mut a);
                a[n * n - 1]
            });
            assert!((ours / theirs - 1.0).abs() < 1e-9, "the last pivots disagree");
            let seconds = fastest(pair, &mut a);
            print!(" {:.0}% |", 100.0 * seconds[0] / seconds[1]);
        }
        println!();
    }
    println!();
    Ok(())
}
