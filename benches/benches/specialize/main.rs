//! Times a value under `#pragma specialize` against a constant and a variable, for `pragmas.md`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use libloading::Library;

/// Every kernel of `specialize.dsl`: the value, then a pointer and a length for each array.
type Kernel = unsafe extern "C" fn(usize, *const u8, usize, *mut u8, usize) -> i32;

/// The one that the kernels with a constant have.
const VALUE: usize = 3;
const INPUT_BYTES: usize = VALUE * 6144;
/// The kernels take turns this often, and the best time of each counts.
const ROUNDS: usize = 300;
const CALLS: u32 = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let path = dslc_benches::kernel_library("specialize", Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    // SAFETY: a library of kernels runs nothing when it is loaded.
    let library = unsafe { Library::new(path) }?;
    fastrand::seed(1);
    let x: Vec<u8> = (0..INPUT_BYTES).map(|_| fastrand::u8(..)).collect();
    println!(
        "| job | constant | specialized, over constant | variable, over constant |\n|---|--:|--:|--:|"
    );
    for job in ["smooth", "brightest"] {
        let (mut out, mut expected, mut best) = (vec![0; INPUT_BYTES], None, [f64::INFINITY; 3]);
        for _ in 0..ROUNDS {
            for (form, best) in ["constant", "specialized", "variable"].iter().zip(&mut best) {
                // SAFETY: each of these functions has this type.
                let kernel =
                    unsafe { library.get::<Kernel>(format!("specialize_{job}_{form}").as_str()) }?;
                out.fill(0);
                let start = Instant::now();
                for _ in 0..CALLS {
                    // SAFETY: each pointer is that of a slice of the length beside it.
                    let status = unsafe {
                        kernel(black_box(VALUE), x.as_ptr(), x.len(), out.as_mut_ptr(), out.len())
                    };
                    assert_eq!(status, 0);
                }
                *best = best.min(start.elapsed().as_secs_f64() / f64::from(CALLS));
                assert!(
                    *expected.get_or_insert_with(|| out.clone()) == out,
                    "the kernels disagree"
                );
            }
        }
        let [constant, specialized, variable] = best;
        println!(
            "| `{job}` | {:.0} ns | {:.2} | {:.1} |",
            constant * 1e9,
            specialized / constant,
            variable / constant
        );
    }
    Ok(())
}
