//! Prints a line for each kernel: its name, its time in nanoseconds, and on WebAssembly that of
//! plain Rust. Where that uses another method, a second line has the kernel's own loop in Rust. It
//! needs no more than that target has. `../run.sh` makes ratios of these.

mod host;
#[path = "../../benches/kernels/inputs.rs"]
mod inputs;
mod literal;
#[path = "../../benches/kernels/peers/plain.rs"]
mod plain;

use std::hint::black_box;

use dslc_kernels::{audio, blas, column, distance, image, neural, scan, statistics};
use inputs::{byte_table, bytes, floats, many, text, words};

const LEN: usize = 1 << 15;
const SIDE: usize = 128;
const TAPS: usize = 32;

/// Times a kernel and its peer, which take the same arguments unless the peer has its own.
macro_rules! race {
    ($module:ident::$kernel:ident $arguments:tt, $($peer:path),+) => {
        race!($module::$kernel $arguments => $($peer $arguments),+)
    };
    ($module:ident::$kernel:ident $arguments:tt => $peer:expr $(, $literal:expr)?) => {{
        let (name, own) = (stringify!($kernel), nanoseconds(|| $module::$kernel $arguments));
        if cfg!(target_family = "wasm") {
            host::print(&format!("{name} {own:.0} {:.0}", nanoseconds(|| $peer)));
            $(host::print(&format!("{name}/literal {own:.0} {:.0}", nanoseconds(|| $literal)));)?
        } else {
            host::print(&format!("{name} {own:.0}"));
        }
    }};
}

/// The time of one call, from the quickest of several batches of at least a millisecond.
fn nanoseconds<T>(mut call: impl FnMut() -> T) -> f64 {
    let mut batch = |calls: u32| {
        let start = host::milliseconds();
        for _ in 0..calls {
            black_box(black_box(&mut call)());
        }
        host::milliseconds() - start
    };
    let calls = (0..31).map(|power| 1 << power).find(|&calls| batch(calls) > 1.0).unwrap_or(1);
    (0..25).map(|_| batch(calls)).fold(f64::INFINITY, f64::min) * 1e6 / f64::from(calls)
}

/// Placement affects speed, so every array starts on a cache line, whatever the build.
fn placed<T: Copy>(elements: Vec<T>) -> &'static mut [T] {
    let room = vec![elements[0]; elements.len() + 64].leak();
    let start = room.as_ptr().align_offset(64);
    let array = &mut room[start..start + elements.len()];
    array.copy_from_slice(&elements);
    array
}

fn main() {
    of_floats();
    of_integers();
    of_matrices();
}

fn of_floats() {
    let [x, y, z] = [1, 2, 3].map(|seed| placed(floats(LEN, seed)));
    let (a, levels, taps) = (black_box(0.1), placed(vec![0; LEN]), placed(floats(TAPS, 4)));
    race!(blas::axpy_f32(a, x, z), plain::axpy);
    race!(blas::dot_f32(x, y), plain::dot);
    race!(blas::complex_multiply_f32(LEN / 2, x, y, z) => plain::complex_multiply(x, y, z));
    race!(distance::cosine_similarity_f32(x, y), plain::cosine);
    race!(neural::quantize_i8(1500.0 * a, x, levels), plain::quantize);
    race!(neural::softmax(x, z), plain::softmax);
    race!(statistics::argmax_f32(x), plain::argmax);
    race!(column::filter_above_f32(a, x, z), plain::filter_above, literal::filter_above);
    race!(audio::smooth(a, 0.0, x, z), plain::smooth);
    race!(audio::fir_f32(taps, x, &mut z[TAPS - 1..]), plain::fir);
}

fn of_integers() {
    let [x, y, z] = [1, 2, 3].map(|seed| placed(bytes(LEN, seed)));
    let [p, q] = [1, 2].map(|seed| placed(many(LEN, seed, |random| random.i8(..))));
    let [u, v] = [1, 2].map(|seed| placed(words(LEN, seed)));
    let [line, other] = [b'\n', 0].map(|last| placed(text(LEN, last)));
    let (rgb, table, counts) =
        (placed(bytes(3 * LEN, 4)), placed(byte_table()), placed(vec![0; 256]));
    let (end, buckets) = black_box((b'\n', 1009));
    race!(distance::dot_i8(p, q), plain::dot_i8);
    race!(distance::hamming(x, y), plain::hamming, literal::hamming);
    race!(column::count_u8(end, line), plain::count);
    race!(column::find_u8(end, line), plain::find);
    race!(column::common_prefix(line, other), plain::common_prefix);
    race!(scan::offsets(u, v) => plain::offsets(0, u, v));
    // Remainders divide faster than hashes do, so each call starts from a copy.
    race!(
        column::to_buckets(buckets, {
            v.copy_from_slice(u);
            v
        }),
        plain::to_buckets
    );
    race!(statistics::histogram(x, counts), plain::histogram);
    race!(image::blend(x, y, z), plain::blend);
    race!(image::rgb_to_grey(rgb, z), plain::rgb_to_grey);
    race!(image::apply_table(table, z), plain::apply_table);
}

fn of_matrices() {
    let n = black_box(SIDE);
    let [a, b, c] = [1, 2, 3].map(|seed| placed(floats(n * n, seed)));
    let [x, y] = [4, 5].map(|seed| placed(floats(n, seed)));
    race!(blas::matrix_product_f32(n, n, n, a, b, c) => plain::matrix_product(n, a, b, c),
        literal::matrix_product(n, a, b, c));
    race!(distance::min_plus_product(n, n, n, a, b, c) => plain::min_plus_product(n, a, b, c),
        literal::min_plus_product(n, a, b, c));
    race!(blas::matrix_vector_f32(n, n, a, x, y) => plain::each_row(n, a, y, |row| plain::dot(row, x)));
    race!(blas::transpose_f32(n, n, a, c) => plain::transpose(n, a, c), literal::transpose(n, a, c));
}
