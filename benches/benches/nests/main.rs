//! Times textbook nests against OpenBLAS and plain Rust, and prints the tables of `docs/nests.md`.
//!
//! `OPENBLAS` is the path of the shared library. The kernels are compiled when this runs, so that
//! building the workspace does not wait for them.

mod factorizations;
mod plain;
mod spellings;

use std::env;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int};
use std::path::Path;

use std::time::{Duration, Instant};

use libloading::Library;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ORDERS: [&str; 6] = ["ijp", "ipj", "jip", "jpi", "pij", "pji"];
const SIZES: [usize; 15] = [4, 8, 13, 16, 24, 31, 64, 100, 128, 200, 256, 300, 400, 512, 1500];
/// Contenders take turns this often, and the best time of each counts.
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
struct Extents {
    m: usize,
    n: usize,
    k: usize,
}

/// Every kernel of `nests.dsl`: the extents, then a pointer and a length for each array.
type Kernel<T> = unsafe extern "C" fn(
    usize,
    usize,
    usize,
    *const T,
    usize,
    *const T,
    usize,
    *mut T,
    usize,
) -> i32;

/// `cblas_sgemm` or `cblas_dgemm`.
#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    c_int, c_int, c_int, c_int, c_int, c_int, T, *const T, c_int, *const T, c_int, T, *mut T, c_int,
);
const ROW_MAJOR: c_int = 101;
const NOT_TRANSPOSED: c_int = 111;

/// Writes its result to the array that it is given.
type Contender<'a, T> = Box<dyn Fn(&mut [T]) + 'a>;

trait Element: Copy + PartialEq + From<u8> + 'static {}
impl Element for f32 {}
impl Element for f64 {}

fn main() -> Result<()> {
    fastrand::seed(1);
    let kernels = compile()?;
    // SAFETY: the C interface has this function, which gives a static string.
    let tier = unsafe { text(&kernels, "dslc_nests_isa") }?;
    println!("Tier: {tier}\n");
    others(&kernels)?;

    let Some(path) = env::var_os("OPENBLAS") else {
        println!("The products are left out: set OPENBLAS to the path of its shared library.");
        return Ok(());
    };
    // SAFETY: the user names OpenBLAS, which is safe to load and has these two functions.
    let (blas, version) = unsafe {
        let blas = Library::new(path)?;
        blas.get::<unsafe extern "C" fn(c_int)>("openblas_set_num_threads")?(1);
        let version = text(&blas, "openblas_get_config")?;
        (blas, version)
    };
    println!("{version}\n");
    products::<f32>(&kernels, &blas, "cblas_sgemm")?;
    products::<f64>(&kernels, &blas, "cblas_dgemm")?;
    spellings::table(&kernels, &blas)?;
    factorizations::table(&kernels, &blas)
}

fn compile() -> Result<Library> {
    let output = dslc_benches::kernel_library("nests", Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    // SAFETY: a library of kernels runs nothing when it is loaded.
    Ok(unsafe { Library::new(output) }?)
}

/// # Safety
/// The function takes nothing, and gives a string that outlives the call.
unsafe fn text(library: &Library, name: &str) -> Result<String> {
    // SAFETY: as the caller promises.
    let text = unsafe { CStr::from_ptr(library.get::<extern "C" fn() -> *const c_char>(name)?()) };
    Ok(text.to_str()?.to_owned())
}

/// Each size's slowest and fastest of the twelve products, as shares of OpenBLAS's speed.
fn products<T: Element>(kernels: &Library, blas: &Library, routine: &str) -> Result<()> {
    let ty = std::any::type_name::<T>();
    println!("| `{ty}` size | OpenBLAS, GFLOP/s | slowest | fastest |\n|---:|---:|---:|---:|");
    for n in SIZES {
        let (extents, [a, b]) = (Extents { m: n, n, k: n }, [n * n; 2].map(numbers::<T>));
        let mut contenders = vec![gemm(blas, routine, n, &a, &b)?];
        for name in
            ORDERS.iter().flat_map(|it| ["shaped", "flat"].map(|form| format!("{form}_{it}")))
        {
            contenders.push(kernel(kernels, &format!("{name}_{ty}"), extents, &a, &b)?);
        }
        let seconds = race(&contenders, n * n);
        let mut shares: Vec<_> = seconds[1..].iter().map(|own| 100.0 * seconds[0] / own).collect();
        shares.sort_by(f64::total_cmp);
        let speed = 2e-9 * n.pow(3) as f64 / seconds[0];
        println!("| {n} | {speed:.1} | {:.0}% | {:.0}% |", shares[0], shares[shares.len() - 1]);
    }
    println!();
    Ok(())
}

/// OpenBLAS's `c += a * b`, on matrices that are `n` by `n`.
fn gemm<'a, T: Element>(
    blas: &'a Library,
    routine: &str,
    n: usize,
    a: &'a [T],
    b: &'a [T],
) -> Result<Contender<'a, T>> {
    // SAFETY: this is the function's type in `cblas.h`.
    let gemm = *unsafe { blas.get::<Gemm<T>>(routine) }?;
    let (side, one, plain) = (c_int::try_from(n)?, T::from(1), NOT_TRANSPOSED);
    Ok(Box::new(move |c| {
        assert!([a.len(), b.len(), c.len()] == [n * n; 3]);
        let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        // SAFETY: all three matrices are `side` by `side`.
        unsafe {
            gemm(ROW_MAJOR, plain, plain, side, side, side, one, a, side, b, side, one, c, side)
        }
    }))
}

fn others(kernels: &Library) -> Result<()> {
    println!("| nest | 24 | 100 | 400 |\n|---|---:|---:|---:|");
    let nests: [(&str, plain::Nest, Option<usize>); 3] = [
        ("distances", plain::distances, None),
        ("min_plus", plain::min_plus, None),
        ("convolution", plain::convolution, Some(7)),
    ];
    for (name, plain, weights) in nests {
        print!("| `{name}` |");
        for n in [24, 100, 400] {
            let extents = Extents { m: n, n, k: weights.unwrap_or(n) };
            let [a, b] = weights.map_or([n; 2], |k| [n + k, k]).map(|side| numbers(side * side));
            let ours = kernel(kernels, name, extents, &a, &b)?;
            let seconds = race(&[Box::new(|c| plain(extents, &a, &b, c)), ours], n * n);
            print!(" {:.1}× |", seconds[0] / seconds[1]);
        }
        println!();
    }
    println!();
    Ok(())
}

fn kernel<'a, T: Element>(
    kernels: &'a Library,
    name: &str,
    Extents { m, n, k }: Extents,
    a: &'a [T],
    b: &'a [T],
) -> Result<Contender<'a, T>> {
    // SAFETY: every kernel of the file has this type, with the element type of its name or `f32`.
    let kernel = *unsafe { kernels.get::<Kernel<T>>(format!("nests_{name}")) }?;
    Ok(Box::new(move |c| {
        // SAFETY: each pointer comes with its slice's length, and the kernel checks the rest.
        let status = unsafe {
            kernel(m, n, k, a.as_ptr(), a.len(), b.as_ptr(), b.len(), c.as_mut_ptr(), c.len())
        };
        assert_eq!(status, 0, "the kernel refused its arguments");
    }))
}

/// Small whole numbers, whose sums are exact in any order.
fn numbers<T: Element>(count: usize) -> Vec<T> {
    std::iter::repeat_with(|| T::from(fastrand::u8(0..8))).take(count).collect()
}

/// The seconds of one call of each contender, all of which must agree on the `len` results.
fn race<T: Element>(contenders: &[Contender<'_, T>], len: usize) -> Vec<f64> {
    let (mut c, mut expected) = (vec![T::from(0); len], None);
    for contender in contenders {
        c.fill(T::from(0));
        contender(&mut c);
        assert!(*expected.get_or_insert_with(|| c.clone()) == c, "the contenders disagree");
    }
    fastest(contenders, &mut c)
}

/// The seconds of one call of each contender, in its best turn.
fn fastest<T>(contenders: &[Contender<'_, T>], c: &mut [T]) -> Vec<f64> {
    let calls = contenders.iter().map(|contender| {
        let first = time(contender, c, 1);
        let warm = if first < ROUND.as_secs_f64() { time(contender, c, 4) } else { first };
        (ROUND.as_secs_f64() / warm.max(1e-9)).ceil() as u32
    });
    let calls: Vec<u32> = calls.collect();
    let mut best = vec![f64::INFINITY; contenders.len()];
    for _ in 0..ROUNDS {
        for ((contender, &calls), best) in contenders.iter().zip(&calls).zip(&mut best) {
            *best = best.min(time(contender, c, calls));
        }
    }
    best
}

fn time<T>(contender: &Contender<'_, T>, c: &mut [T], calls: u32) -> f64 {
    let start = Instant::now();
    (0..calls).for_each(|_| contender(c));
    start.elapsed().as_secs_f64() / f64::from(calls)
}
