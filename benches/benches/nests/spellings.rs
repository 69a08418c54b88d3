//! The matrix product with different prologues and epilogues, against OpenBLAS's plain one.

use libloading::Library;

use super::{Extents, Result, fastest, gemm, kernel, numbers};

/// What a spelling makes of a sum of products, the old element, and the top of its column of `b`.
type Finish = fn(f64, f64, f64) -> f64;

const SPELLINGS: [(&str, Finish); 10] = [
    ("added", |sum, old, _| old + sum),
    ("assigned", |sum, _, _| sum),
    ("continued", |sum, old, _| old + sum),
    ("zeroed_first", |sum, _, _| sum),
    ("scaled_terms", |sum, old, _| old + 1.5 * sum),
    ("scaled_sum", |sum, old, _| 1.5 * sum + 0.5 * old),
    ("scaled_row", |sum, old, _| 0.5 * old + sum),
    ("biased", |sum, _, bias| bias + sum),
    ("clamped", |sum, _, _| sum.clamp(0.0, 6.0)),
    ("by_columns", |sum, _, _| sum),
];

pub fn table(kernels: &Library, blas: &Library) -> Result<()> {
    let names = SPELLINGS.map(|(name, _)| format!(" `{name}` |")).concat();
    println!("| size | OpenBLAS, GFLOP/s |{names}\n|{}", "---:|".repeat(SPELLINGS.len() + 2));
    for n in [64, 300, 1000] {
        let (extents, [a, b, old]) = (Extents { m: n, n, k: n }, [n * n; 3].map(numbers::<f64>));
        let (mut contenders, mut sums) =
            (vec![gemm(blas, "cblas_dgemm", n, &a, &b)?], vec![0.0; n * n]);
        contenders[0](&mut sums);
        for (name, finish) in SPELLINGS {
            let (ours, mut c) = (kernel(kernels, name, extents, &a, &b)?, old.clone());
            ours(&mut c);
            let expected = (0..n * n).map(|at| finish(sums[at], old[at], b[at % n]));
            assert!(expected.eq(c), "`{name}` is wrong");
            contenders.push(ours);
        }
        let seconds = fastest(&contenders, &mut sums);
        let shares = seconds[1..].iter().map(|own| format!(" {:.0}% |", 100.0 * seconds[0] / own));
        println!(
            "| {n} | {:.1} |{}",
            2e-9 * n.pow(3) as f64 / seconds[0],
            shares.collect::<Vec<_>>().concat()
        );
    }
    println!();
    Ok(())
}
