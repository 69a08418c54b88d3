//! Times filters that are written as plain stages against the same fused by hand, for `docs/stages.md`.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use libloading::Library;

/// Every kernel of `stages.dsl`: the extents, then a pointer and a length for each array.
type Kernel = unsafe extern "C" fn(usize, usize, *const f32, usize, *mut f32, usize) -> i32;

/// An ordinary photograph, and a panorama whose rows outgrow the cache.
const SIZES: [(usize, usize); 2] = [(3000, 4000), (300, 40_000)];
/// The kernels take turns this often, and the best time of each counts.
const ROUNDS: usize = 15;
/// Each row of the table gets a process of its own, whose allocator has no freed memory to hand out.
const ONE_ROW: &str = "--one-row";

/// A figure of this process from Linux, in KiB.
fn status(key: &str) -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// By how many KiB the resident memory grows at most during `job`.
fn peak_growth(job: impl FnOnce()) -> Option<usize> {
    // This resets the peak.
    let before = fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| status("VmRSS:"));
    job();
    Some(status("VmHWM:")?.saturating_sub(before?))
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, flag, library, filter, size] = &Vec::from_iter(env::args())[..]
        && flag == ONE_ROW
    {
        return measure(library, filter, SIZES[size.parse::<usize>()?]);
    }
    let library = dslc_benches::kernel_library("stages", Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    println!(
        "| filter | image | stages | over fused by hand | peak memory |\n|---|---|--:|--:|--:|"
    );
    for size in 0..SIZES.len() {
        for filter in ["blur", "unsharp", "corners"] {
            let status = Command::new(env::current_exe()?)
                .arg(ONE_ROW)
                .arg(&library)
                .args([filter, &size.to_string()])
                .status()?;
            assert!(status.success());
        }
    }
    Ok(())
}

fn measure(library: &str, filter: &str, (h, w): (usize, usize)) -> Result<(), Box<dyn Error>> {
    // SAFETY: a library of kernels runs nothing when it is loaded.
    let library = unsafe { Library::new(library) }?;
    // SAFETY: each of these functions has this type.
    let find = |form| unsafe { library.get::<Kernel>(format!("stages_{filter}_{form}").as_str()) };
    let kernels = [*find("stages")?, *find("by_hand")?];
    fastrand::seed(1);
    let image: Vec<f32> = (0..(h + 4) * (w + 4)).map(|_| fastrand::f32()).collect();
    let call = |form: usize, out: &mut [f32]| {
        let start = Instant::now();
        // SAFETY: each pointer is that of a slice of the length beside it.
        let status = unsafe {
            kernels[form](h, w, image.as_ptr(), image.len(), out.as_mut_ptr(), out.len())
        };
        assert_eq!(status, 0);
        start.elapsed().as_secs_f64()
    };
    let mut out = vec![1.0; h * w];
    let peak =
        peak_growth(|| _ = call(0, &mut out)).map_or("unknown".into(), |it| format!("{it} KiB"));
    let expected = out.clone();
    out.fill(1.0);
    call(1, &mut out);
    assert!(out == expected, "the two forms of `{filter}` disagree");

    let mut best = [f64::INFINITY; 2];
    for form in (0..2).cycle().take(2 * ROUNDS) {
        best[form] = best[form].min(call(form, &mut out));
    }
    println!(
        "| `{filter}` | {h} by {w} | {:.1} ms | {:.2} | {peak} |",
        best[0] * 1e3,
        best[0] / best[1]
    );
    Ok(())
}
